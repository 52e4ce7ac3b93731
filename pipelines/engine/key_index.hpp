#pragma once

#include <optional>

#include "pipelines/engine/engine.hpp"

namespace bitsift {

// Keys held whole, in one table for each lane. Its memory is borrowed from the pools, which must not have
// been used yet.
class KeyIndex {
 public:
  static size_t capacity_bytes(const Plan& plan, size_t most_bytes);

  KeyIndex(Engine& engine, const Aggregate& aggregate, size_t most_bytes = ~size_t{0});
  KeyIndex(const KeyIndex&) = delete;
  KeyIndex& operator=(const KeyIndex&) = delete;
  ~KeyIndex() { release(); }

  // Takes all of the rows or, where they might not fit, none. For one thread at a time.
  [[nodiscard]] bool add(Worker& worker, const Rows& rows);
  // As Table::locate.
  void locate(const Rows& rows, uint64_t** payloads) const;
  cpu::Table* table(Lane lane) const { return lanes_[lane].table.get(); }

  // Gives all keys, with `payload`, and then the pools their memory back.
  void move_to(RowSink& sink, uint64_t payload);
  void release();

 private:
  struct LaneTable {
    std::optional<Pages> memory;
    std::unique_ptr<cpu::Table> table;
  };

  Engine& engine_;
  const Aggregate aggregate_;
  const size_t capacity_;
  PerLane<LaneTable> lanes_;
};

}  // namespace bitsift
