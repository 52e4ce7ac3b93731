#include "pipelines/engine/split.hpp"

#include <algorithm>

#include "host/error.hpp"

namespace bitsift {
namespace {

size_t blocks_to_split(const Plan& plan, const Volume& volume) {
  const uint64_t parts =
      std::min(table_bytes_for(volume) / kCachedTableBytes + 1, uint64_t{1} << plan.fanout_bits);
  return volume.bytes / plan.block_bytes / 8 * 9 + 2 * parts;
}

}  // namespace

unsigned prepare_split(Engine& engine, Worker& worker, const Partition& partition) {
  const Plan& plan = engine.plan();
  const Volume volume = partition.volume();
  const size_t wanted_blocks =
      plan.reserve_blocks + std::max(plan.reserve_blocks, blocks_to_split(plan, volume));
  // A store with one writer is this worker's alone.
  if (partition.store.writers() == 1) partition.store.writer(0).make_room(wanted_blocks);

  // Parts that must go to disk are made as large as they can be, for the sake of long reads.
  const size_t available = worker.pool.available();
  const uint64_t part_bytes = available >= wanted_blocks ? kCachedTableBytes : plan.table_bytes / 2;
  const unsigned wanted_bits = bits_in(table_bytes_for(volume) / part_bytes);
  const unsigned most_bits = std::min(plan.fanout_bits, bits_in(available / 8));
  return std::max(1U, std::min(std::max(wanted_bits, 2U), most_bits));
}

std::unique_ptr<Store> split(Engine& engine, Worker& worker, const Partition& partition,
                             std::unique_ptr<cpu::Router> router) {
  auto parts = std::make_unique<Store>(std::move(router));
  parts->add_writer(worker.pool, engine.spill_area(), engine.plan().reserve_blocks);
  partition.read_all(worker.extent_buffer.padded_span(), [&](const Rows& rows) { parts->add(0, rows); });
  partition.release();
  parts->seal();
  return parts;
}

std::unique_ptr<Store> split_by_key(Engine& engine, Worker& worker, const Partition& partition,
                                    unsigned depth) {
  // Each level divides by 2 at least, so only keys that collide under every seed could get this far.
  constexpr unsigned kMaxDepth = 64;
  if (depth == kMaxDepth) fail("too many keys have the same hash; give a larger --memory");
  const unsigned open_bits = partition.store.router().range_bits(partition.lane);
  const unsigned bits = std::min(open_bits, prepare_split(engine, worker, partition));
  const Hasher hasher{worker.hasher.next().seed};
  return split(engine, worker, partition, std::make_unique<cpu::KeyRouter>(bits, open_bits, hasher));
}

void make_room_to_finish(Engine& engine, Store& store, size_t streams) {
  const Plan& plan = engine.plan();
  size_t split_blocks = 0;
  for (const Lane lane : kLanes) {
    // The median, because the largest is often large only by repeats of one key.
    std::vector<Volume> volumes;
    for (size_t partition = 0, count = store.partitions(lane); partition < count; ++partition) {
      if (const Volume volume = store.volume(lane, partition); volume.rows > 0) volumes.push_back(volume);
    }
    if (volumes.empty()) continue;
    const auto median = volumes.begin() + static_cast<ptrdiff_t>(volumes.size() / 2);
    std::ranges::nth_element(volumes, median, {}, &Volume::bytes);
    if (table_bytes_for(*median) > plan.table_bytes) {
      split_blocks = std::max(split_blocks, blocks_to_split(plan, *median));
    }
  }
  const size_t wanted = plan.reserve_blocks + std::max(plan.reserve_blocks, 2 * streams + split_blocks);

  std::vector<size_t> cramped;
  for (const Worker& worker : engine.workers()) {
    if (worker.pool.available() < wanted) cramped.push_back(worker.index);
  }
  engine.for_each(cramped.size(),
                  [&](Worker& /*worker*/, size_t i) { store.writer(cramped[i]).make_room(wanted); });
}

}  // namespace bitsift
