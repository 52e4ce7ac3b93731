#include "pipelines/engine/backlog.hpp"
#include "pipelines/engine/held_rows.hpp"

namespace bitsift {
namespace {

// Says yes to a key that no earlier record had. It holds the keys of a piece until all are parsed, so that
// only looking them up must wait for the turn.
class FirstSight final : public Judge {
 public:
  FirstSight(KeyIndex& seen, Backlog& backlog, Worker& worker)
      : seen_(seen), backlog_(backlog), held_(worker.compaction_memory.padded_span()) {}

  void add(const Rows& rows, const Docket& docket) override {
    if (!backlog_.is_open() && held_.add(rows)) return;
    finish(docket);
    judge(rows, docket);
  }

  void finish(const Docket& docket) override {
    if (!backlog_.is_open()) docket.station.wait_for_turn();
    for (const Rows& rows : held_.batches()) judge(rows, docket);
    held_.clear();
  }

 private:
  void judge(const Rows& rows, const Docket& docket) {
    if (!backlog_.is_open()) {
      bool is_new[kBatchRows];
      if (seen_.add(docket.station.worker, rows, is_new)) return docket.enter(rows, is_new);
      backlog_.open(docket.station.worker, seen_);
    }
    backlog_.add(rows, docket);
  }

  KeyIndex& seen_;
  Backlog& backlog_;
  HeldRows held_;
};

}  // namespace

Stats dedup(const Job& job, ByteSink& out) {
  Engine engine(on_cpu(job));
  KeyIndex seen(engine, {State::kSeen});
  Backlog backlog(engine, Backlog::Question::kIsFirst);
  Ledger ledger(engine);
  select_records(
      engine, ledger, 0,
      {.make_judge = [&](Worker& worker) { return std::make_unique<FirstSight>(seen, backlog, worker); },
       .keeps_keyless = true,
       .joins_groups = true,
       .shortens_keys = true,
       .backlog = &backlog},
      out);
  ledger.close();
  return engine.finish();
}

}  // namespace bitsift
