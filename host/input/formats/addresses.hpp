#pragma once

#include "host/input/formats/format.hpp"

namespace bitsift {

// Each value that is an address in its one spelling or, with `prefix`, as its network, such as 192.0.2.0/24.
// Other values stay as they are.
FieldPtr as_addresses(FieldPtr field, std::optional<NetworkBits> prefix);

// Makes a record whose value is not an address a bad one.
cpu::StepPtr require_address(FieldPtr field);

}  // namespace bitsift
