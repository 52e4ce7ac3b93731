#include "pipelines/engine/sorter.hpp"

#include <algorithm>

#include "kernels/cpu/reducers.hpp"
#include "pipelines/cluster/exchange.hpp"
#include "pipelines/engine/split.hpp"

namespace bitsift {
namespace {

constexpr uint64_t kSamplesPerRange = 32;
// The memory for the splitters that all workers share, and for those of one split.
constexpr size_t kSharedSplitterBytes = 512 * kKiB;
constexpr size_t kOwnSplitterBytes = 64 * kKiB;

}  // namespace

Sorter::Sorter(Engine& engine, Lane lane, bool with_payloads)
    : engine_(engine),
      lane_(lane),
      with_payloads_(with_payloads),
      store_(engine.make_store(std::make_unique<cpu::SplitterRouter>(engine.tails()),
                               engine.plan().reserve_blocks)) {}

Sorter::~Sorter() { engine_.close(*store_); }

void Sorter::choose_ranges(uint64_t scale) {
  has_ranges_ = true;
  store_->seal();
  const Partition so_far{*store_, lane_, 0};
  const uint64_t wanted = table_bytes_for(so_far.volume()) * scale / kCachedTableBytes;
  const size_t ranges = std::min(wanted, uint64_t{1} << engine_.plan().fanout_bits);
  if (ranges < 2) return;

  auto router = sample(engine_.workers().front(), so_far, ranges, kSharedSplitterBytes);
  auto ranged = engine_.make_store(std::move(router), engine_.plan().reserve_blocks);
  move_out([&](Worker& worker, const Rows& rows) { ranged->add(worker.index, rows); });
  store_ = std::move(ranged);
}

// Empties a sealed store of one range.
void Sorter::move_out(const std::function<void(Worker&, const Rows&)>& take) {
  // The worker that has a task is not always the writer of that number, so each task uses its writer's.
  engine_.for_each(store_->writers(), [&](Worker& /*any*/, size_t writer) {
    Lists& lists = store_->writer(writer);
    lists.make_room(2 * engine_.plan().reserve_blocks);
    const auto move = [&](const Rows& rows) {
      take(engine_.workers()[writer], rows);
      return true;
    };
    lists.read_in_memory(lane_, 0, move);
    lists.release(lane_, 0);
    lists.read_spilled(lane_, 0, engine_.workers()[writer].extent_buffer.padded_span(), move);
    lists.close();
  });
}

// The keys of rank 0 are a random sample of all, so its splitters serve for all.
void Sorter::spread_over_ranks() {
  Cluster* const cluster = engine_.cluster();
  if (cluster == nullptr) return;
  store_->seal();
  std::string splitters;  // each an integer, or the size and the head of a text
  SinkOf keep([&](const Rows& rows) {
    const std::string_view head = lane_ == Lane::kBytes ? head_of(rows.texts[0]) : "";
    const uint64_t word = lane_ == Lane::kBytes ? head.size() : rows.integers[0];
    splitters.append(reinterpret_cast<const char*>(&word), sizeof word).append(head);
  });
  if (engine_.is_first_rank() && rows_in(0) > 0) {
    choose_splitters(engine_.workers().front(), {*store_, lane_, 0}, cluster->ranks(), kSharedSplitterBytes,
                     keep);
  }
  splitters = cluster->gather_texts(splitters).front();

  cpu::SplitterRouter owners(engine_.tails());
  for (std::string_view left = splitters; !left.empty();) {
    const auto word = load<uint64_t>(left.data());
    const std::string_view head = left.substr(sizeof word, lane_ == Lane::kBytes ? word : 0);
    owners.add_splitter({lane_, 1, &word, &head}, 0);
    left.remove_prefix(sizeof word + head.size());
  }
  owners.seal();
  send_to(owners);
}

void Sorter::collect_on_first_rank() {
  if (engine_.cluster() != nullptr) send_to(cpu::SplitterRouter(engine_.tails()));
}

void Sorter::send_to(const cpu::Router& owners) {
  store_->seal();
  auto owned = engine_.make_store(std::make_unique<cpu::SplitterRouter>(engine_.tails()),
                                  engine_.plan().reserve_blocks);
  Exchange exchange(
      engine_, [&](Worker& worker, const Rows& rows) { owned->add(worker.index, rows); }, &owners);
  move_out([&](Worker& worker, const Rows& rows) { exchange.add(worker, rows); });
  exchange.finish();
  store_ = std::move(owned);
}

size_t Sorter::close() {
  if (!has_ranges_) choose_ranges(1);
  store_->seal();
  make_room_to_finish(engine_, *store_, 0);
  return store_->partitions(lane_);
}

std::unique_ptr<cpu::Table> Sorter::make_table(Worker& worker) const {
  return cpu::make_table(engine_.context({with_payloads_ ? State::kCount : State::kSeen}, worker),
                         {.lane = lane_, .memory = worker.table_memory.span(), .keys_are_distinct = true});
}

std::unique_ptr<cpu::Router> Sorter::sample(Worker& worker, const Partition& partition, size_t ranges,
                                            size_t splitter_bytes) const {
  auto router = std::make_unique<cpu::SplitterRouter>(engine_.tails());
  SinkOf add([&](const Rows& rows) { router->add_splitter(rows, 0); });
  choose_splitters(worker, partition, ranges, splitter_bytes, add);
  router->seal();
  return router;
}

// Sorts every so-manyth row, and gives every so-manyth of those as a splitter.
void Sorter::choose_splitters(Worker& worker, const Partition& partition, size_t ranges,
                              size_t splitter_bytes, RowSink& sink) const {
  const Volume volume = partition.volume();
  const uint64_t stride_to_fit = 2 * table_bytes_for(volume) / engine_.plan().table_bytes + 1;
  const uint64_t stride = std::max(stride_to_fit, volume.rows / (ranges * kSamplesPerRange));
  const auto table = make_table(worker);
  uint64_t next = 0;
  partition.read(worker.extent_buffer.padded_span(), [&](const Rows& rows) {
    for (; next < rows.size; next += stride) {
      if (!table->add(rows.key_of(next))) return false;
    }
    next -= rows.size;
    return true;
  });

  // The first sample is never a splitter and some other always is, so every range is smaller than the whole.
  const uint64_t samples = table->size();
  ranges = std::min<uint64_t>(
      {ranges, samples, std::max<uint64_t>(2, splitter_bytes * samples / table->footprint())});
  uint64_t seen = 0;
  uint64_t next_range = 1;
  SinkOf choose([&](const Rows& rows) {
    for (size_t row = 0; row < rows.size; ++row, ++seen) {
      if (seen * ranges / samples != next_range) continue;
      sink.add(rows.key_of(row));
      ++next_range;
    }
  });
  table->drain({.sorted = true}, choose);
}

void Sorter::drain(Worker& worker, const Partition& partition, RowSink& sink) {
  const Volume volume = partition.volume();
  if (volume.rows == 0) return;
  if (volume.bytes < engine_.plan().table_bytes) {
    const auto table = make_table(worker);
    if (read_into(*table, partition, worker)) {
      partition.release();
      return table->drain({.sorted = true, .with_payloads = with_payloads_}, sink);
    }
  }
  const size_t ranges = size_t{1} << prepare_split(engine_, worker, partition);
  const auto parts = split(engine_, worker, partition, sample(worker, partition, ranges, kOwnSplitterBytes));
  for (size_t part = 0; part < parts->partitions(lane_); ++part) drain(worker, {*parts, lane_, part}, sink);
}

}  // namespace bitsift
