#include "pipelines/engine/key_index.hpp"

#include <algorithm>
#include <tuple>

namespace bitsift {
namespace {

// The most that huge pages can add to the two ends of every lane's table.
constexpr size_t kHugePageWaste = 4 * kLanes.size() * kHugePageBytes;
// A smaller table fills sooner than the kernel clears all the pages of the bits.
constexpr size_t kTableBytesForBits = 192 * kMiB;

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

bool KeyIndex::add(Worker& worker, const Rows& rows, bool* is_new) {
  const bool may_use_huge_pages = capacity_ > 4 * kHugePageWaste;
  const size_t usable = capacity_ - (may_use_huge_pages ? kHugePageWaste : 0);
  const size_t one_table = std::max(usable / 4 * 3, cpu::kMinTableBytes);
  LaneKeys& lane = lanes_[rows.lane];
  if (!lane.keys) {
    lane.memory = std::make_unique<Pages>(one_table);
    lane.keys = cpu::make_table(engine_.context(aggregate_, worker), {rows.lane, lane.memory->span()});
  }
  size_t total = 0;
  for (const LaneKeys& each : lanes_) total += each.keys ? each.keys->footprint() : 0;
  const size_t before = lane.keys->footprint();

  if (table(rows.lane) != nullptr) {
    if (aggregate_.state == State::kSeen && is_narrow(rows.lane) && before >= kTableBytesForBits &&
        total + cpu::kKeyBitsBytes <= usable) {
      move_to_bits(rows.lane, lane);
    } else if (total - before + std::min(2 * before + kBatchRows * kMaxRowKeyBytes, one_table) > usable) {
      return false;  // any one table may grow to its full size, as long as a doubling keeps all in bounds
    }
  }
  if (!(is_new != nullptr ? lane.keys->add_new(rows, is_new) : lane.keys->add(rows))) return false;
  if (may_use_huge_pages && before < kMiB && lane.keys->footprint() >= kMiB) lane.memory->prefer_huge_pages();
  return true;
}

void KeyIndex::move_to_bits(Lane lane, LaneKeys& table) {
  LaneKeys bits{std::make_unique<Pages>(cpu::kKeyBitsBytes)};
  bits.memory->prefer_huge_pages();
  bits.keys = cpu::make_key_bits(lane, bits.memory->span());
  SinkOf to_bits([&](const Rows& rows) { std::ignore = bits.keys->add(rows); });
  table.keys->drain({}, to_bits);
  std::swap(table, bits);
}

void KeyIndex::move_to(RowSink& sink, uint64_t payload) {
  SinkOf with_payload([&](Rows rows) {
    rows.payload = payload;
    sink.add(rows);
  });
  for (LaneKeys& lane : lanes_) {
    if (lane.keys) lane.keys->drain({}, with_payload);
  }
  release();
}

void KeyIndex::release() {
  for (LaneKeys& lane : lanes_) {
    lane.keys.reset();
    lane.memory.reset();
  }
  for (Worker& worker : engine_.workers()) worker.pool.set_aside(0);
}

}  // namespace bitsift
