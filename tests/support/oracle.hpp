#pragma once

// The contract, on plain containers and the C library. It shares no code with the engine.

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "pipelines/answers.hpp"

namespace bitsift::test {

struct OrderedKey {
  enum Class : uint8_t { kInteger, kAddress, kText };

  // With `as_text`, every key sorts by its bytes.
  OrderedKey(std::string key, bool as_text);
  auto operator<=>(const OrderedKey&) const = default;

  Class kind = kText;
  __int128_t value = 0;
  std::string text;
};

using Counts = std::map<OrderedKey, uint64_t>;

Counts count_plainly(const std::vector<std::string>& keys, bool as_text = false);
std::string print_counts(const Counts& counts);
std::string print_top(const Counts& counts, size_t k);
std::string print_keys(const Counts& counts, uint64_t min_count, uint64_t max_count);

std::string join_lines(const std::vector<std::string>& lines);
std::string sort_lines(const std::string& text);

// Where two long outputs first differ, or nothing if they do not.
std::string first_difference(const std::string& actual, const std::string& expected);

}  // namespace bitsift::test
