#pragma once

#include <optional>
#include <string>

#include "host/memory/pages.hpp"
#include "host/saved/reader.hpp"
#include "host/saved/writer.hpp"
#include "kernels/bloom/rates.hpp"
#include "kernels/key_spec.hpp"

namespace bitsift {

// All that there is to know of a filter but its cells.
struct BloomTerms {
  BloomShape shape;
  BloomKey key = BloomKey::kText;
  uint64_t capacity = 0;
  double rate = 0;                    // promised up to the capacity
  std::optional<NetworkBits> prefix;  // by which addresses became its text keys

  bool operator==(const BloomTerms&) const = default;
  // More would have taken it past twice its rate.
  double most_keys() const { return 2 * static_cast<double>(capacity + 1); }
};

std::string_view name_of(BloomLayout layout);
std::string_view name_of(BloomKey key);

inline BloomKey hashed_as(BloomKey key) { return key == BloomKey::kAddress ? BloomKey::kText : key; }

// Fails unless it is a rate that a filter can have.
void check_bloom_rate(double rate);
// Without a layout, the rate chooses it.
BloomTerms plan_bloom(uint64_t capacity, double rate, std::optional<BloomLayout> layout, bool counting,
                      BloomKey key);
// Fails unless the cells of both mean the same.
void check_mergeable(const BloomTerms& a, std::string_view a_name, const BloomTerms& b,
                     std::string_view b_name);

// Of a saved filter, as docs/formats.md specifies it.
BloomTerms read_bloom_terms(const SavedReader& file);

// A Bloom filter in the host's memory.
class OwnedBloom {
 public:
  explicit OwnedBloom(const BloomTerms& terms);
  OwnedBloom(const SavedReader& file, unsigned threads);

  const BloomTerms& terms() const { return terms_; }
  const BloomView& view() const { return view_; }
  std::span<char> bytes() const { return pages_.span(); }

  // Adds the keys of a saved filter, which must be like this one. `name` is this one's.
  void merge(std::string_view name, const SavedReader& file) const;
  // Fails if the rate is past twice the promised one. `most_keys` bounds the keys in it,
  // which the cells of a full filter no longer tell.
  void check_rate(std::string_view name, std::optional<double> most_keys) const;
  void save(SavedWriter& writer) const;

 private:
  const BloomTerms terms_;
  const Pages pages_;
  const BloomView view_;
};

}  // namespace bitsift
