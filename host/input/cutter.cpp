#include "host/input/cutter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "host/memory/plan.hpp"
#include "host/size.hpp"
#include "kernels/cpu/csv.hpp"

namespace bitsift {

LongRecordBuffer::LongRecordBuffer(size_t chunk_bytes)
    : bytes_(kMaxRecordBytes + chunk_bytes + 4 * kPadding) {}

Cutter::Cutter(std::unique_ptr<ByteStream> stream, const Framing& framing, LongRecordBuffer& long_record)
    : stream_(std::move(stream)), framing_(framing), long_record_(long_record) {}

std::optional<Cut> Cutter::next(std::span<char> buffer, const std::function<void()>& before_lease) {
  if (ended_) return std::nullopt;
  size_t filled = carried_.copy(buffer.data(), buffer.size());
  for (Deadline deadline = soon(); filled < buffer.size();) {
    if (filled > 0 && stream_->is_idle_until(deadline)) {
      if (const size_t whole = whole_records({buffer.data(), filled}))
        return cut(buffer.data(), whole, filled);
      deadline = soon();
    }
    const size_t got = stream_->read(buffer.subspan(filled));
    ended_ = got == 0;
    if (ended_) return filled > 0 ? std::optional(cut_at_end(buffer.data(), filled)) : std::nullopt;
    filled += got;
  }
  if (const size_t whole = whole_records({buffer.data(), filled})) return cut(buffer.data(), whole, filled);
  if (before_lease) before_lease();
  return cut_long_record({buffer.data(), filled});
}

// The length of the part that ends with a record's end.
size_t Cutter::whole_records(std::string_view bytes) const {
  if (const unsigned width = framing_.width()) return bytes.size() - bytes.size() % width;
  if (framing_.cell_separator && bytes.find('"') != std::string_view::npos) {
    return cpu::whole_rows(bytes, *framing_.cell_separator);
  }
  return bytes.rend() -
         std::find_if(bytes.rbegin(), bytes.rend(), [&](char c) { return framing_.ends_record(c); });
}

size_t Cutter::first_record_size(std::string_view bytes) const {
  cpu::RecordCursor cursor{bytes};
  cpu::Spans records;
  cpu::Column<uint32_t> cells;
  while (records.size == 0 && !cursor.done()) {
    framing_.cell_separator ? find_rows(cursor, *framing_.cell_separator, records, cells.data())
                            : find_records(cursor, framing_, records);
  }
  return records.size > 0 ? records.sizes[0] : 0;
}

Cut Cutter::cut(char* start, size_t whole, size_t filled) {
  carried_.assign(start + whole, filled - whole);
  return {{start, whole}, std::exchange(offset_, offset_ + whole)};
}

Cut Cutter::cut_at_end(char* start, size_t filled) {
  ended_ = true;
  if (const unsigned width = framing_.width()) {
    if (filled % width != 0) {
      throw RecordError(
          fmt::format("truncated: the size is not a multiple of {} bytes; check --binary", width));
    }
  } else if (!framing_.ends_record(start[filled - 1])) {
    start[filled++] = framing_.line_end;
  }
  return {{start, filled}, offset_};
}

Cut Cutter::cut_long_record(std::string_view start) {
  std::unique_lock lease(long_record_.mutex_);
  char* const bytes = long_record_.bytes_.padded_span().data();
  const size_t step = start.size();
  Cut result;
  for (size_t searched = start.copy(bytes, step); searched <= kMaxRecordBytes + 1 && result.bytes.empty();
       searched += step) {
    const size_t got = stream_->read_fully({bytes + searched, step});
    const size_t from = framing_.cell_separator ? 0 : searched;  // quotes are followed from the start
    if (got < step) {
      result = cut_at_end(bytes, searched + got);
    } else if (const size_t whole = from + whole_records({bytes + from, searched + step - from});
               whole > searched) {
      result = cut(bytes, whole, searched + step);
    }
  }
  result.lease = std::move(lease);
  if (!result.bytes.empty() && first_record_size(result.bytes) <= kMaxRecordBytes) return result;
  ended_ = true;
  throw RecordError(fmt::format("a record is longer than {}; {}", format_size(kMaxRecordBytes),
                                framing_.cell_separator
                                    ? "look for a quote that is not closed"
                                    : "if a newline is not what ends one, give --split or -z"));
}

}  // namespace bitsift
