#pragma once

#include <span>
#include <string_view>

#include "kernels/bloom/holder.hpp"
#include "kernels/bloom/view.hpp"
#include "kernels/cpu/region_locks.hpp"

namespace bitsift::cpu {

// These write hash_words(layout) words for each key. An integer is its lowest `bytes`, 4 or 8.
void hash_for_bloom(BloomLayout layout, std::span<const uint64_t> keys, unsigned bytes, uint64_t* hashes);
void hash_for_bloom(BloomLayout layout, std::span<const std::string_view> keys, bool padded,
                    uint64_t* hashes);

// Bulk calls on a filter in the host's memory. Readers take no lock: a writer's store keeps the marks of all
// other keys, so a reader finds those whether it loads before or after.
class Bloom final : public BloomHolder {
 public:
  // Long enough that the prefetches' start is a small part, and short enough for the hashes to stay in cache.
  static constexpr size_t kBatchKeys = 4096;

  explicit Bloom(const BloomView& filter) : filter_(filter), locks_(filter.shape().cells) {}

  size_t batch_keys() const override { return kBatchKeys; }
  void add(const uint64_t* hashes, size_t keys) override;
  void probe(const uint64_t* hashes, size_t keys, bool* found) const override;
  void clear() override;
  void write_back() override {}

  // Thread-safe. For a counting filter: takes out each key that may be there, and returns how many were not.
  size_t remove(const uint64_t* hashes, size_t keys);
  // Thread-safe. `words` are those of a filter of the same shape, from word `first` on.
  void merge(uint64_t first, std::span<const uint64_t> words);
  // Probes and then adds each key in turn. For one thread at a time.
  void probe_and_add(const uint64_t* hashes, size_t keys, bool* found);

 private:
  const BloomView filter_;
  RegionLocks locks_;
};

}  // namespace bitsift::cpu
