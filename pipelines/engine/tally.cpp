#include "pipelines/engine/tally.hpp"

#include <algorithm>

#include "pipelines/engine/compaction.hpp"
#include "pipelines/engine/split.hpp"

namespace bitsift {
namespace {

constexpr size_t kFirstTidyBlocks = 256;
constexpr size_t kBlocksPerStep = 64;
constexpr size_t kBlocksPerFold = 8;  // a plane is cold, so a list is worth folding in only when long

// With less, the next batch might find no block, and so spill before there is a chance to tidy.
size_t cramped_room(const BlockPool& pool) { return std::max<size_t>(4, pool.reserve() / 8); }
size_t comfortable_room(const BlockPool& pool) { return 3 * pool.reserve(); }
bool is_cramped(const Lists& lists, const BlockPool& pool) { return lists.room() < cramped_room(pool); }

}  // namespace

Tally::Tally(Engine& engine, const Aggregate& aggregate, size_t keep_free)
    : engine_(engine),
      aggregate_(aggregate),
      intake_(engine.backend().make_intake(engine.context(aggregate, engine.workers().front()))),
      store_(engine.make_store(
          std::make_unique<cpu::KeyRouter>(engine.plan().fanout_bits, 32,
                                           engine.workers().front().hasher.next(), engine.plan().pool_blocks),
          keep_free)),
      planes_(engine, aggregate, *store_),
      next_tidy_blocks_(engine.plan().workers, kFirstTidyBlocks),
      room_to_keep_(engine.plan().workers) {
  reductions_.reserve(engine.plan().workers);
  for (Worker& worker : engine.workers()) reductions_.emplace_back(engine, worker, aggregate);
}

Tally::~Tally() { engine_.close(*store_); }

void Tally::add(Worker& worker, const Rows& rows) {
  if (!has_rows_.load(std::memory_order_relaxed)) {
    engine_.expect_large_job();
    has_rows_ = true;
  }
  store_->add(worker.index, rows);
  const Lists& lists = store_->writer(worker.index);
  if (lists.blocks_held() >= next_tidy_blocks_[worker.index] || is_cramped(lists, worker.pool)) {
    tidy(worker);
  } else if (lists.room() < room_to_keep_[worker.index]) {
    spill_a_step(worker);
  }
}

// All ranks wait for one that pauses, and no two would pause at quite the same time. So a rank makes its room
// over many rounds, spilling two blocks for each that it fills.
void Tally::spill_a_step(Worker& worker) {
  store_->writer(worker.index).make_room(worker.pool.available() + kBlocksPerStep);
  size_t& room = room_to_keep_[worker.index];
  room = room < comfortable_room(worker.pool) ? room + kBlocksPerStep / 2 : 0;
}

void Tally::expect_few_more() {
  if (!has_rows_.exchange(true)) store_->set_router(std::make_unique<cpu::KeyRouter>(0, 32, Hasher{}));
}

// Shrinks the worker's lists where their keys repeat or are dense, so that memory follows the number of
// distinct keys and not of rows. It runs each time they have doubled, and before anything is spilled.
void Tally::tidy(Worker& worker) {
  Lists& lists = store_->writer(worker.index);
  const bool was_cramped = is_cramped(lists, worker.pool);
  lists.seal();
  size_t folded = 0;
  for (const Lane lane : kLanes) {
    folded += planes_.absorb(worker, lane);
    compact_lists(engine_, worker, aggregate_, *store_, lane);
  }
  if (size_t wanted = comfortable_room(worker.pool); was_cramped && lists.room() < wanted) {
    if (engine_.cluster() != nullptr) {
      wanted = room_to_keep_[worker.index] = std::min(wanted, cramped_room(worker.pool) + kBlocksPerStep);
    }
    lists.make_room(worker.pool.available() + wanted - std::min(wanted, lists.room()));
  }
  next_tidy_blocks_[worker.index] =
      std::max(kFirstTidyBlocks, 2 * lists.blocks_held() + kBlocksPerFold * folded);
}

void Tally::step_aside() {
  for (const Worker& worker : engine_.workers()) {
    store_->writer(worker.index).make_room(worker.pool.capacity() / 2);
  }
}

void Tally::close(bool will_sort) {
  // A lane is finished by the backend if it holds all of it, and else here.
  for (const Lane lane : kLanes) {
    engine_.for_each(store_->has(lane) ? intake_->partitions(lane) : 0,
                     [&](Worker& worker, size_t partition) {
                       SinkOf take([&](const Rows& rows) { add(worker, rows); });
                       intake_->hand_over(lane, partition, take);
                     });
  }
  // What tidying frees need not be spilled to make room.
  std::vector<Worker*> untidy;
  for (Worker& worker : engine_.workers()) {
    if (store_->writer(worker.index).blocks_held() > worker.pool.capacity() / 4) untidy.push_back(&worker);
  }
  engine_.for_each(untidy.size(), [&](Worker& /*any*/, size_t i) { tidy(*untidy[i]); });

  store_->seal();
  uint64_t bytes_to_sort = 0;
  for (const Lane lane : kLanes) {
    if (!will_sort || in_key_order(lane)) continue;
    for (size_t partition = 0; partition < partitions(lane); ++partition) {
      bytes_to_sort += table_bytes_for(store_->volume(lane, partition));
    }
  }
  const size_t ranges =
      std::min<uint64_t>(bytes_to_sort / kCachedTableBytes, size_t{1} << engine_.plan().fanout_bits);
  make_room_to_finish(engine_, *store_, ranges);
}

size_t Tally::partitions(Lane lane) const {
  return store_->has(lane) ? store_->partitions(lane) : intake_->partitions(lane);
}

bool Tally::in_key_order(Lane lane) const {
  return store_->has(lane) ? is_narrow(lane) : intake_->in_key_order(lane);
}

void Tally::reduce(Worker& worker, Lane lane, size_t partition, uint64_t least_count, const Visit& visit) {
  if (!store_->has(lane)) return visit(*intake_->open(lane, partition));
  const Partition lists{*store_, lane, partition};
  cpu::Reducer* const plane = planes_.find(lane, partition);
  if (plane == nullptr) return reductions_[worker.index].reduce(lists, least_count, visit);
  read_into(*plane, lists, worker);
  lists.release();
  visit(*plane);
  planes_.release(lane, partition);
}

}  // namespace bitsift
