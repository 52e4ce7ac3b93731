#include "host/input/formats/addresses.hpp"

#include "host/output/digits.hpp"
#include "kernels/address.hpp"

namespace bitsift {

FieldPtr as_addresses(FieldPtr field, std::optional<NetworkBits> prefix) {
  return cpu::make_field(
      [field = std::move(field), prefix](const cpu::Spans& records, cpu::Spans& values, cpu::Room& room) {
        field->read(records, values, room);
        rewrite(values, values.bytes() + values.size * (kMaxIpv6Bytes + 4), room, [&](size_t row, char* out) {
          const std::optional<Address> address = parse_address(values[row]);
          if (!address) return copy_value(values, row, out);
          const NetworkBits kept = prefix.value_or(NetworkBits{});
          const unsigned bits = address->is_ipv4 ? kept.ipv4 : kept.ipv6;
          const __uint128_t network = address->value & ~address->host_mask(bits);
          out = address->is_ipv4 ? write_ipv4(static_cast<uint64_t>(network), out) : write_ipv6(network, out);
          return prefix ? write_unsigned(bits, std::fill_n(out, 1, '/')) : out;
        });
      });
}

cpu::StepPtr require_address(FieldPtr field) {
  return cpu::make_step([field = std::move(field)](cpu::Batch& batch) {
    field->read(batch.records, batch.values, batch.room);
    batch.keep_if([&](size_t row) {
      const std::string_view text = batch.values[row];
      return text.empty() || parse_address(text) || batch.reject_bad(row, text, "is not an IP address");
    });
  });
}

}  // namespace bitsift
