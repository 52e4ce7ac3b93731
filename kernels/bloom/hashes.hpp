#pragma once

// The hashes of Bloom filters. Other programs compute the same ones, so they are fixed and have no seed.

#include <cstddef>
#include <cstdint>

#include "kernels/host_device.hpp"

namespace bitsift {

BITSIFT_HOST_DEVICE constexpr uint64_t rotate_left(uint64_t word, unsigned bits) {
  return word << bits | word >> (64 - bits);
}

// XXH64 in steps, which a compiler can run on a vector of keys. The tests compare it with xxHash's own.
namespace xxh64 {

inline constexpr uint64_t kPrime1 = 0x9E3779B185EBCA87;
inline constexpr uint64_t kPrime2 = 0xC2B2AE3D27D4EB4F;
inline constexpr uint64_t kPrime3 = 0x165667B19E3779F9;
inline constexpr uint64_t kPrime4 = 0x85EBCA77C2B2AE63;
inline constexpr uint64_t kPrime5 = 0x27D4EB2F165667C5;
inline constexpr size_t kStripeBytes = 32;

BITSIFT_HOST_DEVICE constexpr uint64_t round(uint64_t sum, uint64_t word) {
  return rotate_left(sum + word * kPrime2, 31) * kPrime1;
}

// The state after a first stripe that is also the last.
BITSIFT_HOST_DEVICE constexpr uint64_t of_stripe(uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
  a = round(kPrime1 + kPrime2, a);
  b = round(kPrime2, b);
  c = round(0, c);
  d = round(0 - kPrime1, d);
  uint64_t state = rotate_left(a, 1) + rotate_left(b, 7) + rotate_left(c, 12) + rotate_left(d, 18);
  state = (state ^ round(0, a)) * kPrime1 + kPrime4;
  state = (state ^ round(0, b)) * kPrime1 + kPrime4;
  state = (state ^ round(0, c)) * kPrime1 + kPrime4;
  return (state ^ round(0, d)) * kPrime1 + kPrime4;
}

// These take the lowest 8, 4 or 1 bytes of `word`.
BITSIFT_HOST_DEVICE constexpr uint64_t take8(uint64_t state, uint64_t word) {
  return rotate_left(state ^ round(0, word), 27) * kPrime1 + kPrime4;
}
BITSIFT_HOST_DEVICE constexpr uint64_t take4(uint64_t state, uint64_t word) {
  return rotate_left(state ^ (word & 0xFFFFFFFF) * kPrime1, 23) * kPrime2 + kPrime3;
}
BITSIFT_HOST_DEVICE constexpr uint64_t take1(uint64_t state, uint64_t word) {
  return rotate_left(state ^ (word & 0xFF) * kPrime5, 11) * kPrime1;
}

BITSIFT_HOST_DEVICE constexpr uint64_t finish(uint64_t state) {
  state = (state ^ state >> 33) * kPrime2;
  state = (state ^ state >> 29) * kPrime3;
  return state ^ state >> 32;
}

// Of the lowest kBytes, 4 or 8.
template <unsigned kBytes>
BITSIFT_HOST_DEVICE constexpr uint64_t of_integer(uint64_t key) {
  return finish(kBytes == 8 ? take8(kPrime5 + 8, key) : take4(kPrime5 + 4, key));
}

}  // namespace xxh64

// In the next two, `word_at(offset)` gives eight bytes of the key, with zeros past its end.

// MurmurHash3_x64_128: two words.
template <typename WordAt>
BITSIFT_HOST_DEVICE void murmur3(size_t size, WordAt word_at, uint64_t* hash) {
  constexpr uint64_t kFirst = 0x87C37B91114253D5;
  constexpr uint64_t kSecond = 0x4CF5AD432745937F;
  const auto low_at = [&](size_t at) { return rotate_left(word_at(at) * kFirst, 31) * kSecond; };
  const auto high_at = [&](size_t at) { return rotate_left(word_at(at + 8) * kSecond, 33) * kFirst; };
  const auto finish = [](uint64_t state) {
    state = (state ^ state >> 33) * 0xFF51AFD7ED558CCD;
    state = (state ^ state >> 33) * 0xC4CEB9FE1A85EC53;
    return state ^ state >> 33;
  };
  uint64_t low = 0;
  uint64_t high = 0;
  size_t at = 0;
  for (; size - at >= 16; at += 16) {
    low = (rotate_left(low ^ low_at(at), 27) + high) * 5 + 0x52DCE729;
    high = (rotate_left(high ^ high_at(at), 31) + low) * 5 + 0x38495AB5;
  }
  high ^= high_at(at) ^ size;
  low = (low ^ low_at(at) ^ size) + high;
  high = finish(high + low);
  hash[0] = finish(low) + high;
  hash[1] = high + hash[0];
}

// BKDR, SDBM and RS: three words.
template <typename WordAt>
BITSIFT_HOST_DEVICE void textbook_hashes(size_t size, WordAt word_at, uint64_t* hash) {
  uint64_t bkdr = 0;
  uint64_t sdbm = 0;
  uint64_t rs = 0;
  uint64_t factor = 63689;
  for (size_t at = 0; at < size; ++at, factor *= 378551) {
    const uint64_t byte = word_at(at) & 0xFF;
    bkdr = bkdr * 131 + byte;
    sdbm = sdbm * 65599 + byte;
    rs = rs * factor + byte;
  }
  hash[0] = bkdr;
  hash[1] = sdbm;
  hash[2] = rs;
}

}  // namespace bitsift
