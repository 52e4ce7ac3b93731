#include "host/input/formats/time.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>

#include "kernels/parse.hpp"

namespace bitsift {
namespace {

constexpr Microseconds kSecond = 1'000'000;
constexpr Microseconds kMinute = 60 * kSecond;

// Each `take` moves on only if it finds what it is for.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  char peek() const { return done() ? '\0' : rest_.front(); }

  bool take(char mark) {
    const bool is_next = !done() && rest_.front() == mark;
    rest_.remove_prefix(is_next);
    return is_next;
  }
  void skip_any(std::string_view marks) {
    while (!done() && std::ranges::count(marks, peek()) > 0) rest_.remove_prefix(1);
  }
  // Returns how many digits it took.
  size_t take_number(size_t most_digits, int& value) {
    size_t digits = 0;
    for (value = 0; digits < std::min(most_digits, rest_.size()) && is_digit(rest_[digits]); ++digits) {
      value = value * 10 + (rest_[digits] - '0');
    }
    rest_.remove_prefix(digits);
    return digits;
  }
  // A whole word that begins as one of `starts` does, in any case. Returns its number from 1, or 0.
  int take_word(std::string_view starts, size_t start_size) {
    const size_t size =
        std::ranges::find_if(rest_, [](char c) { return (c | 0x20) < 'a' || (c | 0x20) > 'z'; }) -
        rest_.begin();
    for (size_t at = 0; size >= start_size && at < starts.size(); at += start_size) {
      const auto is_same = [](char lower, char c) { return lower == (c | 0x20); };
      if (!std::equal(&starts[at], &starts[at] + start_size, rest_.begin(), is_same)) continue;
      rest_.remove_prefix(size);
      return static_cast<int>(at / start_size) + 1;
    }
    return 0;
  }

 private:
  std::string_view rest_;
};

int take_month_name(Cursor& cursor) { return cursor.take_word("janfebmaraprmayjunjulaugsepoctnovdec", 3); }

// 2025-03-03, 2025/3/3, 20250303, 03/Mar/2025, 3 March 2025, 3.3.2025 or Mar 3, 2025, after a weekday or not.
std::optional<Microseconds> take_date(Cursor& cursor) {
  constexpr std::string_view kMarks = "-/., ";
  if (cursor.take_word("montuewedthufrisatsun", 3) > 0) cursor.skip_any(kMarks);
  int year = 0;
  int month = take_month_name(cursor);
  int day = 0;
  cursor.skip_any(month > 0 ? kMarks : "");
  if (const size_t digits = cursor.take_number(4, day); digits == 4 && month == 0) {
    year = day;
    const char mark = cursor.peek();
    cursor.skip_any("-/.");
    cursor.take_number(2, month);
    if (!is_digit(mark) && !cursor.take(mark)) return std::nullopt;
    cursor.take_number(2, day);
  } else {
    const bool is_dotted = cursor.peek() == '.';
    cursor.skip_any(kMarks);
    if (month == 0) month = take_month_name(cursor);
    if (month == 0 && is_dotted) cursor.take_number(2, month);
    cursor.skip_any(kMarks);
    if (digits > 2 || cursor.take_number(4, year) != 4) return std::nullopt;
  }
  const auto date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count() * kDay;
}

std::optional<Microseconds> take_time_of_day(Cursor& cursor) {
  std::array<int, 3> parts{};
  auto& [hour, minute, second] = parts;
  if (cursor.take_number(2, hour) == 0) return std::nullopt;
  for (int* part : {&minute, &second}) {
    if ((cursor.take(':') || is_digit(cursor.peek())) && cursor.take_number(2, *part) != 2)
      return std::nullopt;
  }
  int fraction = 0;
  if (cursor.take('.') || cursor.take(',')) {
    for (size_t digits = cursor.take_number(6, fraction); digits < 6; ++digits) fraction *= 10;
    cursor.skip_any("0123456789");
  }
  cursor.skip_any(" ");
  if (const int half = cursor.take_word("ampm", 2)) {
    if (hour > 12) return std::nullopt;
    hour = hour % 12 + 12 * (half - 1);
  }
  const Microseconds time = hour * kHour + minute * kMinute + std::min(second, 59) * kSecond + fraction;
  return minute < 60 && second <= 60 && time <= kDay ? std::optional(time) : std::nullopt;
}

std::optional<Microseconds> take_zone(Cursor& cursor, Microseconds otherwise) {
  cursor.skip_any(" ");
  if (cursor.take('Z') || cursor.take('z') || cursor.take_word("utcgmt", 3) > 0) otherwise = 0;
  const bool is_behind = cursor.take('-');
  if (!is_behind && !cursor.take('+')) return otherwise;
  int hours = 0;
  int minutes = 0;
  if (cursor.take_number(2, hours) == 0) return std::nullopt;
  const bool has_colon = cursor.take(':');
  const size_t digits = cursor.take_number(2, minutes);
  if (digits == 1 || (has_colon && digits == 0) || hours > 23 || minutes > 59) return std::nullopt;
  cursor.skip_any(" ");
  cursor.take_word("utcgmt", 3);
  return (is_behind ? -1 : 1) * (hours * kHour + minutes * kMinute);
}

// The unit is the one that gives a time from 1973 to 2286; the ranges do not overlap.
std::optional<Microseconds> parse_epoch(std::string_view text) {
  long double value = 0;
  const Number whole = parse_digits(text.begin(), text.end(), false);
  if (whole.lane != Lane::kBytes) {
    value = whole.value;
  } else if (double real = 0; std::from_chars(text.begin(), text.end(), real).ptr == text.end()) {
    value = real;
  }
  for (const long double per_second : {1e0L, 1e3L, 1e6L, 1e9L}) {
    if (value < 1e8L * per_second || !(value < 1e10L * per_second)) continue;
    return per_second > kSecond ? static_cast<Microseconds>(value / 1000)
                                : std::llround(value * (kSecond / per_second));
  }
  return std::nullopt;
}

}  // namespace

std::optional<Microseconds> parse_time(std::string_view text, Microseconds zone) {
  constexpr size_t kEpochDigits = 9;
  text = trim_blanks(text);
  const auto digits = static_cast<size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
  const bool is_compact_time =
      (digits == 12 || digits == 14) && (text.starts_with("19") || text.starts_with("20"));
  if ((digits >= kEpochDigits && !is_compact_time) || text.find("e+") != std::string_view::npos)
    return parse_epoch(text);

  Cursor cursor(text);
  const std::optional<Microseconds> date = take_date(cursor);
  cursor.skip_any("Tt:,_ ");
  const auto time_of_day = is_digit(cursor.peek()) ? take_time_of_day(cursor) : 0;
  const std::optional<Microseconds> own_zone = take_zone(cursor, zone);
  if (!date || !time_of_day || !own_zone || !cursor.done()) return std::nullopt;
  return *date + *time_of_day - *own_zone;
}

std::optional<Microseconds> parse_zone(std::string_view text) {
  Cursor cursor(text);
  const std::optional<Microseconds> zone = take_zone(cursor, 0);
  return cursor.done() ? zone : std::nullopt;
}

std::string format_day(Microseconds local_time, bool with_hour) {
  using namespace std::chrono;
  const sys_time<microseconds> time{microseconds(local_time)};
  const year_month_day date(floor<days>(time));
  const std::string text =
      fmt::format("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()}, unsigned{date.day()});
  return with_hour ? fmt::format("{}T{:02}", text, floor<hours>(time - floor<days>(time)).count()) : text;
}

}  // namespace bitsift
