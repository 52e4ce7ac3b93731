#include "kernels/cpu/csv.hpp"

#include "kernels/parse.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/csv.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/masks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bitsift::cpu::HWY_NAMESPACE {
namespace {

// Follows the quotes from the start of a row, on the guess that each opens or closes a cell as it should.
class Quotes {
 public:
  // Takes the next 64 bytes, of which `breaks` are separators and line ends. Returns those inside quotes.
  HWY_INLINE uint64_t next(const char* at, uint64_t breaks) {
    const uint64_t quotes = find_bytes(at, '"');
    const uint64_t bounds = breaks | quotes;
    uint64_t inside = quotes;
    for (int shift = 1; shift < 64; shift *= 2) inside ^= inside << shift;
    inside ^= inside_;
    const uint64_t closers = quotes & ~inside;
    odd = (quotes & inside & ~(bounds << 1 | after_bound_)) | ((closers << 1 | after_closer_) & ~bounds);
    inside_ = 0 - (inside >> 63);
    after_bound_ = bounds >> 63;
    after_closer_ = closers >> 63;
    return inside;
  }

  uint64_t odd = 0;  // the bytes at which the guess failed

 private:
  uint64_t inside_ = 0;
  uint64_t after_bound_ = 1;
  uint64_t after_closer_ = 0;
};

// Null if the row has no end yet.
const char* end_of_row(const char* at, const char* end, char separator, bool is_all) {
  for (;; ++at) {
    const Cell cell(at, end, separator);
    at = cell.end;
    if (at == end || (cell.is_unclosed && !is_all)) return nullptr;
    if (*at == '\n') return at;
  }
}

size_t find_row_ends(std::string_view text, size_t from, size_t stop, char separator, bool is_all,
                     size_t most, uint32_t* ends) {
  size_t found = 0;
  const auto row_start = [&]() HWY_ATTR { return found > 0 ? ends[found - 1] + 1 : from; };
  Quotes quotes;
  for (size_t at = from; row_start() < text.size() && found + 65 <= most && (found == 0 || at < stop);) {
    if (at < text.size()) {
      const char* const block = text.data() + at;
      const uint64_t line_ends = find_bytes(block, '\n');
      const uint64_t crlf = find_bytes(block, '\r') &
                            (line_ends >> 1 | uint64_t{at + 64 < text.size() && block[64] == '\n'} << 63);
      const uint64_t inside = quotes.next(block, line_ends | crlf | find_bytes(block, separator));
      const uint64_t stops = quotes.odd | bits_from(text.size() - at);
      uint64_t row_ends = line_ends & ~inside & (stops - 1) & ~stops;
      const size_t count = found + hwy::PopCount(row_ends);
      for (size_t i = found; i < count || i == found; ++i, row_ends &= row_ends - 1) {
        ends[i] = static_cast<uint32_t>(at + lowest(row_ends));
      }
      found = count;
      at += 64;
      if (stops == 0) continue;
    }
    const char* const end = end_of_row(text.data() + row_start(), text.end(), separator, is_all);
    if (end == nullptr) break;
    ends[found++] = static_cast<uint32_t>(end - text.data());
    at = row_start();
    quotes = {};
  }
  return found;
}

// The separators of one row that are outside quotes, and its end as one more.
class RowWalk {
 public:
  HWY_INLINE RowWalk(std::string_view row, char separator) : row_(row), separator_(separator) {}

  HWY_INLINE uint64_t block(size_t at) {
    const uint64_t past = bits_from(row_.size() - at);
    const uint64_t end = past & ~(past << 1);
    const uint64_t breaks = (find_bytes(row_.data() + at, separator_) & ~past) | end;
    const uint64_t inside = quotes_.next(row_.data() + at, breaks);
    is_odd |= ((quotes_.odd & ~past) | (inside & end)) != 0;
    return breaks & ~inside;
  }

  bool is_odd = false;

 private:
  std::string_view row_;
  char separator_;
  Quotes quotes_;
};

size_t find_unusual_rows(const Spans& rows, size_t columns, char separator, uint16_t* unusual) {
  size_t count = 0;
  for (size_t i = 0; i < rows.size; ++i) {
    const std::string_view row = rows[i];
    RowWalk walk(row, separator);
    size_t cells = 0;
    for (size_t at = 0; at <= row.size(); at += 64) cells += hwy::PopCount(walk.block(at));
    unusual[count] = static_cast<uint16_t>(i);
    count += walk.is_odd | (cells > columns) | (row.size() < cells);
  }
  return count;
}

// The cell as it is written, with its quotes. It has no data if the row is short, or if the walk is odd.
HWY_INLINE std::string_view find_cell(std::string_view row, size_t column, RowWalk& walk) {
  size_t start = 0;
  for (size_t at = 0, passed = 0; at <= row.size(); at += 64) {
    const uint64_t breaks = walk.block(at);
    const size_t next = passed + hwy::PopCount(breaks);
    if (passed < column && column <= next) start = at + nth_lowest(breaks, column - 1 - passed) + 1;
    if (column < next) return {row.data() + start, at + nth_lowest(breaks, column - passed) - start};
    passed = next;
  }
  return {};
}

// Marks the values that have doubled quotes, and returns whether there are any.
bool find_cells(const Spans& rows, size_t column, char separator, bool trims, Spans& values, bool* doubled) {
  values.text = rows.text;
  values.size = rows.size;
  bool any = false;
  for (size_t i = 0; i < rows.size; ++i) {
    const std::string_view row = rows[i];
    RowWalk walk(row, separator);
    std::string_view text = find_cell(row, column, walk);
    bool is_quoted = !text.empty() && text.front() == '"';
    if (walk.is_odd) [[unlikely]] {
      Cell cell(row.begin(), row.end(), separator);
      size_t passed = 0;
      for (; passed < column && cell.end != row.end(); ++passed) cell = {cell.end + 1, row.end(), separator};
      text = passed == column ? cell.text : std::string_view();
      is_quoted = passed == column && cell.is_quoted;
    } else {
      text = {text.data() + is_quoted, text.size() - 2 * size_t{is_quoted}};
    }
    if (trims && !is_quoted) text = trim_blanks(text);
    values.set(i, text);
    any |= doubled[i] = is_quoted && find_first(text.begin(), text.end(), '"') != text.end();
  }
  return any;
}

}  // namespace
}  // namespace bitsift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bitsift::cpu {
namespace {

char* undouble(std::string_view text, char* out) {
  for (size_t at = 0; at < text.size(); at += text[at] == '"' ? 2 : 1) *out++ = text[at];
  return out;
}

}  // namespace

HWY_EXPORT(find_row_ends);
HWY_EXPORT(find_unusual_rows);
HWY_EXPORT(find_cells);

Cell::Cell(const char* at, const char* text_end, char separator) {
  const auto ends_cell = [&](char c) { return c == separator || c == '\n'; };
  const auto is_padding = [&](char c) { return (is_blank(c) || c == '\r') && c != separator; };
  const char* const open = std::find_if_not(at, text_end, is_padding);
  if (open != text_end && *open == '"') {
    const char* close = std::find(open + 1, text_end, '"');
    while (text_end - close > 1 && close[1] == '"') close = std::find(close + 2, text_end, '"');
    is_unclosed = close == text_end;
    text = {open + 1, close};
    end = is_unclosed ? close : std::find_if_not(close + 1, text_end, is_padding);
    is_quoted = !is_unclosed && (end == text_end || ends_cell(*end));
    if (is_quoted) return;
    // Many programs write TSV with no quoting at all, so there "Yes" she said is a cell like any other.
    is_broken = separator != '\t' || is_unclosed || std::ranges::any_of(text, ends_cell);
  }
  end = std::find_if(at, text_end, ends_cell);
  text = {at, end};
}

std::string Cell::decoded() const {
  std::string value(text);
  if (is_quoted) value.resize(undouble(text, value.data()) - value.data());
  return value;
}

size_t find_row_ends(std::string_view text, size_t from, size_t stop, char separator, bool is_all,
                     size_t most, uint32_t* ends) {
  return HWY_DYNAMIC_DISPATCH(find_row_ends)(text, from, stop, separator, is_all, most, ends);
}

size_t whole_rows(std::string_view text, char separator) {
  Column<uint32_t> ends;
  size_t whole = 0;
  while (const size_t found =
             find_row_ends(text, whole, text.size(), separator, false, kBatchRows, ends.data())) {
    whole = ends[found - 1] + 1;
  }
  return whole;
}

size_t find_unusual_rows(const Spans& rows, size_t columns, char separator, uint16_t* unusual) {
  return HWY_DYNAMIC_DISPATCH(find_unusual_rows)(rows, columns, separator, unusual);
}

FieldPtr table_column(size_t column, char separator, bool trims) {
  return make_field([=](const Spans& rows, Spans& values, Room& room) {
    Column<bool> doubled;
    if (!HWY_DYNAMIC_DISPATCH(find_cells)(rows, column, separator, trims, values, doubled.data())) return;
    rewrite(values, values.bytes(), room, [&](size_t row, char* out) {
      return doubled[row] ? undouble(values[row], out) : copy_value(values, row, out);
    });
  });
}

}  // namespace bitsift::cpu
#endif
