#include <utility>

#include "pipelines/engine/backlog.hpp"

namespace bitsift {
namespace {

// Says yes to a key that no earlier record had.
class FirstSight final : public Judge {
 public:
  FirstSight(KeyIndex& seen, Backlog& backlog) : seen_(seen), backlog_(backlog) {}

  void add(const Rows& rows, const Docket& docket) override {
    Worker& worker = docket.station.worker;
    if (!backlog_.is_open() &&
        !seen_.add(worker, {rows.lane, rows.size, rows.integers, rows.texts, nullptr, 0})) {
      backlog_.open(worker, seen_);
    }
    if (backlog_.is_open()) return backlog_.add(rows, docket);
    uint64_t* times_seen[kBatchRows];
    seen_.locate(rows, times_seen);
    for (size_t row = 0; row < rows.size; ++row) {
      docket.verdicts[rows.payloads[row]] = std::exchange(*times_seen[row], 1) == 0;
    }
  }

 private:
  KeyIndex& seen_;
  Backlog& backlog_;
};

}  // namespace

Stats dedup(const Job& job, ByteSink& out) {
  Engine engine(on_cpu(job));
  KeyIndex seen(engine, {State::kCount});
  Backlog backlog(engine, Backlog::Question::kIsFirst);
  Ledger ledger(engine);
  select_records(
      engine, ledger, 0,
      {.make_judge = [&](Worker& /*worker*/) { return std::make_unique<FirstSight>(seen, backlog); },
       .keeps_keyless = true,
       .in_order = true,
       .shortens_keys = true,
       .backlog = &backlog},
      out);
  ledger.close();
  return engine.finish();
}

}  // namespace bitsift
