#pragma once

// Vector kernels that turn a batch of keys into integers.

#include "kernels/cpu/spans.hpp"
#include "kernels/key_spec.hpp"
#include "kernels/parse.hpp"

namespace bitsift::cpu {

// A lane as one bit of a set. Text is the absence of all.
constexpr uint32_t flag_of(Lane lane) { return lane == Lane::kBytes ? 0 : 1U << static_cast<unsigned>(lane); }

struct Numbers {
  Column<uint64_t> values;
  Column<uint32_t> flags;  // of each row's lane
  uint32_t all_flags = 0;
  size_t texts = 0;  // the rows that are no numbers
};

// What parse_plain_number makes of each key. Without `find_addresses`, an address is text.
void parse_plain_numbers(const Spans& keys, bool find_addresses, Numbers& numbers);

// Whether a padded key is surely an IPv6 address that is already spelt as RFC 5952 has it.
bool is_plain_ipv6(std::string_view key);

// Reads `count` little-endian integers.
void read_binary(const char* bytes, size_t count, Binary type, Numbers& numbers);

}  // namespace bitsift::cpu
