#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace bitsift {

static_assert(std::endian::native == std::endian::little);

// Every buffer that holds keys has this many spare bytes at each end, so that kernels may read and
// write whole vectors with no special case for short keys.
inline constexpr size_t kPadding = 64;

template <typename T>
T load(const void* from) {
  T value;
  std::memcpy(static_cast<void*>(&value), from, sizeof value);
  return value;
}

template <typename T>
void store(void* to, const T& value) {
  std::memcpy(to, static_cast<const void*>(&value), sizeof value);
}

// std::bit_width, whose result type differs between standard libraries.
constexpr unsigned bits_in(uint64_t value) { return 64 - std::countl_zero(value); }

// Copies a key from one padded buffer to another.
inline void copy_padded(char* to, std::string_view key) {
  std::memcpy(to, key.data(), kPadding);
  if (key.size() > kPadding) std::memcpy(to + kPadding, key.data() + kPadding, key.size() - kPadding);
}

// As ==, with no call for a text of the size of a time or a group.
inline bool same_text(std::string_view a, std::string_view b) {
  if (a.size() != b.size() || a.size() < 8 || a.size() > 32) return a == b;
  uint64_t differences = 0;
  for (const size_t word : {0, 8, 16, 24}) {
    const size_t at = std::min(word, a.size() - 8);
    differences |= load<uint64_t>(a.data() + at) ^ load<uint64_t>(b.data() + at);
  }
  return differences == 0;
}

// The eight bytes of a padded key from `offset` on, as a number that sorts as they do. Zeros stand for
// bytes past the end.
inline uint64_t sortable_word(std::string_view key, size_t offset) {
  if (offset >= key.size()) return 0;
  const uint64_t word = __builtin_bswap64(load<uint64_t>(key.data() + offset));
  const size_t left = key.size() - offset;
  return left >= 8 ? word : word & ~(~uint64_t{0} >> 8 * left);
}

}  // namespace bitsift
