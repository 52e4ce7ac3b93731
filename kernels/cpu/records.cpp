#include "kernels/cpu/records.hpp"

#include <algorithm>
#include <utility>

#include "kernels/bytes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/records.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/masks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bitsift::cpu::HWY_NAMESPACE {
namespace {

uint64_t count_bytes(std::string_view text, char byte) {
  uint64_t count = 0;
  size_t at = 0;
  for (; at + 64 <= text.size(); at += 64) count += hwy::PopCount(find_bytes(text.data() + at, byte));
  return at == text.size()
             ? count
             : count + hwy::PopCount(find_bytes(text.data() + at, byte) & ~bits_from(text.size() - at));
}

// Lists the next ends, where 64 bytes seldom hold more than kUsual. Returns how many.
template <int kUsual, bool kSplits>
HWY_INLINE size_t find_ends(RecordCursor& cursor, const Framing& framing, uint32_t* ends) {
  const char* const text = cursor.text.data();
  const char line_end = framing.line_end;
  const char split = kSplits ? *framing.split : line_end;
  size_t found = 0;
  size_t at = cursor.searched;
  for (const size_t stop = std::min(cursor.text.size(), at + kBatchBytes);
       at < stop && found + 64 <= kBatchRows; at += 64) {
    found +=
        list_ends<kUsual>(find_bytes(text + at, line_end, split), static_cast<uint32_t>(at), ends + found);
  }
  while (found > 0 && ends[found - 1] >= cursor.text.size()) --found;
  cursor.searched = at;
  return found;
}

// Looks at every byte where records are short, and only at their last where they are long.
HWY_INLINE bool may_end_with_cr(const Spans& records, size_t from, size_t to) {
  uint8_t found = 0;
  if (to - from < 48 * records.size) {
    for (const char c : std::string_view(records.text + from, to - from)) found |= c == '\r' ? 0xFF : 0;
  } else {
    for (size_t i = 0; i < records.size; ++i) {
      found |= opaque(records[i].data())[ptrdiff_t{records.sizes[i]} - 1] == '\r';
    }
  }
  return found != 0;
}

// Takes the CR off each record that ends with CR LF, and drops the empty ones.
void trim_records(Spans& records) {
  size_t kept = 0;
  for (size_t i = 0, count = records.size; i < count; ++i) {
    const uint32_t start = records.starts[i];
    const uint32_t size = records.sizes[i];
    const uint32_t crlf = load<uint16_t>(records.text + start + size - 1) == ('\r' | '\n' << 8);
    records.starts[kept] = start;
    records.sizes[kept] = size - crlf;
    kept += size > crlf;
  }
  records.size = kept;
}

void find_records(RecordCursor& cursor, const Framing& framing, Spans& records) {
  Column<uint32_t> bounds;  // the end before each record, and then the last one's own
  bounds[0] = static_cast<uint32_t>(cursor.record_start - 1);
  uint32_t* const ends = bounds.data() + 1;
  const auto find_line_ends = [&](auto usual)
                                  HWY_ATTR { return find_ends<usual(), false>(cursor, framing, ends); };
  const size_t found = framing.split ? find_ends<8, true>(cursor, framing, ends)
                                     : with_usual_ends(cursor.usual_size(framing.line_end), find_line_ends);
  uint32_t shortest = 1;
  for (size_t i = 0; i < found; ++i) {
    records.starts[i] = bounds[i] + 1;
    records.sizes[i] = ends[i] - bounds[i] - 1;
    shortest = std::min(shortest, records.sizes[i]);
  }
  records.text = cursor.text.data();
  records.size = found;
  const size_t first_start = std::exchange(cursor.record_start, bounds[found] + 1);
  if (shortest == 0 || may_end_with_cr(records, first_start, cursor.record_start)) trim_records(records);
  cursor.ends += found;
}

// With kRuns, a field starts after a run of separators; else after each one.
template <bool kRuns>
class FieldFinder {
 public:
  FieldFinder(char a, char b) : a_(a), b_(b) {}

  // Two loops with short chains of dependent steps run much faster than one with a long chain.
  HWY_INLINE void find_all(const Spans& records, size_t skip, Spans& fields) const {
    const char* const text = fields.text = records.text;
    const size_t count = fields.size = records.size;
    const auto find_starts = [&](auto start_of) HWY_ATTR {
      for (size_t i = 0; i < count; ++i) {
        const size_t start = start_of(text + records.starts[i], records.sizes[i]);
        fields.starts[i] = static_cast<uint32_t>(std::min<size_t>(records.starts[i] + start, kMissingField));
      }
    };
    if (skip == 0) {
      find_starts([&](const char* record, size_t size) HWY_ATTR {
        return kRuns && (*record == a_ || *record == b_) ? find_start(record, size, 0) : 0;
      });
    } else {
      find_starts([&](const char* record, size_t size) HWY_ATTR { return find_start(record, size, skip); });
    }

    for (size_t i = 0; i < count; ++i) {
      const uint32_t start = fields.starts[i];
      const char* const end = text + records.starts[i] + records.sizes[i];
      fields.sizes[i] = start == kMissingField
                            ? 0
                            : static_cast<uint32_t>(find_first(text + start, end, a_, b_) - (text + start));
    }
  }

 private:
  HWY_INLINE uint64_t starts_in(uint64_t gaps, uint64_t after_gap) const {
    return (gaps << 1 | after_gap) & ~(kRuns ? gaps : 0);
  }

  // Takes 128 bytes at a step, so that whether the field is in the first 64 needs no guessing.
  HWY_INLINE size_t find_start(const char* record, size_t size, size_t skip) const {
    uint64_t after_gap = 1;
    for (size_t at = 0; at <= size; at += 128) {
      const uint64_t low_gaps = find_bytes(record + at, a_, b_);
      const uint64_t high_gaps = find_bytes(record + std::min(at + 64, size), a_, b_);
      const uint64_t low = starts_in(low_gaps, after_gap);
      const uint64_t high = starts_in(high_gaps, low_gaps >> 63);
      const size_t in_both = hwy::PopCount(low) + hwy::PopCount(high);
      if (skip < in_both) {
        const size_t start = at + nth_lowest(low, high, skip);
        return start + kRuns <= size ? start : kMissingField;
      }
      skip -= in_both;
      after_gap = high_gaps >> 63;
    }
    return kMissingField;
  }

  const char a_;
  const char b_;
};

void find_fields(const Spans& records, unsigned number, std::optional<char> delimiter, Spans& fields) {
  return delimiter ? FieldFinder<false>(*delimiter, *delimiter).find_all(records, number - 1, fields)
                   : FieldFinder<true>(' ', '\t').find_all(records, number - 1, fields);
}

}  // namespace
}  // namespace bitsift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bitsift::cpu {

HWY_EXPORT(find_records);
HWY_EXPORT(find_fields);
HWY_EXPORT(count_bytes);

void find_records(RecordCursor& cursor, const Framing& framing, Spans& records) {
  HWY_DYNAMIC_DISPATCH(find_records)(cursor, framing, records);
}

void find_fields(const Spans& records, unsigned number, std::optional<char> delimiter, Spans& fields) {
  HWY_DYNAMIC_DISPATCH(find_fields)(records, number, delimiter, fields);
}

size_t RecordCursor::usual_size(char line_end) const {
  if (searched > 0) return searched / (ends + 1);
  const std::string_view ahead = text.substr(0, 2048);
  return ahead.size() / (count_bytes(ahead, line_end) + 1);
}

uint64_t count_bytes(std::string_view text, char byte) {
  return HWY_DYNAMIC_DISPATCH(count_bytes)(text, byte);
}

}  // namespace bitsift::cpu
#endif
