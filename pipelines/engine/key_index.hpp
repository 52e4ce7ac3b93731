#pragma once

#include "pipelines/engine/engine.hpp"

namespace bitsift {

// Keys held whole, in one table for each lane; many 32-bit keys that have no state move on to a bit each. Its
// memory is borrowed from the pools, which must not have been used yet.
class KeyIndex {
 public:
  static size_t capacity_bytes(const Plan& plan, size_t most_bytes);

  KeyIndex(Engine& engine, const Aggregate& aggregate, size_t most_bytes = ~size_t{0});
  KeyIndex(const KeyIndex&) = delete;
  KeyIndex& operator=(const KeyIndex&) = delete;
  ~KeyIndex() { release(); }

  // As KeySet::add_new. For one thread at a time.
  [[nodiscard]] bool add(Worker& worker, const Rows& rows, bool* is_new = nullptr);
  // Null if the lane has no keys.
  const cpu::KeySet* keys(Lane lane) const { return lanes_[lane].keys.get(); }
  // The same, where the state is not kSeen.
  cpu::Table* table(Lane lane) const { return dynamic_cast<cpu::Table*>(lanes_[lane].keys.get()); }

  // Gives all keys, with `payload`, and then the pools their memory back.
  void move_to(RowSink& sink, uint64_t payload);
  void release();

 private:
  struct LaneKeys {
    std::unique_ptr<Pages> memory;
    std::unique_ptr<cpu::KeySet> keys;
  };

  static void move_to_bits(Lane lane, LaneKeys& table);

  Engine& engine_;
  const Aggregate aggregate_;
  const size_t capacity_;
  PerLane<LaneKeys> lanes_;
};

}  // namespace bitsift
