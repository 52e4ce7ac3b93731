#include "host/output/row_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "host/output/digits.hpp"
#include "host/output/escape.hpp"
#include "kernels/groups.hpp"
#include "kernels/separators.hpp"

namespace bitsift {
namespace {

constexpr size_t kMaxFrameBytes = 96;  // a row, less the bytes of a text key, and with room to overwrite
static_assert(kMaxEscapedBytes * kMaxRowKeyBytes + 2 * kMaxFrameBytes <= RowWriter::kMinBufferBytes);

char* write_tag(char tag, size_t size, char* out) {
  *out = tag;
  store(out + 1, static_cast<uint32_t>(size));
  return out + 1 + sizeof(uint32_t);
}

char* write_tagged_count(uint64_t count, char* out) {
  out = write_tag('c', sizeof count, out);
  store(out, count);
  return out + sizeof count;
}

std::optional<Tail> tail_if_any(std::string_view key) {
  return is_shortened(key) ? std::optional(tail_of(key)) : std::nullopt;
}

}  // namespace

RowWriter::RowWriter(RowFormat format, bool with_counts, const Tails& tails, std::span<char> buffer,
                     ByteSink& sink)
    : format_(format),
      with_counts_(with_counts),
      tails_(tails),
      buffer_(buffer),
      sink_(sink),
      at_(buffer.data()) {}

void RowWriter::flush() {
  if (at_ != buffer_.data()) sink_.write({buffer_.data(), std::exchange(at_, buffer_.data())});
}

inline void RowWriter::reserve(size_t bytes) {
  if (static_cast<size_t>(buffer_.data() + buffer_.size() - at_) < bytes) flush();
}

inline char* RowWriter::begin_row(uint64_t count, char* out) const {
  if (format_.style == Style::kTagged && with_counts_)
    return write_text("\t", write_tagged_count(count, out));
  if (format_.style != Style::kJson) return with_counts_ ? write_text("\t", write_unsigned(count, out)) : out;
  if (!format_.has_groups) *out++ = '{';
  return with_counts_ ? write_text(",", write_unsigned(count, write_text(R"("count":)", out))) : out;
}

// Each field has left a separator after it.
inline void RowWriter::end_row() {
  at_ =
      format_.style == Style::kJson ? write_text("}\n", at_ - 1) : write_text({&format_.row_end, 1}, at_ - 1);
}

void RowWriter::add(const Rows& rows) {
  if (format_.has_groups) {
    for (size_t i = 0; i < rows.size; ++i) add_grouped(rows.texts[i], rows.payload_of(i));
  } else if (rows.lane == Lane::kBytes) {
    for (size_t i = 0; i < rows.size; ++i) add_text(rows.texts[i], rows.payload_of(i));
  } else if (format_.style == Style::kTagged) {
    for (size_t i = 0; i < rows.size; ++i) {
      reserve(kMaxFrameBytes);
      at_ = begin_row(rows.payload_of(i), at_);
      write_field("key", Number{rows.lane, rows.integers[i]});
      end_row();
    }
  } else if (rows.lane == Lane::kIpv4) {
    add_numbers(rows, [](uint64_t key, char* out) { return write_ipv4(key, out); });
  } else if (is_negative(rows.lane)) {
    add_numbers(rows, [](uint64_t key, char* out) { return write_negative(key, out); });
  } else {
    add_numbers(rows, [](uint64_t key, char* out) { return write_unsigned(key, out); });
  }
}

template <typename WriteKey>
void RowWriter::add_numbers(const Rows& rows, WriteKey write_key) {
  constexpr size_t kRowsAtOnce = kMinBufferBytes / kMaxFrameBytes;
  const uint64_t* const keys = rows.integers;
  const bool json = format_.style == Style::kJson;
  const char row_end = format_.row_end;
  for (size_t first = 0; first < rows.size; first += kRowsAtOnce) {
    const size_t last = std::min(rows.size, first + kRowsAtOnce);
    reserve((last - first) * kMaxFrameBytes);
    char* out = at_;
    if (!json && !with_counts_) {
      for (size_t i = first; i < last; ++i) *(out = write_key(keys[i], out))++ = row_end;
    } else {
      for (size_t i = first; i < last; ++i) {
        out = begin_row(rows.payload_of(i), out);
        out = write_key(keys[i], json ? write_text(R"("key":")", out) : out);
        out = json ? write_text("\"}\n", out) : write_text({&row_end, 1}, out);
      }
    }
    at_ = out;
  }
}

inline void RowWriter::add_text(std::string_view key, uint64_t count) {
  reserve(2 * kMaxFrameBytes + key.size());
  at_ = begin_row(count, at_);
  if (format_.style != Style::kPlain || format_.escapes_keys || is_shortened(key)) {
    write_field("key", {head_of(key), tail_if_any(key), format_.escapes_keys});
    return end_row();
  }
  copy_padded(at_, key);
  at_ += key.size();
  *at_++ = format_.row_end;
}

void RowWriter::add_grouped(std::string_view key, uint64_t count) {
  const std::string_view group = group_of(key);
  reserve(kMaxFrameBytes);
  if (format_.style == Style::kJson) *at_++ = '{';
  if (const Number number = decode_number(group); number.lane != Lane::kBytes) {
    write_field("group", number);
  } else {
    write_field("group", {decode_group_text(group), {}, format_.escapes_groups});
  }
  at_ = begin_row(count, at_);
  if (const std::string_view rest = head_of(key).substr(group.size()); !rest.empty()) {
    const Number number = decode_number(rest);
    number.lane != Lane::kBytes
        ? write_field("key", number)
        : write_field("key", {rest.substr(1), tail_if_any(key), format_.escapes_keys});
  }
  end_row();
}

void RowWriter::add_records(std::span<const std::string_view> records, bool is_binary) {
  for (const std::string_view record : records) {
    reserve(kMaxFrameBytes + std::min(record.size(), kMaxRowKeyBytes));
    if (format_.style == Style::kPlain && record.size() <= kMaxRowKeyBytes) {
      at_ = write_text(record, at_);
      *at_ = format_.row_end;
      at_ += !is_binary;
      continue;
    }
    if (format_.style == Style::kJson) *at_++ = '{';
    write_field("record", Value{record});
    end_row();
  }
}

void RowWriter::add_placed(std::string_view key, bool is_escaped, std::string_view node) {
  const size_t size = key.size() + node.size();
  reserve(kMaxFrameBytes + std::min(size, kMaxRowKeyBytes));
  if (format_.style == Style::kPlain && !is_escaped && size <= kMaxRowKeyBytes) {
    at_ = write_text(node, write_text("\t", write_text(key, at_)));
    *at_++ = format_.row_end;
    return;
  }
  if (format_.style == Style::kJson) *at_++ = '{';
  write_field("key", {key, {}, is_escaped});
  write_field("node", Value{node});
  end_row();
}

void RowWriter::write_field(std::string_view name, const Number& number) {
  std::array<char, kMaxDigitsWritten> digits;
  const auto write = number.lane == Lane::kIpv4 ? write_ipv4
                     : is_negative(number.lane) ? write_negative
                                                : write_unsigned;
  write_field(name, Value{{digits.data(), write(number.value, digits.data())}});
}

// Leaves a separator, and room for a count and the end of the row.
void RowWriter::write_field(std::string_view name, const Value& value) {
  if (format_.style == Style::kJson) {
    bool lossy = false;
    reserve(kMaxFrameBytes);
    at_ = write_text(R"(":")", write_text(name, write_text("\"", at_)));
    write_in_pieces(value,
                    [&](std::string_view piece, char* out) { return escape_for_json(piece, out, lossy); });
    if (lossy) {
      at_ = write_text(R"(_hex":")", write_text(name, write_text(R"(",")", at_)));
      write_in_pieces(value, write_hex);
    }
    at_ = write_text("\",", at_);
    return;
  }
  if (format_.style == Style::kTagged) {
    reserve(kMaxFrameBytes);
    at_ = write_tag(name.front(), value.head.size() + value.tail.value_or(Tail{}).size, at_);
  }
  write_in_pieces(value, [&](std::string_view piece, char* out) {
    if (format_.style == Style::kTagged) return write_text(piece, out);
    if (format_.style == Style::kPlain)
      return value.is_escaped ? escape_separators(piece, out) : write_text(piece, out);
    std::array<char, 2 * kMaxRowKeyBytes> escaped;
    if (value.is_escaped) piece = {escaped.data(), escape_separators(piece, escaped.data())};
    return escape_for_terminal(piece, out);
  });
  *at_++ = '\t';
}

// Passes the whole value through `write_piece`, with no character divided.
template <typename Write>
void RowWriter::write_in_pieces(const Value& value, Write write_piece) {
  const auto emit = [&](std::string_view piece) {
    reserve(kMaxEscapedBytes * piece.size() + kMaxFrameBytes);
    at_ = write_piece(piece, at_);
  };
  std::string_view head = value.head;
  while (head.size() > kMaxRowKeyBytes) {
    const size_t whole = whole_characters(head.substr(0, kMaxRowKeyBytes));
    emit(head.substr(0, whole));
    head.remove_prefix(whole);
  }
  if (!value.tail) return emit(head);

  std::array<char, kMaxRowKeyBytes> piece;
  size_t filled = head.copy(piece.data(), piece.size());
  for (uint64_t from = 0, size = value.tail->size; from < size;) {
    const size_t more = std::min<uint64_t>(piece.size() - filled, size - from);
    tails_.read(*value.tail, from, {piece.data() + filled, more});
    from += more;
    filled += more;
    const size_t whole = from < size ? whole_characters({piece.data(), filled}) : filled;
    emit({piece.data(), whole});
    filled = std::copy(piece.data() + whole, piece.data() + filled, piece.data()) - piece.data();
  }
}

void write_row_count(uint64_t count, RowFormat format, ByteSink& sink) {
  if (std::array<char, kMaxFrameBytes> row; format.style == Style::kTagged) {
    return sink.write({row.data(), write_text("\n", write_tagged_count(count, row.data()))});
  }
  sink.write(format.style == Style::kJson ? fmt::format("{{\"count\":{}}}\n", count)
                                          : fmt::format("{}\n", count));
}

}  // namespace bitsift
