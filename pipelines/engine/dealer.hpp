#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <optional>
#include <semaphore>

#include "host/input/cutter.hpp"
#include "host/input/source.hpp"
#include "pipelines/cluster/share.hpp"
#include "pipelines/engine/engine.hpp"
#include "pipelines/engine/ledger.hpp"

namespace bitsift {

// Memory for one chunk.
struct ChunkBuffer {
  explicit ChunkBuffer(Engine& engine);
  Pages pages;
  std::shared_ptr<void> pin;
};

// One task of reading. A worker reads a range of a plain file, or a whole compressed file, by itself;
// anything else comes as a chunk that is already cut.
struct Piece {
  const std::string* path = nullptr;
  const Input* input = nullptr;
  std::shared_ptr<Source> source;  // null for a whole file, until it is read
  std::shared_ptr<const Reading> reading;
  ByteRange share = kWholeFile;  // of the file, that this rank reads
  std::optional<ByteRange> range;
  Cut cut;
  bool begins_file = false;
  bool is_last = false;

  ScanReport report;
  std::exception_ptr error;  // of the input, which ends the piece
  std::optional<ChunkBuffer> buffer;
};

// Whole records that are all read in one way.
struct Section {
  std::string_view bytes;
  const Reading& reading;
  std::optional<uint64_t> file_offset;  // where the same bytes can be read again
};

// Deals out the files of some inputs as pieces, in order. Errors of the input wait in their pieces, so that
// the first in input order is the one reported.
class Dealer {
 public:
  struct Options {
    size_t first_input = 0;
    size_t last_input = 0;  // exclusive
    // Then pieces are about one chunk each, and a slow pipe is not waited for.
    bool keeps_order = false;
    cpu::StepPtr first_step;  // before those of each recipe
  };
  using Visit = std::function<ScanReport(const Section&)>;

  Dealer(Engine& engine, Ledger& ledger, LongRecordBuffer& long_record, Options options);

  // For one thread at a time. Returns false at the end. `before_lease` is as for Cutter.
  bool deal(Piece& piece, const std::function<void()>& before_lease = {});
  // Visits the records of a piece, through `buffer` where it has none of its own. Thread-safe.
  void read(Piece& piece, const ChunkBuffer& buffer, const Visit& visitor,
            const std::function<void()>& before_lease = {});
  // Empties the piece. The results must be called in the order of dealing, and throw the pieces' errors.
  std::function<void()> conclude(Piece& piece);
  // Makes the pieces that are being read end soon, and deals no more.
  void stop() { is_stopped_ = true; }

 private:
  // The file being dealt out.
  struct Current {
    std::shared_ptr<Source> source;
    std::shared_ptr<const Reading> reading;
    ByteRange left;
    uint64_t range_bytes = 0;
    std::optional<Cutter> cutter;
  };

  bool has_next_file();
  std::shared_ptr<Source> open(const Piece& piece, size_t decoder_bytes) const;
  void begin_file(Piece& piece);
  void deal_from_file(Piece& piece, const std::function<void()>& before_lease);
  void read_whole_file(Piece& piece, const ChunkBuffer& buffer, const Visit& visit);
  void visit_cut(Piece& piece, const Cut& cut, uint64_t stream_start, const Visit& visit);

  Engine& engine_;
  Ledger& ledger_;
  LongRecordBuffer& long_record_;
  const Options options_;
  const std::optional<Share> share_;
  std::counting_semaphore<> side_decoders_;
  std::atomic<bool> is_stopped_ = false;

  size_t next_input_;
  size_t next_file_ = 0;
  const std::string* path_ = nullptr;
  const Input* input_ = nullptr;
  std::optional<Current> current_;
};

}  // namespace bitsift
