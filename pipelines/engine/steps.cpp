#include "pipelines/engine/steps.hpp"

#include <algorithm>

#include "kernels/groups.hpp"
#include "pipelines/cluster/exchange.hpp"
#include "pipelines/engine/sorter.hpp"

namespace bitsift {
namespace {

// One hash partition in so many is reduced early, as the sample that sets the ranges for the rest.
constexpr size_t kSampleOneIn = 32;

void deliver_by_sorting(Engine& engine, Totals& totals, Lane lane, const Query& query,
                        const Deliver& deliver) {
  Sorter sorter(engine, lane, query.with_payloads);
  const auto feed = [&](size_t first, size_t last) {
    engine.for_each(last - first, [&](Worker& worker, size_t offset) {
      SinkOf sink([&](const Rows& rows) { sorter.add(worker, rows); });
      totals.reduce(worker, lane, first + offset, query.selection.min,
                    [&](Reduced& keys) { keys.drain(query, sink); });
      ++engine.progress().partitions_done;
    });
  };
  const size_t partitions = totals.partitions(lane);
  if (engine.cluster() != nullptr) {
    feed(0, partitions);
    sorter.spread_over_ranks();
  } else {
    const size_t sampled = (partitions + kSampleOneIn - 1) / kSampleOneIn;
    feed(0, sampled);
    sorter.choose_ranges(partitions / sampled);
    feed(sampled, partitions);
  }

  const size_t ranges = sorter.close();
  engine.enter(Stage::kSort, ranges);
  deliver(ranges, [&](Worker& worker, size_t range, RowSink& sink) { sorter.drain(worker, range, sink); });
}

}  // namespace

std::unique_ptr<Tally> make_tally(Engine& engine, Ledger& ledger, const Aggregate& aggregate, bool will_sort,
                                  const std::function<void(Scan&, const WorkerSink&)>& read) {
  auto tally = std::make_unique<Tally>(engine, aggregate);
  const WorkerSink sink = [&](Worker& worker, const Rows& rows) { tally->add(worker, rows); };
  Scan scan(engine, ledger, tally->intake());
  read(scan, sink);
  tally->expect_few_more();
  scan.flush(sink);
  tally->close(will_sort);
  return tally;
}

std::unique_ptr<Tally> tally_all_inputs(Engine& engine, const Aggregate& aggregate, bool will_sort) {
  Ledger ledger(engine);
  auto tally = make_tally(engine, ledger, aggregate, will_sort, [&](Scan& scan, const WorkerSink& sink) {
    scan.read(0, engine.job().inputs.size(), 1, sink);
  });
  ledger.close();
  return tally;
}

uint64_t count_keys(Engine& engine, Totals& totals, const Selection& selection) {
  std::atomic<uint64_t> total = 0;
  totals.reduce_all(
      engine, [&](Worker& /*worker*/) { return selection.min; },
      [&](Worker& /*worker*/, Reduced& keys) { total += keys.count(selection); });
  return engine.sum_of_ranks(total);
}

void deliver_keys(Engine& engine, Totals& totals, const Query& query, const Deliver& deliver) {
  for (const Lane lane : kLanes) {
    if (engine.sum_of_ranks(totals.partitions(lane)) == 0) continue;
    engine.enter(Stage::kReduce, totals.partitions(lane));
    if (query.sorted && (!totals.in_key_order(lane) || engine.cluster() != nullptr)) {
      deliver_by_sorting(engine, totals, lane, {query.selection, false, query.with_payloads}, deliver);
      continue;
    }
    deliver(totals.partitions(lane), [&](Worker& worker, size_t partition, RowSink& sink) {
      totals.reduce(worker, lane, partition, query.selection.min,
                    [&](Reduced& keys) { keys.drain(query, sink); });
    });
  }
}

namespace {

void print(Engine& engine, Totals& totals, const Selection& selection, Printer& printer) {
  const bool ordered = !engine.job().unordered;
  deliver_keys(
      engine, totals, {selection, ordered, printer.prints_counts()},
      [&](size_t parts, const Printer::Produce& produce) { printer.print(parts, ordered, produce); });
}

}  // namespace

// A batch seldom has more than a few groups, so they are added up here first.
void add_groups(std::span<const std::string_view> groups, RowSink& counts) {
  constexpr size_t kRecent = 8;
  std::string_view distinct[kBatchRows];
  uint64_t times[kBatchRows];
  Rows rows{.texts = distinct, .payloads = times};
  for (const std::string_view group : groups) {
    const size_t first = rows.size - std::min(rows.size, kRecent);
    const size_t row = std::find(distinct + first, distinct + rows.size, group) - distinct;
    if (row == rows.size) std::tie(distinct[row], times[row]) = std::pair(group, 0);
    rows.size += row == rows.size;
    ++times[row];
  }
  if (rows.size > 0) counts.add(rows);
}

void print_group_counts(Engine& engine, Tally& counts, ByteSink& out, uint64_t most) {
  counts.close(!engine.job().unordered);
  Printer printer(engine, true, out, most);
  if (most > 0) print(engine, counts, {}, printer);
}

// The keys of each group enter a second tally as their group alone.
void report_count(Engine& engine, Totals& totals, const Selection& selection, ByteSink& out, uint64_t most) {
  if (!engine.row_format().has_groups) {
    const uint64_t count = count_keys(engine, totals, selection);
    if (engine.is_first_rank()) write_row_count(std::min(most, count), engine.job().format, out);
    return;
  }
  Tally counts(engine, {State::kCount}, engine.plan().reserve_blocks);
  Exchange exchange(engine, [&](Worker& worker, const Rows& rows) { counts.add(worker, rows); });
  const auto count_groups = [&](Worker& worker, Reduced& keys) {
    SinkOf to_owners([&](const Rows& rows) { exchange.add(worker, rows); });
    SinkOf to_counts([&](const Rows& rows) {
      std::string_view groups[kBatchRows];
      std::transform(rows.texts, rows.texts + rows.size, groups, group_of);
      add_groups({groups, rows.size}, to_owners);
    });
    keys.drain({.selection = selection}, to_counts);
  };
  totals.reduce_all(engine, [&](Worker& /*worker*/) { return selection.min; }, count_groups);
  exchange.finish();
  print_group_counts(engine, counts, out, most);
}

void report(Engine& engine, Totals& totals, const Selection& selection, bool with_counts, ByteSink& out) {
  if (engine.job().only_count) return report_count(engine, totals, selection, out);
  Printer printer(engine, with_counts, out);
  print(engine, totals, selection, printer);
}

}  // namespace bitsift
