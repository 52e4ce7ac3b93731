#include "pipelines/engine/printer.hpp"

#include "host/output/turnstile.hpp"
#include "pipelines/cluster/cluster.hpp"

namespace bitsift {

void Printer::print(size_t parts, bool ordered, const Produce& produce) {
  const auto print_to = [&](ByteSink& out) { print_own(parts, ordered, produce, out); };
  engine_.cluster() != nullptr ? engine_.cluster()->print_in_turns(out_, print_to) : print_to(out_);
}

void Printer::print_own(size_t parts, bool ordered, const Produce& produce, ByteSink& out) {
  Turnstile turnstile(out);
  const uint64_t first_ticket = turnstile.reserve(ordered ? parts : 0);
  engine_.for_each(parts, [&](Worker& worker, size_t part) {
    Turnstile::Turn turn(turnstile, ordered ? std::optional(first_ticket + part) : std::nullopt);
    RowWriter writer(engine_.row_format(), with_counts_, engine_.tails(), worker.output_memory.span(), turn);
    const auto end_turn = [&] {
      writer.flush();
      turn.finish();
    };
    SinkOf sink([&](Rows rows) {
      uint64_t counts[kBatchRows];
      if (most_count_ != kUnbounded) {
        for (size_t row = 0; row < rows.size; ++row)
          counts[row] = std::min(rows.payload_of(row), most_count_);
        rows.payloads = counts;
      }
      writer.add(rows);
      if (!ordered && turn.has_begun()) end_turn();  // here, between rows, others may go on
    });
    produce(worker, part, sink);
    end_turn();
    ++engine_.progress().partitions_done;
  });
}

}  // namespace bitsift
