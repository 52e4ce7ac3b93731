#include "kernels/address.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <tuple>

#include "kernels/bytes.hpp"
#include "kernels/parse.hpp"

namespace bitsift {
namespace {

constexpr __uint128_t kIpv4Mapped = 0xFFFF;

bool is_port(std::string_view text) {
  return text.size() > 1 && text.size() <= 6 && text.front() == ':' &&
         std::ranges::all_of(text.substr(1), is_digit);
}

std::optional<Address> parse_ipv6(std::string_view text) {
  text = text.substr(0, text.find('%'));
  std::array<char, INET6_ADDRSTRLEN> spelling{};
  if (text.size() >= spelling.size() || text.find('\0') != std::string_view::npos) return std::nullopt;
  text.copy(spelling.data(), text.size());
  std::array<uint64_t, 2> halves{};
  if (::inet_pton(AF_INET6, spelling.data(), halves.data()) != 1) return std::nullopt;
  const __uint128_t value = __uint128_t{__builtin_bswap64(halves[0])} << 64 | __builtin_bswap64(halves[1]);
  return value >> 32 == kIpv4Mapped ? Address{static_cast<uint32_t>(value), true} : Address{value};
}

}  // namespace

std::optional<Address> parse_address(std::string_view text) {
  text = trim_blanks(text);
  if (text.starts_with('[')) {
    const size_t close = text.find(']');
    if (close == std::string_view::npos) return std::nullopt;
    if (close + 1 < text.size() && !is_port(text.substr(close + 1))) return std::nullopt;
    return parse_ipv6(text.substr(1, close - 1));
  }
  const size_t colon = std::min(text.find(':'), text.size());
  if (colon < text.size() && !is_port(text.substr(colon))) return parse_ipv6(text);
  const Number number = parse_plain_ipv4(text.data(), text.data() + colon);
  return number.lane == Lane::kIpv4 ? std::optional(Address{number.value, true}) : std::nullopt;
}

std::optional<AddressRange> parse_address_range(std::string_view text) {
  text = trim_blanks(text);
  const size_t slash = text.find('/');
  const std::optional<Address> address = parse_address(text.substr(0, slash));
  if (!address) return std::nullopt;
  uint64_t prefix = address->bits();
  if (slash != std::string_view::npos) {
    const Number length = parse_digits(text.data() + slash + 1, text.data() + text.size(), false);
    const bool is_mapped = address->is_ipv4 && std::ranges::count(text, ':') > 1;
    prefix = length.value - (is_mapped ? 96 : 0);
    if (length.lane == Lane::kBytes || prefix > address->bits()) return std::nullopt;
  }
  const __uint128_t hosts = address->host_mask(static_cast<unsigned>(prefix));
  return AddressRange{address->is_ipv4, address->value & ~hosts, address->value | hosts};
}

// inet_ntop would take several times as long, and spells some addresses with dots.
char* write_ipv6(__uint128_t address, char* out) {
  constexpr int kGroups = 8;
  std::array<uint16_t, kGroups> groups{};
  int gap_end = -1;
  int gap_size = 1;  // a single zero is written out
  for (int i = 0, zeros = 0; i < kGroups; ++i) {
    groups[i] = static_cast<uint16_t>(address >> (112 - 16 * i));
    zeros = groups[i] == 0 ? zeros + 1 : 0;
    if (zeros > gap_size) std::tie(gap_end, gap_size) = std::pair(i + 1, zeros);
  }
  for (int i = 0; i < kGroups; ++i) {
    if (i == gap_end - gap_size) {
      out = std::fill_n(out, 2, ':');
      i = gap_end - 1;
      continue;
    }
    if (i > 0 && i != gap_end) *out++ = ':';
    out = std::to_chars(out, out + 4, groups[i], 16).ptr;
  }
  return out;
}

}  // namespace bitsift
