#pragma once

// Option values from their text. Each error names the option and what it takes.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "host/error.hpp"
#include "kernels/key_spec.hpp"

namespace bitsift::cli {

template <typename Value, size_t Size>
using Choices = std::array<std::pair<std::string_view, Value>, Size>;

template <typename Value, size_t Size>
std::string names(const Choices<Value, Size>& choices) {
  return fmt::to_string(fmt::join(std::views::keys(choices), "|"));
}

template <typename Value, size_t Size>
Value choose(std::string_view option, std::string_view text, const Choices<Value, Size>& choices) {
  for (const auto& [name, value] : choices) {
    if (name == text) return value;
  }
  fail("{} '{}': use one of {}", option, text, names(choices));
}

inline constexpr Choices<Binary, 4> kBinaries = {
    {{"u32", Binary::kU32}, {"i32", Binary::kI32}, {"u64", Binary::kU64}, {"i64", Binary::kI64}}};

// Such as 0.5 or 1e-7. Empty if it is no number.
std::optional<double> parse_real(std::string_view text);

// The value of --fpr.
double parse_rate(std::string_view text);

// One byte, typed as itself or as \t, \r, \n or \0.
char parse_byte(std::string_view option, std::string_view text);

// Such as "1", "7,1" or "2-4".
std::vector<unsigned> parse_fields(std::string_view text);

}  // namespace bitsift::cli
