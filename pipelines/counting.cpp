#include <algorithm>

#include "pipelines/engine/steps.hpp"

namespace bitsift {
namespace {

// The smallest state that can tell the selected keys from the rest.
State state_for(const Selection& selection) {
  if (selection.takes_all()) return State::kSeen;
  const bool two_bits_do =
      selection.min >= 1 && selection.min <= 3 && (selection.max <= 2 || selection.max == kUnbounded);
  return two_bits_do ? State::kFewTimes : State::kCount;
}

Stats tally_and_report(const Job& job, State state, const Selection& selection, bool with_counts,
                       ByteSink& out) {
  Engine engine(job);
  report(engine, *tally_all_inputs(engine, {state}, prints_in_order(job)), selection, with_counts, out);
  return engine.finish();
}

}  // namespace

Stats count(const Job& job, ByteSink& out) {
  return tally_and_report(job, job.only_count ? State::kSeen : State::kCount, {}, true, out);
}

Stats distinct(const Job& job, uint64_t min_count, uint64_t max_count, ByteSink& out) {
  Selection selection{min_count, max_count};
  // Unless the records carry counts, no key has a count of 0.
  if (min_count <= 1 &&
      std::ranges::none_of(job.inputs, [](const Input& input) { return input.key.is_weighted(); })) {
    selection.min = max_count == kUnbounded ? 0 : 1;
  }
  return tally_and_report(job, state_for(selection), selection, false, out);
}

}  // namespace bitsift
