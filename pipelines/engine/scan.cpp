#include "pipelines/engine/scan.hpp"

#include "pipelines/cluster/exchange.hpp"
#include "pipelines/engine/ordered_flow.hpp"

namespace bitsift {

Scan::Scan(Engine& engine, Ledger& ledger, Intake& intake)
    : engine_(engine),
      ledger_(ledger),
      intake_(intake),
      long_record_(engine.plan().chunk_bytes),
      pieces_(engine.plan().stream_buffers()),
      desks_(engine.plan().workers) {}

void Scan::read(size_t first, size_t last, uint64_t payload, const WorkerSink& sink,
                cpu::StepPtr first_step) {
  Dealer dealer(engine_, ledger_, long_record_, {first, last, false, std::move(first_step)});
  Exchange exchange(engine_, sink);
  const auto scan = [&](Piece& piece) {
    Worker& worker = engine_.current_worker();
    Desk& desk = desk_of(worker);
    SinkOf to_sink([&](const Rows& rows) { exchange.add(worker, rows); });
    dealer.read(piece, desk.chunk, [&](const Section& section) {
      exchange.keep_pace(worker);
      return desk.scanner->scan({section.bytes, payload}, section.reading.recipe(), to_sink);
    });
  };
  const auto fill = [&](size_t slot) {
    if (!dealer.deal(pieces_[slot])) return false;
    // A long record is scanned at once. Left in the queue, it could block the thread that should scan it.
    if (pieces_[slot].cut.lease) scan(pieces_[slot]);
    return true;
  };
  const auto work = [&](size_t slot) {
    scan(pieces_[slot]);
    return dealer.conclude(pieces_[slot]);
  };
  engine_.with_threads([&] { OrderedFlow{pieces_.size(), fill, work}.run(); });
  if (engine_.cluster() == nullptr) return;
  give_up_all([&](Worker& worker, const Rows& rows) { exchange.add(worker, rows); });
  exchange.finish();
  ledger_.end_group_of_ranks();
}

// What the scanners and the backend hold may belong to other ranks.
void Scan::give_up_all(const WorkerSink& sink) {
  flush(sink);
  for (const Lane lane : kLanes) {
    engine_.for_each(intake_.partitions(lane), [&](Worker& worker, size_t partition) {
      SinkOf to_sink([&](const Rows& rows) { sink(worker, rows); });
      intake_.hand_over(lane, partition, to_sink);
    });
  }
  intake_.clear();
}

void Scan::flush(const WorkerSink& sink) {
  std::vector<Scanner*> scanners;
  for (const auto& desk : desks_) {
    if (desk) scanners.push_back(desk->scanner.get());
  }
  engine_.for_each(scanners.size(), [&](Worker& worker, size_t index) {
    SinkOf to_sink([&](const Rows& rows) { sink(worker, rows); });
    scanners[index]->flush(to_sink);
  });
}

Scan::Desk& Scan::desk_of(Worker& worker) {
  std::unique_ptr<Desk>& desk = desks_[worker.index];
  if (!desk) {
    desk = std::make_unique<Desk>(engine_);
    desk->scanner = intake_.make_scanner(worker.hasher.next(), desk->scanner_memory.span());
  }
  return *desk;
}

}  // namespace bitsift
