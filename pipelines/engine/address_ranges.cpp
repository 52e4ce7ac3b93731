#include "pipelines/engine/address_ranges.hpp"

#include <algorithm>

#include "host/error.hpp"

namespace bitsift {

namespace {

// Unless the list `is_of_addresses`, a comment needs a blank before it, as 192.0.2.1#53 is a key.
std::string_view without_comment(std::string_view line, bool is_of_addresses) {
  const auto* const mark = std::ranges::find_if(line, [](char c) { return c == '#' || c == ';'; });
  const bool is_comment = is_of_addresses || (mark != line.begin() && is_blank(mark[-1]));
  return trim_blanks({line.begin(), is_comment ? mark : line.end()});
}

bool begins_like_address(std::string_view line) {
  line = trim_blanks(line).substr(0, 5);
  return !line.empty() && (is_digit(line.front()) || line.find(':') != std::string_view::npos);
}

}  // namespace

cpu::StepPtr AddressRanges::gather(bool is_of_addresses, NetworkBits prefix) {
  return cpu::make_step([=, this](cpu::Batch& batch) {
    batch.keep_if([&](size_t row) {
      const std::string_view line = batch.records[row];
      if (!is_of_addresses && !begins_like_address(line)) return true;
      const std::string_view entry = without_comment(line, is_of_addresses);
      const bool has_comment = entry.end() != trim_blanks(line).end();
      const bool may_be_range =
          entry.find('/') != std::string_view::npos || (has_comment && !is_of_addresses);
      const std::optional<AddressRange> range = may_be_range ? parse_address_range(entry) : std::nullopt;
      if (range) {
        const __uint128_t hosts =
            Address{0, range->is_ipv4}.host_mask(range->is_ipv4 ? prefix.ipv4 : prefix.ipv6);
        add({range->is_ipv4, range->first & ~hosts, range->last | hosts});
      }
      if (!is_of_addresses) return true;
      if (entry.empty()) return batch.reject_as_no_record();
      if (may_be_range) return !range && batch.reject_bad(row, entry, "is not a CIDR range");
      batch.records.set(row, entry);
      return true;
    });
  });
}

void AddressRanges::add(const AddressRange& range) {
  const std::lock_guard lock(mutex_);
  ranges_.reserve(most_);  // which touches none of it
  if (ranges_.size() == most_) fail("the list has over {} address ranges; give a larger --memory", most_);
  ranges_.push_back(range);
}

// A range inside another is dropped, so the last that begins at or before an address is the one to ask.
void AddressRanges::seal() {
  std::ranges::sort(ranges_);
  size_t kept = 0;
  for (const AddressRange& range : ranges_) {
    if (kept > 0 && ranges_[kept - 1].holds({range.first, range.is_ipv4})) {
      ranges_[kept - 1].last = std::max(ranges_[kept - 1].last, range.last);
    } else {
      ranges_[kept++] = range;
    }
  }
  ranges_.resize(kept);
}

bool AddressRanges::holds(const Address& address) const {
  const auto after =
      std::ranges::upper_bound(ranges_, AddressRange{address.is_ipv4, address.value, ~__uint128_t{0}});
  return after != ranges_.begin() && after[-1].holds(address);
}

}  // namespace bitsift
