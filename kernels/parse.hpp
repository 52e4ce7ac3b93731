#pragma once

// Key parsing, one key at a time. This is the definition; the vector form is tested against it.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "kernels/host_device.hpp"
#include "kernels/lane.hpp"

namespace bitsift {

// Lane kBytes means that the text is no number.
struct Number {
  Lane lane = Lane::kBytes;
  uint64_t value = 0;
};

BITSIFT_HOST_DEVICE inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
BITSIFT_HOST_DEVICE inline bool is_blank(char c) { return c == ' ' || c == '\t'; }

BITSIFT_HOST_DEVICE inline bool is_all_blank(const char* at, const char* end) {
  while (at != end && is_blank(*at)) ++at;
  return at == end;
}

inline std::string_view trim_blanks(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// Not only one: Python's csv module writes CR CR LF on Windows, unless its file was opened with newline=''.
inline std::string_view without_returns(std::string_view line) {
  while (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

struct Text {
  const char* begin = nullptr;
  const char* end = nullptr;
};

// Fields are split at runs of blanks, as by awk, or at each delimiter, as by cut.
struct FieldRule {
  bool at_blanks = true;
  char delimiter = ' ';
};

// Field `number`, counted from 1. One that is missing is empty.
BITSIFT_HOST_DEVICE inline Text find_field(Text record, unsigned number, FieldRule rule) {
  const auto separates = [&](char c) { return rule.at_blanks ? is_blank(c) : c == rule.delimiter; };
  for (const char* at = record.begin;; ++at) {
    while (rule.at_blanks && at != record.end && is_blank(*at)) ++at;
    const char* const begin = at;
    while (at != record.end && !separates(*at)) ++at;
    if (--number == 0) return {begin, at};
    if (at == record.end) return {};
  }
}

// One or more digits and nothing else, within 64 bits signed or unsigned.
BITSIFT_HOST_DEVICE inline Number parse_digits(const char* at, const char* end, bool negative) {
  constexpr uint64_t kMax = ~uint64_t{0};
  if (at == end) return {};
  uint64_t value = 0;
  for (; at != end; ++at) {
    if (!is_digit(*at)) return {};
    const uint64_t digit = *at - '0';
    if (value > kMax / 10 || (value == kMax / 10 && digit > kMax % 10)) return {};
    value = value * 10 + digit;
  }
  if (!negative || value == 0) return {lane_of_integer(value, false), value};
  if (value > uint64_t{1} << 63) return {};
  return {lane_of_integer(0 - value, true), 0 - value};
}

// An integer as people type it: blanks around, a sign and leading zeros are fine.
BITSIFT_HOST_DEVICE inline Number parse_any_integer(const char* at, const char* end) {
  while (at != end && is_blank(*at)) ++at;
  while (at != end && is_blank(end[-1])) --end;
  const bool negative = at != end && *at == '-';
  if (negative || (at != end && *at == '+')) ++at;
  return parse_digits(at, end, negative);
}

BITSIFT_HOST_DEVICE inline Number parse_plain_ipv4(const char* at, const char* end) {
  uint64_t address = 0;
  for (int octet = 0; octet < 4; ++octet) {
    if (octet > 0 && (at == end || *at != '.')) return {};
    at += octet > 0;
    const char* first = at;
    unsigned value = 0;
    for (; at != end && at - first < 3 && is_digit(*at); ++at) value = value * 10 + (*at - '0');
    if (at == first || value > 255 || (*first == '0' && at - first > 1)) return {};
    address = address << 8 | value;
  }
  return at == end ? Number{Lane::kIpv4, address} : Number{};
}

// An integer or IPv4 address that prints back to exactly these bytes, which are not empty.
BITSIFT_HOST_DEVICE inline Number parse_plain_number(const char* at, const char* end) {
  const bool negative = *at == '-';
  const char* digits = at + negative;
  if (digits != end && (*digits != '0' || end - at == 1)) {
    const Number integer = parse_digits(digits, end, negative);
    if (integer.lane != Lane::kBytes) return integer;
  }
  return parse_plain_ipv4(at, end);
}

}  // namespace bitsift
