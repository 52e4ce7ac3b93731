#pragma once

// A key of a group travels as one text, the group and then the key, whose byte order is the order of the
// answer. So tables, spills and sorts need not know of groups.
//
// Each of the two is its lane, and then an integer's eight bytes, highest first, or the text. A group's text
// ends with a 0, and its bytes 0 and 1 are written 1 1 and 1 2.

#include <string>
#include <string_view>

#include "kernels/long_keys.hpp"
#include "kernels/parse.hpp"

namespace bitsift {

// Of an encoded group, so that it lies whole in the head of a long key.
inline constexpr size_t kMaxGroupBytes = 3900;
inline constexpr size_t kEncodedNumberBytes = 1 + sizeof(uint64_t);
static_assert(kMaxGroupBytes + kEncodedNumberBytes < kHeadBytes);

inline char* encode_number(const Number& number, char* out) {
  store(out, number.lane);
  store(out + 1, __builtin_bswap64(number.value));
  return out + kEncodedNumberBytes;
}

// Its lane is kBytes if a text follows.
inline Number decode_number(std::string_view encoded) {
  const auto lane = load<Lane>(encoded.data());
  return {lane, lane == Lane::kBytes ? 0 : __builtin_bswap64(load<uint64_t>(encoded.data() + 1))};
}

// Writes at most 2 * value.size() + kEncodedNumberBytes. `value` is not empty.
inline char* encode_group(std::string_view value, char* out) {
  const Number number = parse_plain_number(value.data(), value.data() + value.size());
  if (number.lane != Lane::kBytes) return encode_number(number, out);
  store(out++, Lane::kBytes);
  for (const char c : value) {
    const bool is_special = static_cast<uint8_t>(c) <= 1;
    if (is_special) *out++ = 1;
    *out++ = static_cast<char>(c + is_special);
  }
  *out++ = 0;
  return out;
}

// The encoded group with which a grouped key begins.
inline std::string_view group_of(std::string_view grouped) {
  return grouped.substr(
      0, load<Lane>(grouped.data()) == Lane::kBytes ? grouped.find('\0') + 1 : kEncodedNumberBytes);
}

inline std::string decode_group_text(std::string_view group) {
  std::string text;
  for (size_t at = 1; at + 1 < group.size(); ++at) {
    text += group[at] == 1 ? static_cast<char>(group[++at] - 1) : group[at];
  }
  return text;
}

}  // namespace bitsift
