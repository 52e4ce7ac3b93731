#pragma once

// The choices that make a Bloom filter. The values are saved in files.

#include <cstdint>

namespace bitsift {

enum class BloomLayout : uint8_t {
  kBlock = 0,     // Parquet's split-block filter: one cache line for each key
  kClassic = 1,   // Guava's: the least space at low rates
  kTextbook = 2,  // three simple string hashes, for comparison; it makes no promise of a rate
};

// What is hashed of a key.
enum class BloomKey : uint8_t {
  kText = 0,     // its bytes
  kInt32 = 1,    // four little-endian bytes
  kInt64 = 2,    // eight
  kAddress = 3,  // an IP address in its canonical spelling
};

}  // namespace bitsift
