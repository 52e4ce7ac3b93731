#include "pipelines/engine/dealer.hpp"

#include <algorithm>
#include <utility>

#include "host/error.hpp"
#include "host/input/decoders.hpp"

namespace bitsift {

ChunkBuffer::ChunkBuffer(Engine& engine) : pages(engine.plan().chunk_bytes + 2 * kPadding) {
  if (pages.span().size() > kHugePageBytes) pages.prefer_huge_pages();
  pin = engine.backend().pin(pages.span());
}

Dealer::Dealer(Engine& engine, Ledger& ledger, LongRecordBuffer& long_record, Options options)
    : engine_(engine),
      ledger_(ledger),
      long_record_(long_record),
      options_(std::move(options)),
      share_(engine.cluster() != nullptr
                 ? std::optional(Share(engine, options_.first_input, options_.last_input))
                 : std::nullopt),
      side_decoders_(engine.plan().side_decoders),
      next_input_(options_.first_input) {
  if (share_ && options_.keeps_order) fail("this job runs in one process only");
  engine_.enter(Stage::kRead);
}

bool Dealer::has_next_file() {
  for (; next_input_ < options_.last_input; ++next_input_, next_file_ = 0) {
    for (; next_file_ < engine_.files(next_input_).paths.size(); ++next_file_) {
      if (!share_ || share_->part_of(next_input_, next_file_)) return true;
    }
  }
  return false;
}

bool Dealer::deal(Piece& piece, const std::function<void()>& before_lease) {
  piece.begins_file = !current_;
  if (is_stopped_ || (piece.begins_file && !has_next_file())) return false;
  if (piece.begins_file) {
    piece.share = share_ ? *share_->part_of(next_input_, next_file_) : kWholeFile;
    path_ = &engine_.files(next_input_).paths[next_file_++];
    input_ = &engine_.job().inputs[next_input_];
  }
  piece.path = path_;
  piece.input = input_;
  try {
    if (piece.begins_file) begin_file(piece);
    if (current_) deal_from_file(piece, before_lease);
  } catch (const std::runtime_error&) {
    piece.error = std::current_exception();
    current_.reset();
    next_input_ = options_.last_input;
  }
  piece.is_last = !share_ && !current_ && !has_next_file();
  return true;
}

std::shared_ptr<Source> Dealer::open(const Piece& piece, size_t decoder_bytes) const {
  return std::make_shared<Source>(
      *piece.path, SourceOptions{piece.input->key, piece.input->skips_lines ? engine_.job().skip_lines : 0,
                                 decoder_bytes, options_.keeps_order, options_.first_step,
                                 engine_.spill_area().directory(), piece.input->bytes});
}

void Dealer::begin_file(Piece& piece) {
  const Plan& plan = engine_.plan();
  const bool is_whole = piece.share.size() == kWholeFile.size();
  // The last file is shared out, as no other would keep the workers busy.
  if (is_whole && !piece.input->bytes && !options_.keeps_order && plan.side_decoders > 0 && has_next_file()) {
    const std::optional<size_t> needed = foresee_decoder_bytes(*piece.path);
    if (needed && *needed <= plan.side_decoder_bytes) return;
  }
  const std::shared_ptr<Source> source = open(piece, plan.decoder_bytes);
  current_.emplace(Current{source, source->reading()});
  if (!source->records()) {
    if (!is_whole) fail("{}: changed while it was being read", *piece.path);
    current_->cutter.emplace(source->take_stream(), source->reading()->recipe().framing, long_record_);
    return;
  }
  const auto [first, last] = *source->records();
  current_->left = {std::clamp(piece.share.begin, first, last), std::clamp(piece.share.end, first, last)};
  // Several ranges for each worker keep all busy to the end of even a small file. In order, a range leaves
  // room in its one chunk for the record that runs past its end.
  const uint64_t even_share = current_->left.size() / (4 * uint64_t{plan.workers});
  current_->range_bytes =
      options_.keeps_order
          ? plan.chunk_bytes / 32 * 31
          : std::min<uint64_t>(std::max<uint64_t>(even_share, plan.chunk_bytes), plan.range_bytes);
}

void Dealer::deal_from_file(Piece& piece, const std::function<void()>& before_lease) {
  piece.source = current_->source;
  piece.reading = current_->reading;
  if (!current_->cutter) {
    ByteRange& left = current_->left;
    piece.range = {left.begin, std::min(left.end, left.begin + current_->range_bytes)};
    left.begin = piece.range->end;
    if (left.size() == 0) current_.reset();
    return;
  }
  if (!piece.buffer) piece.buffer.emplace(engine_);
  piece.cut = current_->cutter->next(piece.buffer->pages.padded_span(), before_lease).value_or(Cut{});
  current_->reading = piece.reading->for_each_section(piece.cut.bytes, [](const auto&... /*section*/) {});
  if (current_->cutter->ended()) current_.reset();
}

void Dealer::read(Piece& piece, const ChunkBuffer& buffer, const Visit& visitor,
                  const std::function<void()>& before_lease) {
  // What the visitor throws, such as a full disk, is no fault of the input, and cannot wait.
  bool is_visiting = false;
  const Visit visit = [&](const Section& section) {
    is_visiting = true;
    ScanReport report = visitor(section);
    is_visiting = false;
    return report;
  };
  try {
    if (const Cut cut = std::exchange(piece.cut, {}); !cut.bytes.empty()) {
      if (!piece.error) visit_cut(piece, cut, piece.source->start(), visit);
    } else if (piece.range) {
      const ByteRange records = piece.source->records_starting_in(*piece.range);
      Cutter cutter(piece.source->open_range(records), piece.reading->recipe().framing, long_record_);
      while (const std::optional<Cut> next = cutter.next(buffer.pages.padded_span(), before_lease)) {
        visit_cut(piece, *next, records.begin, visit);
      }
    } else if (!piece.source && !piece.error) {
      read_whole_file(piece, buffer, visit);
    }
  } catch (const RecordError&) {
    piece.error = std::current_exception();
  } catch (const std::runtime_error&) {
    if (!is_visiting) return void(piece.error = std::current_exception());
    stop();
    throw;
  }
}

void Dealer::read_whole_file(Piece& piece, const ChunkBuffer& buffer, const Visit& visit) {
  side_decoders_.acquire();
  const std::shared_ptr<void> permit(nullptr, [this](void* /*none*/) { side_decoders_.release(); });
  piece.source = open(piece, engine_.plan().side_decoder_bytes);
  piece.reading = piece.source->reading();
  const std::optional<ByteRange>& plain = piece.source->records();  // raw integers may only look compressed
  Cutter cutter(plain ? piece.source->open_range(*plain) : piece.source->take_stream(),
                piece.reading->recipe().framing, long_record_);
  while (!is_stopped_ && !ledger_.would_fail(piece.report)) {
    const std::optional<Cut> cut = cutter.next(buffer.pages.padded_span());
    if (!cut) break;
    visit_cut(piece, *cut, piece.source->start(), visit);
  }
}

void Dealer::visit_cut(Piece& piece, const Cut& cut, uint64_t stream_start, const Visit& visit) {
  piece.reading =
      piece.reading->for_each_section(cut.bytes, [&](std::string_view bytes, const Reading& reading) {
        const uint64_t offset = stream_start + cut.offset + (bytes.data() - cut.bytes.data());
        piece.report.append(visit(
            {bytes, reading, piece.source->can_be_read_again() ? std::optional(offset) : std::nullopt}));
      });
  engine_.progress().bytes_read += cut.bytes.size();
}

std::function<void()> Dealer::conclude(Piece& piece) {
  const std::shared_ptr<Source> source = std::move(piece.source);
  piece.range.reset();
  piece.reading.reset();
  std::optional<Ledger::FileStart> start;
  if (piece.begins_file && source) {
    start = Ledger::FileStart(*source);
    start->is_sequel = piece.share.begin != kWholeFile.begin;
    start->is_unfinished = piece.share.end != kWholeFile.end;
  }
  return [this, start, is_last = piece.is_last, report = std::exchange(piece.report, {}),
          error = std::exchange(piece.error, {})] {
    try {
      if (start) ledger_.begin_file(*start);
      ledger_.add(report);
      if (error) std::rethrow_exception(error);
      if (is_last) ledger_.end_group();
    } catch (const RecordError& fault) {
      stop();
      ledger_.fail_here(fault.what());
    } catch (const DecoderMemoryError& shortage) {
      stop();
      fail("{}; give --memory {}M or more, or decompress it first", shortage.what(),
           memory_for_decoder(shortage.needed_bytes) / kMiB + 1);
    } catch (...) {
      stop();
      throw;
    }
  };
}

}  // namespace bitsift
