#include "pipelines/bloom/growing.hpp"

#include <algorithm>
#include <numeric>

#include "host/error.hpp"

namespace bitsift {
namespace {

// A new key is looked for in every stage, so they grow fast and are few.
constexpr uint64_t kFirstStageBytes = 256 * kKiB;
constexpr unsigned kGrowthBits = 3;
constexpr size_t kMostEarlyStages = 7;
constexpr size_t kBatchKeys = cpu::Bloom::kBatchKeys;

}  // namespace

void GrowingBloom::grow() {
  if (bytes_left_ == 0) {
    uint64_t keys = 0;
    for (const Stage& stage : stages_) keys += stage.filter.terms().capacity;
    fail(
        "after {} distinct keys the budget is full, and more would break the rate of {}; give more --memory, "
        "allow a higher --fpr, or leave out --approx",
        keys, rate_);
  }
  const uint64_t next_bytes = kFirstStageBytes << kGrowthBits * stages_.size();
  const bool is_last = stages_.size() == kMostEarlyStages || next_bytes > bytes_left_ / 3;
  const uint64_t bytes = is_last ? bytes_left_ : next_bytes;
  const double rate = rate_ / 2 / (is_last ? 1 : kMostEarlyStages);
  const uint64_t capacity = capacity_of(layout_, bytes, rate);
  stages_.emplace_back(BloomTerms{shape_for(layout_, false, capacity, rate).value(), {}, capacity, rate});
  bytes_left_ -= bytes;
}

void GrowingBloom::add(uint64_t* hashes, size_t keys, bool* is_new) {
  std::fill_n(is_new, keys, false);
  for (size_t first = 0; first < keys; first += kBatchKeys) {
    add_batch(hashes + first * hash_words(layout_), std::min(kBatchKeys, keys - first), is_new + first);
  }
}

// Each stage passes on the keys that it neither holds nor has room for.
void GrowingBloom::add_batch(uint64_t* hashes, size_t keys, bool* is_new) {
  const unsigned words = hash_words(layout_);
  uint32_t places[kBatchKeys];
  bool found[kBatchKeys];
  std::iota(places, places + keys, 0);
  for (size_t index = 0; keys > 0; ++index) {
    if (index == stages_.size()) grow();
    Stage& stage = stages_[index];
    size_t key = 0;
    while (key < keys && stage.room > 0) {
      const size_t count = std::min(keys - key, stage.room);
      stage.cells.probe_and_add(hashes + key * words, count, found);
      for (size_t i = 0; i < count; ++i) is_new[places[key + i]] = !found[i];
      stage.room -= std::count(found, found + count, false);
      key += count;
    }
    stage.cells.probe(hashes + key * words, keys - key, found + key);
    size_t kept = 0;
    for (; key < keys; kept += !found[key++]) {
      places[kept] = places[key];
      hashes[kept * words] = hashes[key * words];
      hashes[(kept + 1) * words - 1] = hashes[(key + 1) * words - 1];  // a default layout has one word or two
    }
    keys = kept;
  }
}

}  // namespace bitsift
