#include "pipelines/engine/record_stream.hpp"

#include <algorithm>
#include <utility>

#include "host/error.hpp"
#include "pipelines/backends.hpp"

namespace bitsift {

// It takes the place of a scanner.
Station::Station(Engine& engine, Worker& own)
    : worker(own),
      memory(engine.plan().scanner_bytes),
      out(engine.job().format, false, engine.tails(), memory.span().last(memory.span().size() / 2), *this) {}

// Each worker deals its own next piece, so one that waits for an idle pipe holds up no piece already dealt.
void RecordStream::run(size_t first, size_t last, const Options& options) {
  LongRecordBuffer long_record(engine_.plan().chunk_bytes);
  Dealer dealer(engine_, ledger_, long_record, {first, last, true});
  engine_.for_each(engine_.plan().workers, [&](Worker& worker, size_t /*index*/) {
    try {
      work(dealer, worker, options);
    } catch (...) {
      dealer.stop();
      throw;
    }
  });
}

void RecordStream::work(Dealer& dealer, Worker& worker, const Options& options) {
  Piece piece;
  const ChunkBuffer& buffer = piece.buffer.emplace(engine_);
  Station station(engine_, worker);
  cpu::Parser parser({.tails = options.shortens_keys ? &engine_.tails() : nullptr});
  const std::unique_ptr<RecordHandler> handler = options.make_handler(station);
  // A piece that held the one long buffer while it waited could keep an earlier piece from it.
  const std::function<void()> before_lease = [&] { station.wait_for_turn(); };
  for (;;) {
    try {
      std::unique_lock lock(dealing_);
      station.piece_number = turnstile_.reserve(1);
      station.turn_.emplace(turnstile_, station.piece_number);
      const bool has_piece = dealer.deal(piece, before_lease);
      lock.unlock();
      if (!has_piece) return station.turn_->finish();

      station.path = piece.path;
      bool is_new_format = piece.begins_file;
      const auto parse = [&](const Section& section) {
        station.section = &section;
        const Format& format = section.reading.format();
        if (options.prints_records &&
            piece.input->key.framing.binary != section.reading.recipe().framing.binary) {
          fail("{}: a saved bitmap has no binary records to print; leave out --binary", *piece.path);
        }
        is_new_format |=
            !format.directive.empty() && section.bytes.find(format.directive) != std::string_view::npos;
        if (std::exchange(is_new_format, false)) take_header(station, format, *handler, options);
        ScanReport report =
            parser.parse_records({section.bytes}, section.reading.recipe(), options.joins_groups, *handler);
        handler->end_section();
        return report;
      };
      if (piece.begins_file && !piece.error && piece.cut.bytes.empty() && !piece.range) {
        parse({{}, *piece.reading});  // a header may have no rows
      }
      dealer.read(piece, buffer, parse, before_lease);
      station.wait_for_turn();
      dealer.conclude(piece)();
      station.out.flush();
      station.turn_->finish();
    } catch (...) {
      station.turn_.reset();
      throw;
    }
  }
}

void RecordStream::take_header(Station& station, const Format& format, RecordHandler& handler,
                               const Options& options) {
  if (options.prints_records && format.why_no_fields.empty()) {
    const unsigned kind = format.cell_separator ? 1 : 2;
    if ((kinds_of_files_.fetch_or(kind) | kind) == 3) {
      fail(
          "{}: the records of tables and other files cannot be printed together; take them one kind at a "
          "time",
          *station.path);
    }
  }
  if (format.header.empty()) return;
  station.wait_for_turn();
  if (format.header == header_) return;
  if (format.directive.empty() && header_path_ != nullptr) {
    const bool is_alike =
        format.cell_separator == separator_ && std::ranges::equal(format.names, columns_, same_name);
    if (is_alike || !options.prints_records) return;
    fail(
        "{}:1: its columns or their separator differ from those of {}, so their rows cannot make one table; "
        "take the files one at a time",
        *station.path, *header_path_);
  }
  header_ = format.header;
  columns_ = format.names;
  separator_ = format.cell_separator;
  header_path_ = station.path;
  handler.add_header(header_);
}

Job on_cpu(Job job) {
  if (job.resources.backend == BackendChoice::kGpu) open_device(BackendChoice::kGpu, 0);
  job.resources.backend = BackendChoice::kCpu;
  return job;
}

}  // namespace bitsift
