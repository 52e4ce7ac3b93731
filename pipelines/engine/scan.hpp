#pragma once

#include <deque>
#include <functional>

#include "pipelines/engine/dealer.hpp"

namespace bitsift {

// Takes rows on the thread of the worker that made them.
using WorkerSink = std::function<void(Worker&, const Rows&)>;

// The reading stage: files to chunks to rows, in no order. Its buffers are freed with it, for the later
// stages to use.
class Scan {
 public:
  Scan(Engine& engine, Ledger& ledger, Intake& intake);

  // Reads inputs `first` to `last`, exclusive, as one. Some rows may be held back until `flush`. Each batch
  // goes through `first_step`, if there is one, before its recipe. Among ranks, each reads a share, and its
  // sink gets the keys that it owns.
  void read(size_t first, size_t last, uint64_t payload, const WorkerSink& sink,
            cpu::StepPtr first_step = {});
  void flush(const WorkerSink& sink);

 private:
  // A worker's own.
  struct Desk {
    explicit Desk(Engine& engine) : chunk(engine), scanner_memory(engine.plan().scanner_bytes) {}
    ChunkBuffer chunk;
    Pages scanner_memory;
    std::unique_ptr<Scanner> scanner;
  };

  void give_up_all(const WorkerSink& sink);
  Desk& desk_of(Worker& worker);

  Engine& engine_;
  Ledger& ledger_;
  Intake& intake_;
  LongRecordBuffer long_record_;
  std::deque<Piece> pieces_;
  std::vector<std::unique_ptr<Desk>> desks_;
};

}  // namespace bitsift
