#pragma once

// IP addresses in all their spellings. The plain spelling of IPv4 has a faster road, in parse.hpp.

#include <cstdint>
#include <optional>
#include <string_view>

namespace bitsift {

struct Address {
  __uint128_t value = 0;
  bool is_ipv4 = false;

  unsigned bits() const { return is_ipv4 ? 32 : 128; }
  // The bits that lie past a prefix of this length.
  __uint128_t host_mask(unsigned prefix) const {
    return prefix >= bits() ? 0 : ~__uint128_t{0} >> (128 - bits() + prefix);
  }
};

// Drops blanks, brackets, a port and a zone. An IPv4-mapped address is that IPv4 address.
std::optional<Address> parse_address(std::string_view text);

struct AddressRange {
  bool is_ipv4 = false;
  __uint128_t first = 0;
  __uint128_t last = 0;

  auto operator<=>(const AddressRange&) const = default;
  bool holds(const Address& address) const {
    return address.is_ipv4 == is_ipv4 && address.value >= first && address.value <= last;
  }
};

// CIDR, or a single address.
std::optional<AddressRange> parse_address_range(std::string_view text);

inline constexpr size_t kMaxIpv6Bytes = 39;

// As RFC 5952 has it. Returns the end.
char* write_ipv6(__uint128_t address, char* out);

}  // namespace bitsift
