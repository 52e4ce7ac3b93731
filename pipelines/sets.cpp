#include <algorithm>
#include <numeric>

#include "pipelines/engine/scan.hpp"
#include "pipelines/engine/sieve.hpp"
#include "pipelines/engine/steps.hpp"

namespace bitsift {
namespace {

constexpr size_t kPayloadBits = 64;

// Each key gets a bit for each input that holds it. For `diff`, all but the first input share one.
class Membership {
 public:
  Membership(Engine& engine, SetOperation operation)
      : engine_(engine),
        operation_(operation),
        aggregate_{State::kInputs,
                   static_cast<unsigned>(operation == SetOperation::kDiff ? 2 : engine.job().inputs.size())},
        order_(engine.job().inputs.size()),
        tally_(engine, aggregate_) {
    std::iota(order_.begin(), order_.end(), 0);
    if (operation == SetOperation::kIntersect) {
      std::ranges::sort(order_, {}, [&](size_t input) { return std::pair(likely_bytes(input), input); });
    }
    if (answer_is_within_first() && first_may_be_small() && !engine.backend().traits().keeps_keys) {
      sieve_.emplace(engine, aggregate_, tally_);
    }
  }

  void run(ByteSink& out) { report(engine_, read(), selection(), false, out); }

 private:
  bool answer_is_within_first() const { return operation_ != SetOperation::kXor; }

  // A pipe is read after the files that would fit the sieve, and before those that would not.
  uint64_t likely_bytes(size_t input) const { return engine_.files(input).bytes.value_or(sieve_bytes_); }

  bool first_may_be_small() const {
    uint64_t all_bytes = 0;
    for (const size_t input : order_) {
      if (!engine_.files(input).bytes) return true;
      all_bytes += likely_bytes(input);
    }
    const uint64_t first_bytes = likely_bytes(order_.front());
    return first_bytes <= all_bytes / 4 || first_bytes <= std::min(sieve_bytes_, 8 * kMiB);
  }

  Selection selection() const {
    if (operation_ == SetOperation::kXor) return {.single_bit = true};
    const uint64_t wanted =
        operation_ == SetOperation::kDiff ? 1 : kUnbounded >> (kPayloadBits - aggregate_.inputs);
    return {wanted, wanted};
  }

  Totals& read() {
    const WorkerSink to_tally = [&](Worker& worker, const Rows& rows) { tally_.add(worker, rows); };
    const WorkerSink to_sieve = [&](Worker& worker, const Rows& rows) { sieve_->add(worker, rows); };
    const WorkerSink past_sieve = [&](Worker& /*worker*/, const Rows& rows) { sieve_->mark(rows); };
    const WorkerSink* sink = sieve_ ? &to_sieve : &to_tally;

    Ledger ledger(engine_);
    Scan scan(engine_, ledger, tally_.intake());
    for (const size_t input : order_) {
      scan.read(input, input + 1, uint64_t{1} << std::min<size_t>(input, aggregate_.inputs - 1), *sink);
      if (input == order_.front() && answer_is_within_first()) tally_.intake().close_to_new_keys();
      if (sink != &to_sieve) continue;
      scan.flush(to_sieve);
      sink = sieve_->holds_all() ? &past_sieve : &to_tally;
    }
    tally_.expect_few_more();
    scan.flush(*sink);
    ledger.close();
    if (sink == &past_sieve) return *sieve_;
    tally_.close(prints_in_order(engine_.job()));
    return tally_;
  }

  Engine& engine_;
  const SetOperation operation_;
  const Aggregate aggregate_;
  const uint64_t sieve_bytes_ = engine_.sum_of_ranks(Sieve::capacity_bytes(engine_.plan()));
  std::vector<size_t> order_;  // of reading
  Tally tally_;
  std::optional<Sieve> sieve_;
};

// With more inputs than a payload has bits, the distinct keys of each enter a second tally, which counts
// the inputs that hold each key.
void count_memberships(Engine& engine, SetOperation operation, ByteSink& out) {
  const size_t inputs = engine.job().inputs.size();
  Tally memberships(engine, {State::kCount}, engine.plan().reserve_blocks);
  Ledger ledger(engine);
  for (size_t input = 0; input < inputs; ++input) {
    const auto one_set =
        make_tally(engine, ledger, {State::kSeen}, false,
                   [&](Scan& scan, const WorkerSink& sink) { scan.read(input, input + 1, 1, sink); });
    one_set->reduce_all(
        engine, [](Worker& /*worker*/) { return 0; },
        [&](Worker& worker, Reduced& keys) {
          SinkOf sink([&](const Rows& rows) { memberships.add(worker, rows); });
          keys.drain({}, sink);
        });
    memberships.step_aside();
    for (const Worker& worker : engine.workers()) worker.table_memory.discard();  // the next scan's share
  }
  ledger.close();
  memberships.close(prints_in_order(engine.job()));
  const uint64_t wanted = operation == SetOperation::kIntersect ? inputs : 1;
  report(engine, memberships, {wanted, wanted}, false, out);
}

void unite(Engine& engine, ByteSink& out) {
  Ledger ledger(engine);
  const auto read = [&](Scan& scan, const WorkerSink& sink) {
    for (size_t input = 0; input < engine.job().inputs.size(); ++input) scan.read(input, input + 1, 1, sink);
  };
  const auto keys = make_tally(engine, ledger, {State::kSeen}, prints_in_order(engine.job()), read);
  ledger.close();
  report(engine, *keys, {}, false, out);
}

}  // namespace

Stats combine_sets(const Job& job, SetOperation operation, ByteSink& out) {
  Engine engine(job);
  const size_t inputs = job.inputs.size();
  if (operation == SetOperation::kUnion || inputs < 2) {
    unite(engine, out);
  } else if (operation == SetOperation::kDiff || inputs <= kPayloadBits) {
    Membership(engine, operation).run(out);
  } else {
    count_memberships(engine, operation, out);
  }
  return engine.finish();
}

}  // namespace bitsift
