#pragma once

#include <cstdint>
#include <span>

namespace bitsift::cpu {

// The jump hash of each key, for 1 to 2^31 - 1 buckets.
void jump_hashes(std::span<const uint64_t> keys, uint32_t buckets, uint32_t* found);

}  // namespace bitsift::cpu
