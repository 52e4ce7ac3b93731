#include "kernels/cpu/csv.hpp"

#include <span>
#include <utility>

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
  HWY_INLINE uint64_t next(const char* at, uint64_t breaks, uint64_t line_ends) {
    const uint64_t quotes = find_bytes(at, '"');
    const uint64_t bounds = breaks | quotes;
    const uint64_t inside = running_parity(quotes) ^ inside_;
    const uint64_t closers = quotes & ~inside;
    uint64_t strays = (closers << 1 | after_closer_) & ~bounds;
    seen_strays_ |= strays;
    // Only a file that has had one stray pays for the search for CRs.
    if (seen_strays_ != 0) {
      const uint64_t returns = strays & find_bytes(at, '\r');
      strays = (strays ^ returns) | ((returns << 1 | after_return_) & ~line_ends);
      after_return_ = returns >> 63;
    }
    odd = (quotes & inside & ~(bounds << 1 | after_bound_)) | strays;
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
  uint64_t after_return_ = 0;
  uint64_t seen_strays_ = 0;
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

// From the start of a row, gives `take(at, row ends, separators)` each block while it returns true. Returns
// whether it stopped because the text ended or the guess failed.
template <typename Take>
HWY_INLINE bool walk_usual_rows(std::string_view text, size_t at, char separator, Take take) {
  for (Quotes quotes; at < text.size(); at += 64) {
    const char* const block = text.data() + at;
    const uint64_t line_ends = find_bytes(block, '\n');
    const uint64_t separators = find_bytes(block, separator);
    const uint64_t outside = ~quotes.next(block, line_ends | separators, line_ends);
    if (quotes.odd != 0 || text.size() - at < 64) [[unlikely]] {
      take(at, line_ends & outside & below_lowest(quotes.odd | bits_from(text.size() - at)),
           separators & outside);
      break;
    }
    if (!take(at, line_ends & outside, separators & outside)) return false;
  }
  return true;
}

// The end of the last row that ends after `from`, which is the start of a cell; or `from`.
size_t end_of_rows(std::string_view text, size_t from, char separator) {
  for (size_t whole = from;;) {
    size_t last_block = 0;
    uint64_t last_ends = 0;
    walk_usual_rows(text, whole, separator, [&](size_t at, uint64_t ends, uint64_t /*separators*/) HWY_ATTR {
      const uint64_t has_none = 0 - uint64_t{ends == 0};
      last_block = (last_block & has_none) | (at & ~has_none);
      last_ends = (last_ends & has_none) | ends;
      return true;
    });
    if (last_ends != 0) whole = last_block + bits_in(last_ends);
    const char* const end = end_of_row(text.data() + whole, text.end(), separator, false);
    if (end == nullptr) return whole;
    whole = end + 1 - text.data();
  }
}

// The next rows, as far as their quotes are usual.
class UsualRows {
 public:
  // Lists at most `room` ends, where 64 bytes seldom hold more than kUsual. Returns as walk_usual_rows does.
  template <int kUsual>
  HWY_NOINLINE bool find(std::string_view text, size_t from, size_t stop, size_t room, char separator) {
    size_t found = 0;
    uint32_t passed = 0;
    const bool has_stopped = walk_usual_rows(
        text, from, separator, [&](size_t at, uint64_t row_ends, uint64_t separators) HWY_ATTR {
          separators_[at / 64 % kBlocks] = separators;
          passed_[at / 64 % kBlocks] = passed;
          passed += static_cast<uint32_t>(hwy::PopCount(separators));
          found += list_ends<kUsual>(row_ends, static_cast<uint32_t>(at), ends.data() + found);
          return found + 64 <= room && (at < stop || found == 0);
        });
    from_ = from;
    size = found;
    return has_stopped;
  }

  HWY_INLINE uint32_t separators_before(size_t end) const {
    const size_t in_block = (end - from_) % 64;
    const size_t block = (end - in_block) / 64 % kBlocks;
    return passed_[block] + static_cast<uint32_t>(hwy::PopCount(separators_[block] & ~bits_from(in_block)));
  }

  size_t size = 0;
  Column<uint32_t> ends;

 private:
  // Only a first row may be longer than a batch, and no other then follows the block that it ends in.
  static constexpr size_t kBlocks = std::bit_ceil(kBatchBytes / 64 + 2);

  size_t from_ = 0;
  uint64_t separators_[kBlocks];
  uint32_t passed_[kBlocks];
};

void find_rows(RecordCursor& cursor, char separator, Spans& rows, uint32_t* cells) {
  const std::string_view text = cursor.text;
  const size_t stop = cursor.record_start + kBatchBytes;
  const auto find =
      with_usual_ends(cursor.usual_size('\n'), [](auto usual) { return &UsualRows::find<usual()>; });
  size_t start = cursor.record_start;
  size_t kept = 0;
  const auto add_row = [&](size_t end, uint32_t cell_count) HWY_ATTR {
    const size_t size = without_returns({text.data() + start, end - start}).size();
    rows.starts[kept] = static_cast<uint32_t>(std::exchange(start, end + 1));
    rows.sizes[kept] = static_cast<uint32_t>(size);
    cells[kept] = cell_count;
    kept += size > 0;
  };
  while (start < text.size() && kept + 65 <= kBatchRows && (kept == 0 || start < stop)) {
    UsualRows usual;
    const bool has_stopped = (usual.*find)(text, start, stop, kBatchRows - 1 - kept, separator);
    uint32_t passed = 0;
    for (const size_t end : std::span(usual.ends.data(), usual.size)) {
      const uint32_t before = std::exchange(passed, usual.separators_before(end));
      add_row(end, passed - before + 1);
    }
    if (!has_stopped || start == text.size()) break;
    const char* const end = end_of_row(text.data() + start, text.end(), separator, true);
    add_row((end != nullptr ? end : &text.back()) - text.data(), kUncounted);
  }
  rows.text = text.data();
  rows.size = kept;
  cursor.ends += kept;
  cursor.searched = cursor.record_start = start;
}

// The separators of one row that are outside quotes, and its end as one more.
class RowWalk {
 public:
  HWY_INLINE RowWalk(std::string_view row, char separator) : row_(row), separator_(separator) {}

  HWY_INLINE uint64_t block(size_t at) {
    const uint64_t past = bits_from(row_.size() - at);
    const uint64_t end = past & ~(past << 1);
    const uint64_t breaks = (find_bytes(row_.data() + at, separator_) & ~past) | end;
    const uint64_t inside = quotes_.next(row_.data() + at, breaks, 0);
    is_odd |= ((quotes_.odd & (end | ~past)) | (inside & end)) != 0;
    return breaks & ~inside;
  }

  bool is_odd = false;

 private:
  std::string_view row_;
  char separator_;
  Quotes quotes_;
};

// Most cells that are wanted end in the first 128 bytes, before any quote. It has no data if not.
HWY_INLINE std::string_view find_early_cell(std::string_view row, size_t column, char separator) {
  const char* const second = row.data() + std::min<size_t>(64, row.size());
  const uint64_t low_past = bits_from(row.size());
  const uint64_t high_past = bits_from(row.end() - second);
  const uint64_t low_quotes = find_bytes(row.data(), '"') & ~low_past;
  const uint64_t high_quotes = find_bytes(second, '"') & ~high_past;
  // The end counts as one more separator.
  const uint64_t low =
      (find_bytes(row.data(), separator) | low_past) & below_lowest(low_quotes | low_past << 1);
  const uint64_t high = (find_bytes(second, separator) | high_past) &
                        below_lowest(high_quotes | high_past << 1) &
                        (0 - uint64_t{(low_quotes | low_past) == 0});
  if (column >= hwy::PopCount(low) + hwy::PopCount(high)) return {};
  const size_t start = column > 0 ? nth_lowest(low, high, column - 1) + 1 : 0;
  return {row.data() + start, nth_lowest(low, high, column) - start};
}

// The cell as it is written, with its quotes. It has no data if the row is short, or if the walk is odd.
HWY_INLINE std::string_view find_cell(std::string_view row, size_t column, RowWalk& walk) {
  size_t start = 0;
  for (size_t at = 0, passed = 0; at <= row.size(); at += 64) {
    const uint64_t breaks = walk.block(at);
    const size_t next = passed + hwy::PopCount(breaks);
    if (passed < column && column <= next) start = at + nth_lowest(breaks, 0, column - 1 - passed) + 1;
    if (column < next) return {row.data() + start, at + nth_lowest(breaks, 0, column - passed) - start};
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
    std::string_view text = find_early_cell(row, column, separator);
    bool is_quoted = false;
    if (text.data() == nullptr) {
      text = find_cell(row, column, walk);
      is_quoted = text.starts_with('"');
    }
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

HWY_EXPORT(find_rows);
HWY_EXPORT(end_of_rows);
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

void find_rows(RecordCursor& cursor, char separator, Spans& rows, uint32_t* cells) {
  HWY_DYNAMIC_DISPATCH(find_rows)(cursor, separator, rows, cells);
}

// A quote between an ordinary character and the end of a cell cannot open one or be half of a pair. So what
// follows it is outside quotes whatever came before, and the search can start there.
size_t whole_rows(std::string_view text, char separator) {
  const auto ends_cell = [&](char c) { return c == separator || c == '\n' || c == '\r'; };
  const size_t last_line_end = text.rfind('\n');
  if (last_line_end == std::string_view::npos) return 0;
  for (size_t at = last_line_end, stop = at - std::min<size_t>(at, 4096); at > stop + 1; --at) {
    const char before = text[at - 2];
    if (text[at - 1] != '"' || before == '"' || is_blank(before) || ends_cell(before)) continue;
    const size_t end = at + (text[at] == '\r' && text[at + 1] == '\n');
    if (text[end] != separator && text[end] != '\n') continue;
    const size_t whole = HWY_DYNAMIC_DISPATCH(end_of_rows)(text, end + 1, separator);
    if (text[whole - 1] == '\n') return whole;
    break;
  }
  return HWY_DYNAMIC_DISPATCH(end_of_rows)(text, 0, separator);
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
