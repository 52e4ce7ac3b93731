#pragma once

// The second shape of job: records keep their order. Workers parse pieces of the input side by side, and
// take turns, in input order, at whatever must happen in that order.

#include <functional>

#include "host/output/turnstile.hpp"
#include "kernels/cpu/parser.hpp"
#include "pipelines/engine/dealer.hpp"

namespace bitsift {

// A worker's place in the stream.
class Station final : public ByteSink {
 public:
  Station(Engine& engine, Worker& own);

  // Returns when all earlier pieces are done. The turn lasts until the end of this one.
  void wait_for_turn() { turn_->begin(); }
  // The output; it waits for the turn. `out` is the same, buffered.
  void write(std::string_view bytes) override { turn_->write(bytes); }

  Worker& worker;
  const Pages memory;  // half of it is the handler's to use
  RowWriter out;

  // Of what is being read.
  uint64_t piece_number = 0;
  const std::string* path = nullptr;
  const Section* section = nullptr;

 private:
  friend class RecordStream;
  std::optional<Turnstile::Turn> turn_;
};

// What one worker does with the records. Their bytes last until `end_section`; keys and groups only until
// `add_records` returns.
class RecordHandler : public cpu::RecordSink {
 public:
  // The records that follow have this header, and those so far had none or another. It is the station's turn.
  virtual void add_header(std::string_view header) = 0;
  virtual void end_section() {}
};

class RecordStream {
 public:
  struct Options {
    std::function<std::unique_ptr<RecordHandler>(Station&)> make_handler;
    bool shortens_keys = false;  // as tables and stores need; else long keys come whole
    bool joins_groups = false;   // then each key begins with its group
    bool prints_records = true;  // then files whose records cannot stand together are refused
  };

  RecordStream(Engine& engine, Ledger& ledger, ByteSink& out)
      : engine_(engine), ledger_(ledger), turnstile_(out) {}

  // Inputs `first` to `last`, exclusive.
  void run(size_t first, size_t last, const Options& options);

 private:
  void work(Dealer& dealer, Worker& worker, const Options& options);
  void take_header(Station& station, const Format& format, RecordHandler& handler, const Options& options);

  Engine& engine_;
  Ledger& ledger_;
  Turnstile turnstile_;
  std::mutex dealing_;
  std::atomic<unsigned> kinds_of_files_ = 0;  // a bit for tables, and one for the others
  // The last, and its file.
  std::string header_;
  std::vector<std::string> columns_;
  std::optional<char> separator_;
  const std::string* header_path_ = nullptr;
};

// For a job that runs on the cores whatever the backend. It fails as other jobs do if a GPU is asked for and
// there is none.
Job on_cpu(Job job);

}  // namespace bitsift
