#pragma once

// The steps that jobs are made of.

#include <memory>

#include "pipelines/engine/printer.hpp"
#include "pipelines/engine/scan.hpp"
#include "pipelines/engine/tally.hpp"

namespace bitsift {

// Fills and closes a tally. `read` passes inputs through the scan to the sink.
std::unique_ptr<Tally> make_tally(Engine& engine, Ledger& ledger, const Aggregate& aggregate, bool will_sort,
                                  const std::function<void(Scan&, const WorkerSink&)>& read);
// The same for all of the job's inputs, taken as one.
std::unique_ptr<Tally> tally_all_inputs(Engine& engine, const Aggregate& aggregate, bool will_sort);

inline bool prints_in_order(const Job& job) {
  return !job.unordered && (!job.only_count || (!job.inputs.empty() && !job.inputs.back().key.by.empty()));
}

uint64_t count_keys(Engine& engine, Totals& totals, const Selection& selection);

// Counts each of up to a batch of encoded groups once more.
void add_groups(std::span<const std::string_view> groups, RowSink& counts);
// Closes the tally, and prints each group with its count, or with `most` if that is less.
void print_group_counts(Engine& engine, Tally& counts, ByteSink& out, uint64_t most = kUnbounded);
// Prints the number of keys selected, in each group if there are groups, or `most` if that is less.
void report_count(Engine& engine, Totals& totals, const Selection& selection, ByteSink& out,
                  uint64_t most = kUnbounded);

// Must have `produce` called for each part, as Printer::print does.
using Deliver = std::function<void(size_t parts, const Printer::Produce& produce)>;
// Offers the selected keys lane by lane, in parts. If the query is sorted, so are the parts.
void deliver_keys(Engine& engine, Totals& totals, const Query& query, const Deliver& deliver);

// Prints the selected keys, or their number, as the job asks.
void report(Engine& engine, Totals& totals, const Selection& selection, bool with_counts, ByteSink& out);

}  // namespace bitsift
