#pragma once

#include <atomic>
#include <mutex>

#include "pipelines/engine/key_index.hpp"
#include "pipelines/engine/tally.hpp"

namespace bitsift {

// The keys of one input, held whole in tables that all workers share. Where the answer lies within that
// input, the others need only stream past and mark the keys they have, so nothing is stored or spilled.
class Sieve final : public Totals {
 public:
  static size_t capacity_bytes(const Plan& plan) { return KeyIndex::capacity_bytes(plan, kMostBytes); }

  // If the keys prove too many, they all move to `fallback`.
  Sieve(Engine& engine, const Aggregate& aggregate, Tally& fallback)
      : fallback_(fallback), index_(engine, aggregate, kMostBytes) {}

  // Takes rows of the one input.
  void add(Worker& worker, const Rows& rows);
  bool holds_all() const { return !overflowed_; }
  // Takes rows of the others, once the adding is over and if it holds all.
  void mark(const Rows& rows);

  size_t partitions(Lane lane) const override { return index_.table(lane) != nullptr ? 1 : 0; }
  bool in_key_order(Lane /*lane*/) const override { return true; }
  void reduce(Worker& /*worker*/, Lane lane, size_t /*partition*/, uint64_t /*least_count*/,
              const Visit& visit) override {
    visit(*index_.table(lane));
  }

 private:
  // One thread at a time fills it, so beyond this the partitions are the faster way.
  static constexpr size_t kMostBytes = 320 * kMiB;

  Tally& fallback_;
  KeyIndex index_;
  std::mutex mutex_;
  std::atomic<bool> overflowed_ = false;
};

}  // namespace bitsift
