#include "kernels/cpu/json.hpp"

#include <charconv>
#include <utility>

#include "kernels/cpu/json_string.hpp"
#include "kernels/parse.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/json.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/masks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bitsift::cpu::HWY_NAMESPACE {
namespace {

// The bytes that are `first` and have `second` so far after them.
HWY_INLINE uint64_t find_pair(const char* at, char first, size_t distance, char second) {
  return find_where(at, [&](auto d, const uint8_t* bytes) HWY_ATTR {
    return hn::And(hn::Eq(hn::LoadU(d, bytes), hn::Set(d, first)),
                   hn::Eq(hn::LoadU(d, bytes + distance), hn::Set(d, second)));
  });
}

// The bytes of [\]{|}, which are two runs that differ in one bit. No bar is outside a string.
HWY_INLINE uint64_t find_brackets_and_backslashes(const char* at) {
  return find_where(at, [](auto d, const uint8_t* bytes) HWY_ATTR {
    const auto past_brace = hn::Sub(hn::Or(hn::LoadU(d, bytes), hn::Set(d, 0x20)), hn::Set(d, '{'));
    return hn::Eq(hn::Min(past_brace, hn::Set(d, 2)), past_brace);
  });
}

// The bytes that a backslash escapes. `carry` says whether the first is one, and then the same of the
// next 64.
HWY_INLINE uint64_t find_escaped(const char* at, bool& carry) {
  uint64_t escaped = std::exchange(carry, false);
  for (uint64_t rest = find_bytes(at, '\\') & ~escaped; rest != 0; rest &= (rest - 1) & ~escaped) {
    escaped |= (rest & -rest) << 1;
    carry = lowest(rest) == 63;
  }
  return escaped;
}

// A place in one record. At the first thing that is not JSON it moves to the end, where all is missing.
class Reader {
 public:
  HWY_INLINE explicit Reader(std::string_view record) : at_(record.begin()), end_(record.end()) {
    if (*at_ != '{') at_ = find_first(at_, end_, '{');
  }

  // The next byte that is not blank, or 0.
  HWY_INLINE char peek() {
    while (at_ < end_ && static_cast<uint8_t>(*at_) <= ' ') [[unlikely]] {
      ++at_;
    }
    return at_ < end_ ? *at_ : '\0';
  }

  // Passes the opening brace, or the comma after a value, and then a name and its colon.
  HWY_INLINE bool next_member(char lead, std::string_view& name) {
    if (!take(lead) || peek() != '"') return false;
    name = string();
    return take(':');
  }
  HWY_INLINE bool take(char mark) {
    const bool is_next = peek() == mark;
    at_ += is_next;
    return is_next;
  }

  // Passes a value, and returns it without its quotes. It has no data if the line ends inside it.
  HWY_INLINE std::string_view value() {
    const char first = peek();
    if (first == '"') return string();
    has_escapes = false;
    const char* const start = at_;
    at_ = first == '{' || first == '[' ? end_of_nest() : find_first(at_, end_, ',', '}', ']', ' ', '\t');
    if (at_ == end_) return {};
    const std::string_view text(start, at_);
    return text == "null" ? text.substr(0, 0) : text;
  }

  // From an object's opening brace, jumps to the comma before the first name that begins as `path` does,
  // if nothing before that is nested or escaped. Returns whether it did.
  HWY_INLINE bool jump_towards(std::string_view path) {
    const size_t second = path.size() > 1 && path[1] != '.' ? 1 : 0;
    size_t quotes_passed = 0;
    for (const char* block = at_ + 1; end_ - block > 2; block += 64) {
      const uint64_t quotes = find_bytes(block, '"');
      const auto is_inside = [&](uint64_t bits) HWY_ATTR {
        return (quotes_passed + hwy::PopCount(quotes & below_lowest(bits))) % 2 != 0;
      };
      const uint64_t starts = quotes & find_pair(block + 1, path[0], second, path[second]);
      uint64_t marks = (starts | find_brackets_and_backslashes(block)) & ~bits_from(end_ - block);
      for (; marks != 0; marks &= marks - 1) {
        const char* const mark = block + lowest(marks);
        if (*mark == '\\' || (*mark != '"' && !is_inside(marks))) return false;
        if (is_inside(marks)) continue;
        const char* lead = mark - 1;
        while (*lead == ' ') --lead;
        if (*lead == ':') continue;  // a value
        at_ = *lead == ',' ? lead : at_;
        return *lead == ',';
      }
      quotes_passed += hwy::PopCount(quotes);
    }
    return false;
  }

  bool has_escapes = false;  // of the last string

 private:
  HWY_INLINE std::string_view string() {
    const char* const start = at_ + 1;
    has_escapes = false;
    for (at_ = start; (at_ = find_first(at_, end_, '"', '\\')) != end_; at_ = std::min(at_ + 2, end_)) {
      if (*at_ == '"') [[likely]] {
        return {start, at_++};
      }
      has_escapes = true;
    }
    return {};
  }

  const char* end_of_nest() const {
    size_t depth = 0;
    uint64_t inside = 0;
    bool begins_escaped = false;
    for (const char* block = at_; block < end_; block += 64) {
      const uint64_t escaped = find_escaped(block, begins_escaped);
      inside = running_parity(find_bytes(block, '"') & ~escaped) ^ (0 - (inside >> 63));
      const uint64_t outside = ~inside & ~bits_from(end_ - block);
      const uint64_t opens = find_bytes(block, '{', '[') & outside;
      const uint64_t closes = find_bytes(block, '}', ']') & outside;
      size_t closed = 0;
      for (uint64_t rest = closes; rest != 0; rest &= rest - 1) {
        if (++closed == depth + hwy::PopCount(opens & below_lowest(rest))) return block + lowest(rest) + 1;
      }
      depth += hwy::PopCount(opens) - closed;
    }
    return end_;
  }

  const char* at_;
  const char* end_;
};

// What is left of `path` after `name`; it has no data if the path does not lead there.
HWY_INLINE std::string_view after(std::string_view path, std::string_view name) {
  if (name.size() > path.size() || (name.size() < path.size() && path[name.size()] != '.')) return {};
  if (!std::equal(name.begin(), name.end(), path.begin(), [](char a, char b) { return a == b; })) return {};
  return path.substr(std::min(name.size() + 1, path.size()));
}

bool seek_inside(Reader& reader, std::string_view path);

// Leaves the reader before the value.
HWY_INLINE bool seek_member(Reader& reader, std::string_view path) {
  std::string_view name;
  for (char lead = reader.peek() == '{' && reader.jump_towards(path) ? ',' : '{';
       reader.next_member(lead, name); lead = ',') {
    const std::string_view rest =
        reader.has_escapes ? after(path, decode_json_string(name)) : after(path, name);
    if (rest.data() != nullptr) {
      if (rest.empty()) return true;
      if (Reader inner = reader; seek_inside(inner, rest)) {
        reader = inner;
        return true;
      }
    }
    reader.value();
  }
  return false;
}

bool seek_inside(Reader& reader, std::string_view path) {
  if (!reader.take('[')) return seek_member(reader, path);
  size_t index = 0;
  const char* const digits_end = std::from_chars(path.begin(), path.end(), index).ptr;
  const std::string_view rest = after(path, {path.begin(), digits_end});
  if (rest.data() == nullptr) return false;
  for (; index > 0; --index) {
    reader.value();
    if (!reader.take(',')) return false;
  }
  return reader.peek() != ']' && (rest.empty() || seek_inside(reader, rest));
}

// Marks the values that have escapes, and returns whether there are any.
bool find_values(const Spans& records, std::string_view path, Spans& values, bool* escaped) {
  values.text = records.text;
  values.size = records.size;
  bool any = false;
  for (size_t row = 0; row < records.size; ++row) {
    Reader reader(records[row]);
    values.set(row, seek_member(reader, path) ? reader.value() : std::string_view());
    any |= escaped[row] = reader.has_escapes && !values.is_missing(row);
  }
  return any;
}

// Never false where holds_several() is true of a record: it takes every byte up to the comma for a gap.
bool may_hold_several(const Spans& records) {
  const hn::CappedTag<int8_t, 64> d;
  auto found = hn::Zero(d);
  const char* const end = records[records.size - 1].end();
  for (const char* at = records[0].begin(); at + 2 < end; at += hn::Lanes(d)) {
    const auto bytes = [&](size_t offset)
                           HWY_ATTR { return hn::LoadU(d, reinterpret_cast<const int8_t*>(at) + offset); };
    const auto is = [&](size_t offset, char byte)
                        HWY_ATTR { return hn::Eq(bytes(offset), hn::Set(d, byte)); };
    const auto is_gap = [&](size_t offset) HWY_ATTR { return hn::Lt(bytes(offset), hn::Set(d, ',' + 1)); };
    const auto follows_gap = hn::And(hn::AndNot(is(1, '\n'), is_gap(1)), hn::Or(is(0, '}'), is_gap(0)));
    found = hn::Or(found, hn::VecFromMask(d, hn::And(is(2, '{'), hn::Or(is(1, '}'), follows_gap))));
  }
  return !hn::AllTrue(d, hn::Eq(found, hn::Zero(d)));
}

// Whether another object follows the first, past blanks and commas.
bool holds_several(std::string_view record) {
  Reader reader(record);
  std::string_view name;
  if (!Reader(reader).next_member('{', name)) return false;
  const std::string_view first = reader.value();
  if (first.data() == nullptr) return false;
  const char* const next = std::find_if_not(first.end(), record.end(),
                                            [](char c) { return is_blank(c) || c == ',' || c == '\r'; });
  return next != record.end() && *next == '{' && Reader({next, record.end()}).next_member('{', name);
}

void list_members(Reader reader, const std::string& above, int levels, std::vector<std::string>& paths) {
  std::string_view name;
  for (char lead = '{'; levels > 0 && reader.next_member(lead, name); lead = ',') {
    paths.push_back(above + decode_json_string(name));
    list_members(reader, paths.back() + ".", levels - 1, paths);
    reader.value();
  }
}

void list_paths(std::string_view record, std::vector<std::string>& paths) {
  list_members(Reader(record), "", 4, paths);
}

}  // namespace
}  // namespace bitsift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bitsift::cpu {

HWY_EXPORT(find_values);
HWY_EXPORT(may_hold_several);
HWY_EXPORT(holds_several);
HWY_EXPORT(list_paths);

FieldPtr json_value(std::string path) {
  return make_field([path = std::move(path)](const Spans& records, Spans& values, Room& room) {
    Column<bool> escaped;
    if (!HWY_DYNAMIC_DISPATCH(find_values)(records, path, values, escaped.data())) return;
    rewrite(values, values.bytes(), room, [&](size_t row, char* out) {
      return escaped[row] ? decode_json_string(values[row], out) : copy_value(values, row, out);
    });
  });
}

StepPtr require_single_objects() {
  return make_step([](Batch& batch) {
    if (batch.records.size == 0 || !HWY_DYNAMIC_DISPATCH(may_hold_several)(batch.records)) return;
    batch.keep_if([&](size_t row) {
      return !HWY_DYNAMIC_DISPATCH(holds_several)(batch.records[row]) ||
             batch.reject_bad(row, batch.records[row],
                              "has several objects on one line; give each its own with jq -c '.'");
    });
  });
}

std::vector<std::string> json_paths(std::string_view record) {
  std::vector<std::string> paths;
  HWY_DYNAMIC_DISPATCH(list_paths)(record, paths);
  return paths;
}

}  // namespace bitsift::cpu
#endif
