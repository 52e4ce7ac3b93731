#pragma once

#include <mutex>
#include <vector>

#include "kernels/address.hpp"
#include "kernels/cpu/steps.hpp"
#include "kernels/key_spec.hpp"

namespace bitsift {

// The CIDR ranges of a list of addresses.
class AddressRanges {
 public:
  // It takes no more than `memory`.
  explicit AddressRanges(size_t memory) : most_(memory / sizeof(AddressRange)) {}

  // The step that gathers them from the lines of a list. In one that `is_of_addresses`, ranges and comments
  // are no keys; in any other, each line is a key as well. Each is widened to whole networks of `prefix`.
  cpu::StepPtr gather(bool is_of_addresses, NetworkBits prefix);
  // Ends the gathering.
  void seal();

  bool empty() const { return ranges_.empty(); }
  bool holds(const Address& address) const;

 private:
  void add(const AddressRange& range);

  const size_t most_;
  std::mutex mutex_;
  std::vector<AddressRange> ranges_;
};

}  // namespace bitsift
