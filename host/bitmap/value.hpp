#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "kernels/lane.hpp"

#include "host/bitmap/kinds.hpp"

namespace bitsift {

// Any 64-bit integer, signed or not, which takes 65 bits. An IPv4 address is its 32-bit number.
using BitmapValue = __int128;

inline constexpr BitmapValue kLeastValue = INT64_MIN;
inline constexpr BitmapValue kGreatestValue = UINT64_MAX;

// Both ends are included.
struct ValueRange {
  BitmapValue low = kLeastValue;
  BitmapValue high = kGreatestValue;

  constexpr bool holds(BitmapValue value) const { return low <= value && value <= high; }
};

// All that IPv4, Redis and 32-bit Roaring can hold.
inline constexpr ValueRange kNarrowValues{0, UINT32_MAX};

constexpr ValueRange all_values_of(BitmapType type) {
  return type == BitmapType::kIpv4 ? kNarrowValues : ValueRange{};
}

// Values are kept in chunks of 2^16, which are numbered in order by their keys.
inline constexpr unsigned kChunkBits = 16;
inline constexpr size_t kChunkValues = size_t{1} << kChunkBits;

constexpr uint64_t chunk_key_of(BitmapValue value) {
  return static_cast<uint64_t>((value - kLeastValue) >> kChunkBits);
}
constexpr uint16_t offset_of(BitmapValue value) { return static_cast<uint16_t>(value); }
constexpr BitmapValue first_value_of(uint64_t key) { return (BitmapValue{key} << kChunkBits) + kLeastValue; }

inline constexpr uint64_t kZeroKey = chunk_key_of(0);
inline constexpr uint64_t kEndKey = chunk_key_of(kGreatestValue) + 1;

// Between values and the keys of rows.
constexpr BitmapValue value_of(Lane lane, uint64_t key) {
  return is_negative(lane) ? BitmapValue{static_cast<int64_t>(key)} : BitmapValue{key};
}
constexpr Lane lane_of(BitmapType type, BitmapValue value) {
  return type == BitmapType::kIpv4 ? Lane::kIpv4 : lane_of_integer(static_cast<uint64_t>(value), value < 0);
}

// "integers" or "IPv4 addresses".
std::string_view name_of(BitmapType type);
std::string format_value(BitmapType type, BitmapValue value);
// Fails if the text is no value of the type.
BitmapValue parse_value(BitmapType type, std::string_view text);
// From two words, or all values from none.
ValueRange parse_range(BitmapType type, std::span<const std::string> words);
// The type that the text looks like.
BitmapType type_of_text(std::string_view text);

}  // namespace bitsift
