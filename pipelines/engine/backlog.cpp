#include "pipelines/engine/backlog.hpp"

#include <algorithm>

#include "pipelines/engine/split.hpp"

namespace bitsift {
namespace {

constexpr uint64_t kKnown = 0;  // as a position: before all records

// Some of the rows of a batch, as a batch.
class Subset {
 public:
  template <typename Wanted>
  Subset(const Rows& all, Wanted wanted) : rows{all.lane, 0, integers_, texts_, payloads} {
    for (size_t row = 0; row < all.size; ++row) {
      if (all.lane == Lane::kBytes) texts_[rows.size] = all.texts[row];
      if (all.lane != Lane::kBytes) integers_[rows.size] = all.integers[row];
      payloads[rows.size] = all.payload_of(row);
      rows.size += wanted(row);
    }
  }

  Rows rows;
  uint64_t payloads[kBatchRows];

 private:
  uint64_t integers_[kBatchRows];
  std::string_view texts_[kBatchRows];
};

Rows with_payload(Rows rows, uint64_t payload) {
  rows.payloads = nullptr;
  rows.payload = payload;
  return rows;
}

}  // namespace

Backlog::~Backlog() {
  if (store_) engine_.close(*store_);
}

void Backlog::open(Worker& worker, KeyIndex& index) {
  const Plan& plan = engine_.plan();
  engine_.expect_large_job();
  store_ = engine_.make_store(
      std::make_unique<cpu::KeyRouter>(plan.fanout_bits, 32, worker.hasher.next(), plan.pool_blocks),
      plan.reserve_blocks);
  SinkOf known([&](const Rows& rows) { add_known(worker, rows); });
  index.move_to(known, kKnown);
  is_open_ = true;
}

void Backlog::add_known(Worker& worker, Rows rows) { store_->add(worker.index, with_payload(rows, kKnown)); }

void Backlog::add(Rows rows, const Docket& docket) {
  Subset open(rows, [&](size_t row) { return docket.verdicts[rows.payloads[row]] == 0; });
  for (uint64_t& index : std::span(open.payloads, open.rows.size)) {
    docket.verdicts[index] = kLater;
    index += docket.first_position;
  }
  if (open.rows.size > 0) store_->add(docket.station.worker.index, open.rows);
}

void Backlog::settle(bool inverts, const Spool::Visit& visit) {
  store_->seal();
  make_room_to_finish(engine_, *store_, 1);
  Sorter positions(engine_, Lane::kUnsigned64, false);
  for (const Lane lane : kLanes) {
    engine_.enter(Stage::kReduce, store_->partitions(lane));
    engine_.for_each(store_->partitions(lane), [&](Worker& worker, size_t partition) {
      answer(worker, {*store_, lane, partition}, positions, 0);
      ++engine_.progress().partitions_done;
    });
  }
  engine_.close(*store_);

  const auto read_up_to = [&](std::span<const uint64_t> yes, uint64_t last) {
    const auto is_picked = [&](uint64_t position) {
      const bool is_yes = !yes.empty() && yes.front() == position;
      yes = yes.subspan(is_yes);
      return position == 0 || is_yes != inverts;
    };
    spool_.read(last, std::ref(is_picked), visit);
  };
  SinkOf pick(
      [&](const Rows& rows) { read_up_to({rows.integers, rows.size}, rows.integers[rows.size - 1]); });
  const size_t ranges = positions.close();
  engine_.enter(Stage::kSort, ranges);
  for (size_t range = 0; range < ranges; ++range, ++engine_.progress().partitions_done) {
    positions.drain(engine_.workers().front(), range, pick);
  }
  read_up_to({}, kUnbounded);
}

void Backlog::answer(Worker& worker, const Partition& partition, Sorter& positions, unsigned depth) {
  if (partition.volume().rows == 0 || answer_in_table(worker, partition, positions))
    return partition.release();
  const auto parts = split_by_key(engine_, worker, partition, depth);
  for (size_t part = 0; part < parts->partitions(partition.lane); ++part) {
    answer(worker, {*parts, partition.lane, part}, positions, depth + 1);
  }
}

bool Backlog::answer_in_table(Worker& worker, const Partition& partition, Sorter& positions) const {
  const std::span<char> buffer = worker.extent_buffer.padded_span();
  const auto table =
      cpu::make_table(engine_.context({State::kCount}, worker), {partition.lane, worker.table_memory.span()});
  uint64_t* found[kBatchRows];
  // Of a batch, the positions that `position_of` gives and that are not those of known keys.
  const auto say_yes = [&](const Rows& rows, auto position_of) {
    uint64_t yes[kBatchRows];
    size_t count = 0;
    for (size_t row = 0; row < rows.size; ++row) count += (yes[count] = position_of(row)) != kKnown;
    if (count > 0) positions.add(worker, {Lane::kUnsigned64, count, yes});
  };

  if (question_ == Question::kIsKnown) {
    const auto add_known_keys = [&](const Rows& rows) {
      return table->add(Subset(rows, [&](size_t row) { return rows.payload_of(row) == kKnown; }).rows);
    };
    if (!partition.read(buffer, add_known_keys)) return false;
    partition.read_all(buffer, [&](const Rows& rows) {
      table->locate(rows, found);
      say_yes(rows, [&](size_t row) { return found[row] != nullptr ? rows.payload_of(row) : kKnown; });
    });
    return true;
  }

  // Positions are kept inverted, so that a new key's 0 is later than any.
  const auto keep_first = [&](const Rows& rows) {
    if (!table->add(with_payload(rows, 0))) return false;
    table->locate(rows, found);
    for (size_t row = 0; row < rows.size; ++row) *found[row] = std::max(*found[row], ~rows.payload_of(row));
    return true;
  };
  if (!partition.read(buffer, keep_first)) return false;
  SinkOf firsts([&](const Rows& rows) { say_yes(rows, [&](size_t row) { return ~rows.payloads[row]; }); });
  table->drain({.with_payloads = true}, firsts);
  return true;
}

}  // namespace bitsift
