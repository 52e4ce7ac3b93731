#pragma once

#include <cstdint>
#include <optional>

#include "kernels/key_spec.hpp"

namespace bitsift::datagen {

enum class Kind { kLog, kJsonl, kIps, kInts, kQueries };

// Decides every byte of a generated input. Each row draws a rank below `distinct`, and the rank alone
// decides the row's key, so datasets that differ only in their seed overlap.
struct Dataset {
  Kind kind = Kind::kLog;
  uint64_t rows = 0;
  uint64_t seed = 1;
  std::optional<uint64_t> distinct;  // Absent: the kind's default.
  std::optional<double> skew;        // The Zipf exponent; 0 is flat. Absent: the kind's default.
  unsigned bits = 32;                // The width of integers: 32 or 63.
  Binary encoding = Binary::kNone;

  uint64_t possible_keys() const;
  double zipf_exponent() const;
  // Throws an Error that names the option at fault.
  void validate() const;
};

inline constexpr unsigned kQueryBits = 40;

}  // namespace bitsift::datagen
