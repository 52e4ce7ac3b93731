#include <algorithm>

#include "pipelines/engine/group_ranking.hpp"
#include "pipelines/engine/printer.hpp"
#include "pipelines/engine/ranking.hpp"
#include "pipelines/engine/sorter.hpp"
#include "pipelines/engine/steps.hpp"

namespace bitsift {
namespace {

// Gives the sorter at least the k best rows, as ranked keys.
void shortlist(Engine& engine, Totals& totals, uint64_t k, Sorter& sorter) {
  struct Scout final : RowSink {
    Scout(Engine& engine, Worker& own, uint64_t k, Sorter& to)
        : worker(own), sorter(to), ranking(k, engine.tails(), own.output_memory.span(), *this) {}
    void add(const Rows& ranked) override { sorter.add(worker, ranked); }

    Worker& worker;
    Sorter& sorter;
    Ranking ranking;
  };
  std::vector<std::unique_ptr<Scout>> scouts(engine.plan().workers);
  const auto ranking_of = [&](Worker& worker) -> Ranking& {
    auto& scout = scouts[worker.index];
    if (!scout) scout = std::make_unique<Scout>(engine, worker, k, sorter);
    return scout->ranking;
  };
  const auto least_count = [&](Worker& worker) { return ranking_of(worker).least_count(); };
  totals.reduce_all(engine, least_count, [&](Worker& worker, Reduced& keys) {
    keys.drain({.selection = {.min = least_count(worker)}, .with_payloads = true, .best = k},
               ranking_of(worker));
  });
  for (const auto& scout : scouts) {
    if (scout) scout->ranking.flush();
  }
}

void print_best(Engine& engine, Sorter& sorter, uint64_t k, ByteSink& out) {
  std::vector<uint64_t> wanted;  // of each range that holds a winner
  const size_t ranges = sorter.close();
  for (uint64_t left = k; left > 0 && wanted.size() < ranges; left -= wanted.back()) {
    wanted.push_back(std::min(left, sorter.rows_in(wanted.size())));
  }
  engine.enter(Stage::kSort, wanted.size());
  Printer(engine, true, out).print(wanted.size(), true, [&](Worker& worker, size_t range, RowSink& sink) {
    SinkOf take_wanted([&, left = wanted[range]](Rows ranked) mutable {
      ranked.size = std::min<uint64_t>(ranked.size, left);
      left -= ranked.size;
      unrank(ranked, sink);
    });
    sorter.drain(worker, range, take_wanted);
  });
}

}  // namespace

Stats top(const Job& job, uint64_t k, ByteSink& out) {
  Engine engine(job);
  if (job.only_count) {
    report_count(engine, *tally_all_inputs(engine, {State::kSeen}, prints_in_order(job)), {}, out, k);
  } else if (engine.row_format().has_groups) {
    print_top_of_groups(engine, *tally_all_inputs(engine, {State::kCount}, true), k, out);
  } else {
    Sorter sorter(engine, Lane::kBytes, false);
    if (const auto tally = tally_all_inputs(engine, {State::kCount}, false); k > 0) {
      shortlist(engine, *tally, k, sorter);
    }
    sorter.collect_on_first_rank();
    print_best(engine, sorter, k, out);
  }
  return engine.finish();
}

}  // namespace bitsift
