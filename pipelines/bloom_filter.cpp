#include "pipelines/bloom_filter.hpp"

#include "host/bloom/guava.hpp"
#include "host/error.hpp"
#include "kernels/cpu/bloom.hpp"
#include "pipelines/bloom/info.hpp"

namespace bitsift {

struct BloomCore::State {
  template <typename... Arguments>
  explicit State(const Arguments&... arguments) : filter(arguments...) {}

  // Calls `use(hashes, count, first)` for each batch of the keys.
  template <size_t kBatch = cpu::Bloom::kBatchKeys, typename Use>
  void hash(Keys keys, Use use) const {
    const BloomTerms& terms = filter.terms();
    const BloomLayout layout = terms.shape.layout;
    alignas(64) uint64_t hashes[kBatch * kMostHashWords];
    uint64_t widened[kBatch];
    for (size_t first = 0; first < keys.size; first += kBatch) {
      const size_t count = std::min(kBatch, keys.size - first);
      if (terms.key == BloomKey::kInt64) {
        cpu::hash_for_bloom(layout, {static_cast<const uint64_t*>(keys.data) + first, count}, 8, hashes);
      } else if (terms.key == BloomKey::kInt32) {
        std::copy_n(static_cast<const uint32_t*>(keys.data) + first, count, widened);
        cpu::hash_for_bloom(layout, {widened, count}, 4, hashes);
      } else {
        cpu::hash_for_bloom(layout, {static_cast<const std::string_view*>(keys.data) + first, count}, false,
                            hashes);
      }
      use(hashes, count, first);
    }
  }

  const OwnedBloom filter;
  cpu::Bloom cells{filter.view()};
};

BloomCore::BloomCore(BloomKey key, uint64_t capacity, double rate, const BloomOptions& options)
    : state_(std::make_unique<State>(plan_bloom(capacity, rate, options.layout, options.counting, key))) {}
BloomCore::BloomCore(std::unique_ptr<State> state) : state_(std::move(state)) {}
BloomCore::BloomCore(BloomCore&&) noexcept = default;
BloomCore& BloomCore::operator=(BloomCore&&) noexcept = default;
BloomCore::~BloomCore() = default;

BloomCore BloomCore::load(BloomKey key, const std::string& path) {
  const SavedReader file(path, SavedKind::kBloomFilter);
  const BloomKey saved = read_bloom_terms(file).key;
  if (key != hashed_as(saved)) {
    fail("{}: it holds {} keys, and was opened for {} keys", path, name_of(saved), name_of(key));
  }
  return BloomCore(std::make_unique<State>(file, 1U));
}

BloomCore BloomCore::import_guava(BloomKey key, const std::string& path) {
  const GuavaReader file(path, key);
  auto state = std::make_unique<State>(file.terms());
  file.read_into(state->filter);
  return BloomCore(std::move(state));
}

void BloomCore::save(const std::string& path) const {
  state_->filter.check_rate(path, std::nullopt);
  SavedWriter writer(path, SavedKind::kBloomFilter);
  state_->filter.save(writer);
}

void BloomCore::export_guava(const std::string& path) const {
  check_fits_guava(state_->filter.terms(), path);
  OutputFile out(path);
  write_guava(state_->filter, out);
  out.commit();
}

bool BloomCore::add_one(const void* key) {
  bool found = false;
  state_->hash<1>({key, 1}, [&](const uint64_t* hash, size_t /*count*/, size_t /*first*/) {
    state_->cells.probe(hash, 1, &found);
    if (!found || state_->filter.terms().shape.counting) state_->cells.add(hash, 1);
  });
  return !found;
}

void BloomCore::add(Keys keys) {
  state_->hash(keys, [&](const uint64_t* hashes, size_t count, size_t /*first*/) {
    state_->cells.add(hashes, count);
  });
}

void BloomCore::probe(Keys keys, bool* found) const {
  state_->hash(keys, [&](const uint64_t* hashes, size_t count, size_t first) {
    state_->cells.probe(hashes, count, found + first);
  });
}

size_t BloomCore::remove(Keys keys) {
  if (!state_->filter.terms().shape.counting) fail("only a counting filter can remove keys");
  size_t absent = 0;
  state_->hash(keys, [&](const uint64_t* hashes, size_t count, size_t /*first*/) {
    absent += state_->cells.remove(hashes, count);
  });
  return absent;
}

void BloomCore::merge(const BloomCore& other) {
  const OwnedBloom& theirs = other.state_->filter;
  check_mergeable(state_->filter.terms(), "one", theirs.terms(), "the other");
  state_->cells.merge(0, {theirs.view().words(), theirs.bytes().size() / sizeof(uint64_t)});
}

BloomInfo BloomCore::info() const {
  return info_of(state_->filter.terms(), take_census(state_->filter.view()));
}

}  // namespace bitsift
