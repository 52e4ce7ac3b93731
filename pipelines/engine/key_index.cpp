#include "pipelines/engine/key_index.hpp"

#include <algorithm>

namespace bitsift {
namespace {

// The most that huge pages can add to the two ends of every lane's table.
constexpr size_t kHugePageWaste = 4 * kLanes.size() * kHugePageBytes;

size_t blocks_from_each_pool(const Plan& plan, size_t most_bytes) {
  return std::min(plan.pool_blocks - plan.reserve_blocks, most_bytes / plan.workers / plan.block_bytes);
}

}  // namespace

size_t KeyIndex::capacity_bytes(const Plan& plan, size_t most_bytes) {
  return blocks_from_each_pool(plan, most_bytes) * plan.block_bytes * plan.workers;
}

KeyIndex::KeyIndex(Engine& engine, const Aggregate& aggregate, size_t most_bytes)
    : engine_(engine), aggregate_(aggregate), capacity_(capacity_bytes(engine.plan(), most_bytes)) {
  for (Worker& worker : engine.workers())
    worker.pool.set_aside(blocks_from_each_pool(engine.plan(), most_bytes));
}

bool KeyIndex::add(Worker& worker, const Rows& rows) {
  const bool may_use_huge_pages = capacity_ > 4 * kHugePageWaste;
  const size_t usable = capacity_ - (may_use_huge_pages ? kHugePageWaste : 0);
  const size_t one_table = std::max(usable / 4 * 3, cpu::kMinTableBytes);
  LaneTable& lane = lanes_[rows.lane];
  if (!lane.table) {
    lane.table = cpu::make_table(engine_.context(aggregate_, worker),
                                 {rows.lane, lane.memory.emplace(one_table).span()});
  }

  // Any one table may grow to its full size, as long as a step of growth, a doubling, keeps all in bounds.
  size_t total = 0;
  for (const LaneTable& each : lanes_) total += each.table ? each.table->footprint() : 0;
  const size_t before = lane.table->footprint();
  if (total - before + std::min(2 * before + kBatchRows * kMaxRowKeyBytes, one_table) > usable) return false;
  if (!lane.table->add(rows)) return false;
  if (may_use_huge_pages && before < kMiB && lane.table->footprint() >= kMiB) {
    lane.memory->prefer_huge_pages();
  }
  return true;
}

void KeyIndex::locate(const Rows& rows, uint64_t** payloads) const {
  if (const cpu::Table* const held = table(rows.lane)) return held->locate(rows, payloads);
  std::fill_n(payloads, rows.size, nullptr);
}

void KeyIndex::move_to(RowSink& sink, uint64_t payload) {
  SinkOf with_payload([&](Rows rows) {
    rows.payload = payload;
    sink.add(rows);
  });
  for (LaneTable& lane : lanes_) {
    if (lane.table) lane.table->drain({}, with_payload);
  }
  release();
}

void KeyIndex::release() {
  for (LaneTable& lane : lanes_) {
    lane.table.reset();
    lane.memory.reset();
  }
  for (Worker& worker : engine_.workers()) worker.pool.set_aside(0);
}

}  // namespace bitsift
