#pragma once

// A set that is small and fast, and sometimes says yes to a key that it lacks. It never says no to one it
// has.
//
//     BloomFilter<std::string> seen(1'000'000, 0.001);
//     seen.add("https://example.com/");
//     if (seen.may_contain(url)) ...

#include <algorithm>
#include <array>
#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "kernels/bloom/kinds.hpp"
#include "kernels/key_spec.hpp"

namespace bitsift {

struct BloomOptions {
  std::optional<BloomLayout> layout;  // by default, blocks unless they would take over 1.4 times the space
  bool counting = false;              // four times the space, and keys can be removed
};

struct BloomInfo {
  BloomLayout layout = BloomLayout::kBlock;
  bool counting = false;
  BloomKey key = BloomKey::kText;
  std::optional<NetworkBits> prefix;  // by which addresses became its keys
  uint64_t capacity = 0;
  double target_rate = 0;
  uint64_t cells = 0;
  unsigned cells_per_key = 0;
  uint64_t bytes = 0;
  // These are estimated from the cells.
  double fill = 0;
  double keys = 0;  // distinct ones; infinite if the filter is full
  double rate = 0;
};

// What BloomFilter is for every type of key. Each call takes keys of the filter's own BloomKey.
class BloomCore {
 public:
  struct Keys {
    const void* data;  // uint32_t, uint64_t or std::string_view
    size_t size;
  };

  BloomCore(BloomKey key, uint64_t capacity, double rate, const BloomOptions& options);
  BloomCore(BloomCore&&) noexcept;
  BloomCore& operator=(BloomCore&&) noexcept;
  ~BloomCore();

  static BloomCore load(BloomKey key, const std::string& path);
  static BloomCore import_guava(BloomKey key, const std::string& path);
  void save(const std::string& path) const;
  void export_guava(const std::string& path) const;

  bool add_one(const void* key);
  void add(Keys keys);
  void probe(Keys keys, bool* found) const;
  size_t remove(Keys keys);
  void merge(const BloomCore& other);
  BloomInfo info() const;

 private:
  struct State;
  explicit BloomCore(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

// `Funnel` takes a key to what stands for it: an integer, or anything that converts to std::string_view. So
// integers and strings need none, and a hasher such as std::hash<Key> is one. Its result is hashed again, so
// it need only differ between keys; to share a saved filter, it must not differ between programs.
//
// Any threads may add, probe, remove and merge at once. The other calls need a filter that is not changing.
// Bulk calls are several times faster than single ones. Every failure is a std::runtime_error.
template <typename Key, typename Funnel = std::identity>
class BloomFilter {
 public:
  // Of keys that were never added, at most about `rate` are taken for present, up to `capacity` distinct
  // keys.
  explicit BloomFilter(uint64_t capacity, double rate = 0.01, const BloomOptions& options = {},
                       Funnel funnel = {})
      : BloomFilter(BloomCore(kKey, capacity, rate, options), std::move(funnel)) {}

  // Fails if the file holds another type of key.
  static BloomFilter load(const std::string& path, Funnel funnel = {}) {
    return BloomFilter(BloomCore::load(kKey, path), std::move(funnel));
  }
  // As `bitsift bloom build` does: whole or not at all, and not if the rate is past twice the target.
  void save(const std::string& path) const { core_.save(path); }

  // Guava's integerFunnel, longFunnel and UTF-8 stringFunnel match int32_t, int64_t and strings.
  static BloomFilter import_guava(const std::string& path, Funnel funnel = {}) {
    return BloomFilter(BloomCore::import_guava(kKey, path), std::move(funnel));
  }
  void export_guava(const std::string& path) const { core_.export_guava(path); }

  // Returns whether the key was certainly absent.
  bool add(const Key& key) {
    return with_plain(key, [&](const Plain& plain) { return core_.add_one(&plain); });
  }
  void add_all(std::span<const Key> keys) {
    in_batches(keys, [&](BloomCore::Keys batch, size_t /*first*/) { core_.add(batch); });
  }

  bool may_contain(const Key& key) const {
    bool found = false;
    with_plain(key, [&](const Plain& plain) { core_.probe({&plain, 1}, &found); });
    return found;
  }
  // Writes an answer for each key.
  void may_contain_each(std::span<const Key> keys, std::span<bool> found) const {
    if (found.size() < keys.size()) throw std::runtime_error("there are more keys than places for answers");
    in_batches(keys, [&](BloomCore::Keys batch, size_t first) { core_.probe(batch, found.data() + first); });
  }

  // For a counting filter. A key that is certainly absent changes nothing and gives false. Remove only keys
  // that were added: to remove a false positive takes other keys with it.
  bool remove(const Key& key) {
    return with_plain(key, [&](const Plain& plain) { return core_.remove({&plain, 1}) == 0; });
  }
  // Returns how many were certainly absent.
  size_t remove_all(std::span<const Key> keys) {
    size_t absent = 0;
    in_batches(keys, [&](BloomCore::Keys batch, size_t /*first*/) { absent += core_.remove(batch); });
    return absent;
  }

  // Adds the keys of a filter that was made with the same arguments.
  void merge(const BloomFilter& other) { core_.merge(other.core_); }
  // Reads the whole filter.
  BloomInfo info() const { return core_.info(); }

 private:
  using Result = std::invoke_result_t<const Funnel&, const Key&>;
  using Value = std::remove_cvref_t<Result>;
  static constexpr bool kIsInteger = std::integral<Value> && sizeof(Value) <= 8;
  static_assert(kIsInteger || std::convertible_to<Result, std::string_view>,
                "give a funnel that takes a key to an integer or a string");
  static constexpr BloomKey kKey = !kIsInteger          ? BloomKey::kText
                                   : sizeof(Value) <= 4 ? BloomKey::kInt32
                                                        : BloomKey::kInt64;
  using Plain = std::conditional_t<kIsInteger, std::conditional_t<sizeof(Value) <= 4, uint32_t, uint64_t>,
                                   std::string_view>;

  BloomFilter(BloomCore core, Funnel funnel) : core_(std::move(core)), funnel_(std::move(funnel)) {}

  template <typename Use>
  auto with_plain(const Key& key, Use use) const {
    return use(static_cast<Plain>(std::invoke(funnel_, key)));
  }

  template <typename Use>
  void in_batches(std::span<const Key> keys, Use use) const {
    if constexpr (std::same_as<Funnel, std::identity> && sizeof(Key) == sizeof(Plain) &&
                  (kIsInteger || std::same_as<Key, Plain>)) {
      use({keys.data(), keys.size()}, 0);
    } else {
      std::array<Plain, 1024> plain;
      std::vector<Value> made;  // keeps alive the strings that the funnel makes
      for (size_t first = 0; first < keys.size(); first += plain.size(), made.clear()) {
        const size_t size = std::min(plain.size(), keys.size() - first);
        for (size_t i = 0; i < size; ++i) {
          if constexpr (kIsInteger || std::is_reference_v<Result> || std::same_as<Value, Plain>) {
            plain[i] = static_cast<Plain>(std::invoke(funnel_, keys[first + i]));
          } else {
            made.reserve(size);
            plain[i] = made.emplace_back(std::invoke(funnel_, keys[first + i]));
          }
        }
        use({plain.data(), size}, first);
      }
    }
  }

  BloomCore core_;
  Funnel funnel_;
};

}  // namespace bitsift
