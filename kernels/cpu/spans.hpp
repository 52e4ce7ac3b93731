#pragma once

#include <array>
#include <numeric>
#include <string_view>

#include "kernels/rows.hpp"

namespace bitsift::cpu {

// A column with an entry for each row of a batch, and room for a vector to pass the last.
template <typename T>
struct alignas(64) Column : std::array<T, kBatchRows + 16> {};

// The start of a field that a record lacks. Its size is 0.
inline constexpr uint32_t kMissingField = ~uint32_t{0};

// A batch of stretches of one padded text, in columns that vectors can load.
struct Spans {
  const char* text = nullptr;
  size_t size = 0;
  Column<uint32_t> starts;
  Column<uint32_t> sizes;

  std::string_view operator[](size_t row) const { return {text + starts[row], sizes[row]}; }
  bool is_missing(size_t row) const { return starts[row] == kMissingField; }
  size_t bytes() const { return std::accumulate(sizes.data(), sizes.data() + size, size_t{0}); }
  // To a part of the text, or to missing if `part` has no data.
  void set(size_t row, std::string_view part) {
    starts[row] = part.data() != nullptr ? static_cast<uint32_t>(part.data() - text) : kMissingField;
    sizes[row] = static_cast<uint32_t>(part.size());
  }
};

// Hides a value from the optimiser, which would turn some scalar loops into much slower vector ones.
template <typename T>
inline T opaque(T value) {
  asm("" : "+r"(value));
  return value;
}

}  // namespace bitsift::cpu
