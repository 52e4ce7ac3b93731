#include "pipelines/engine/reduction.hpp"

#include <algorithm>

#include "kernels/cpu/count_filter.hpp"
#include "pipelines/engine/split.hpp"

namespace bitsift {
namespace {

// Clearing and scanning a plane costs about as much as a table of one row for so many of its bytes.
constexpr uint64_t kPlaneBytesPerRow = 128;
// After a count filter has let most rows through, so many partitions go without one.
constexpr unsigned kPartitionsToRest = 32;

}  // namespace

void Reduction::reduce(const Partition& partition, uint64_t least_count, const Visit& visit, unsigned depth) {
  const auto [rows, bytes, weight] = partition.volume();
  if (aggregate_.state == State::kCount && weight < least_count) return partition.release();
  if (rows == 0 || reduce_in_plane(partition, visit)) return;
  if (reduce_frequent(partition, least_count, visit)) return;

  // After one partition has overflowed, others as large are split untried.
  uint64_t& overflowed = rows_that_overflowed_[partition.lane];
  if (depth > 0 || overflowed == 0 || rows < overflowed / 16 * 15) {
    if (reduce_in_table(partition, visit)) return;
    if (depth == 0) overflowed = rows;
  }
  const auto parts = split_by_key(engine_, worker_, partition, depth);
  for (size_t part = 0; part < parts->partitions(partition.lane); ++part) {
    reduce({*parts, partition.lane, part}, least_count, visit, depth + 1);
  }
}

bool Reduction::reduce_in_plane(const Partition& partition, const Visit& visit) {
  cpu::PlaneSpec spec{partition.lane, partition.store.router().range_bits(partition.lane)};
  if (!is_narrow(spec.lane) || spec.range_bits < kMinPlaneRangeBits) return false;
  const uint64_t bytes = aggregate_.plane_bytes(spec.range_bits);
  const std::span<char> memory = worker_.table_memory.span();
  if (bytes == 0 || bytes > memory.size() || bytes > partition.volume().rows * kPlaneBytesPerRow) {
    return false;
  }

  spec.page_bytes = std::min(worker_.pool.block_bytes(), (size_t{1} << spec.range_bits) / 8);
  for (size_t at = 0; at < bytes; at += spec.page_bytes) spec.pages.push_back(memory.data() + at);
  const auto plane = cpu::make_plane(aggregate_, spec);
  read_into(*plane, partition, worker_);
  partition.release();
  visit(*plane);
  return true;
}

// Counts exactly only the rows that a cheap first pass cannot rule out.
bool Reduction::reduce_frequent(const Partition& partition, uint64_t least_count, const Visit& visit) {
  const uint64_t all_rows = partition.volume().rows;
  const std::span<char> memory = worker_.compaction_memory.span();
  if (aggregate_.state != State::kCount ||
      !cpu::CountFilter::can_help(least_count, all_rows, memory.size())) {
    return false;
  }
  if (partitions_not_to_filter_ > 0) {
    --partitions_not_to_filter_;
    return false;
  }

  cpu::CountFilter filter(worker_.hasher.next(), least_count, all_rows, memory);
  partition.read_all(worker_.extent_buffer.padded_span(), [&](const Rows& rows) { filter.count(rows); });
  const auto table =
      cpu::make_table(engine_.context(aggregate_, worker_), {partition.lane, worker_.table_memory.span()});
  uint64_t passed = 0;
  bool fits = true;
  SinkOf to_table([&](const Rows& rows) {
    passed += rows.size;
    fits = table->add(rows);
  });
  if (!filter.drops_all()) {
    partition.read(worker_.extent_buffer.padded_span(), [&](const Rows& rows) {
      filter.filter(rows, to_table);
      return fits;
    });
  }
  if (!fits || passed > all_rows / 2) partitions_not_to_filter_ = kPartitionsToRest;
  if (!fits) return false;
  partition.release();
  visit(*table);
  return true;
}

bool Reduction::reduce_in_table(const Partition& partition, const Visit& visit) {
  uint64_t& last_keys = keys_in_last_table_[partition.lane];
  const cpu::TableSpec spec{partition.lane, worker_.table_memory.span(),
                            std::min(last_keys, partition.volume().rows)};
  const auto table = cpu::make_table(engine_.context(aggregate_, worker_), spec);
  if (!read_into(*table, partition, worker_)) {
    return false;
  }
  last_keys = table->size();
  partition.release();
  visit(*table);
  return true;
}

}  // namespace bitsift
