#include "cli/values.hpp"

#include <algorithm>
#include <charconv>

namespace bitsift::cli {

std::optional<double> parse_real(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

double parse_rate(std::string_view text) {
  const bool is_percentage = text.ends_with('%');
  const double rate =
      parse_real(text.substr(0, text.size() - is_percentage)).value_or(0) / (is_percentage ? 100 : 1);
  if (rate > 0 && rate < 1) return rate;
  fail("--fpr '{}': give a rate between 0 and 1, such as 0.01, 1e-6 or 0.1%", text);
}

char parse_byte(std::string_view option, std::string_view text) {
  constexpr Choices<char, 4> kEscapes = {{{"\\t", '\t'}, {"\\r", '\r'}, {"\\n", '\n'}, {"\\0", '\0'}}};
  if (text.size() == 1) return text.front();
  for (const auto& [escape, byte] : kEscapes) {
    if (text == escape) return byte;
  }
  fail("{} '{}': give one single-byte character, or one of {}", option, text, names(kEscapes));
}

std::vector<unsigned> parse_fields(std::string_view text) {
  constexpr size_t kMostFields = 1024;
  const char* at = text.begin();
  const auto refuse = [&] { fail("-f '{}': give field numbers from 1, such as 1 or 7,1 or 2-4", text); };
  const auto take = [&](char mark) {
    const bool is_next = at != text.end() && *at == mark;
    at += is_next;
    return is_next;
  };
  const auto number = [&] {
    unsigned value = 0;
    at = std::from_chars(at, text.end(), value).ptr;
    if (value == 0) refuse();
    return value;
  };

  std::vector<unsigned> fields;
  do {
    const uint64_t first = number();
    const uint64_t last = take('-') ? number() : first;
    if (last < first) refuse();
    if (fields.size() + last - first >= kMostFields) {
      fail("-f '{}': a key may have up to {} fields", text, kMostFields);
    }
    for (uint64_t field = first; field <= last; ++field) {
      if (std::ranges::count(fields, field) > 0) fail("-f '{}': field {} is there twice", text, field);
      fields.push_back(static_cast<unsigned>(field));
    }
  } while (take(','));
  if (at != text.end()) refuse();
  return fields;
}

}  // namespace bitsift::cli
