#pragma once

// The vector kernels of Bloom filters. The tests compare them with kernels/bloom/.

#include <span>
#include <string_view>

#include "kernels/bloom/view.hpp"

namespace bitsift::cpu {

// XXH64 of the lowest `bytes`, 4 or 8, of each key. `hashes` may be the keys.
void xxh64_integers(std::span<const uint64_t> keys, unsigned bytes, uint64_t* hashes);
void xxh64_padded_texts(std::span<const std::string_view> keys, uint64_t* hashes);

// These are for bit blocks. Nobody else may write to a filter while a key is added.
void add_to_blocks(const BloomView& filter, std::span<const uint64_t> hashes);
void probe_blocks(const BloomView& filter, std::span<const uint64_t> hashes, bool* found);
// Probes and then adds each key in turn.
void probe_and_add_to_blocks(const BloomView& filter, std::span<const uint64_t> hashes, bool* found);

struct BloomMarks {
  uint64_t cells = 0;
  double block_rates = 0;  // the sum over blocks of the chance that a new key finds all its cells marked
};

BloomMarks count_marks(const BloomView& filter);

}  // namespace bitsift::cpu
