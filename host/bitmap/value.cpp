#include "host/bitmap/value.hpp"

#include "host/error.hpp"
#include "host/output/digits.hpp"
#include "kernels/parse.hpp"

namespace bitsift {

std::string_view name_of(BitmapType type) {
  return type == BitmapType::kIpv4 ? "IPv4 addresses" : "integers";
}

std::string format_value(BitmapType type, BitmapValue value) {
  if (type == BitmapType::kInteger) return fmt::to_string(value);
  char text[kMaxDigitsWritten];
  return {text, write_ipv4(static_cast<uint64_t>(value), text)};
}

BitmapValue parse_value(BitmapType type, std::string_view text) {
  const bool is_address = type == BitmapType::kIpv4;
  const Number number = (is_address ? parse_plain_ipv4 : parse_any_integer)(text.begin(), text.end());
  if (number.lane == Lane::kBytes) {
    fail("'{}' is not {}, as the values of this bitmap are", text,
         is_address ? "an IPv4 address" : "a 64-bit integer");
  }
  return value_of(number.lane, number.value);
}

ValueRange parse_range(BitmapType type, std::span<const std::string> words) {
  if (words.empty()) return all_values_of(type);
  const ValueRange range{parse_value(type, words.front()), parse_value(type, words.back())};
  if (range.low > range.high) fail("--range {} {}: give the lower value first", words.front(), words.back());
  return range;
}

BitmapType type_of_text(std::string_view text) {
  const bool is_address = parse_plain_ipv4(text.begin(), text.end()).lane == Lane::kIpv4;
  return is_address ? BitmapType::kIpv4 : BitmapType::kInteger;
}

}  // namespace bitsift
