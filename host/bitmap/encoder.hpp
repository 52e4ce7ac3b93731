#pragma once

#include "host/bitmap/chunk.hpp"

// Each function passes a chunk to the sink in its smallest form, unless it is empty. The form depends only on
// the values, so equal sets are saved as equal bytes.
namespace bitsift {

void encode_bits(uint64_t key, ChunkWords words, ChunkSink& sink);
// The offsets ascend.
void encode_offsets(uint64_t key, std::span<const uint16_t> offsets, ChunkSink& sink);

}  // namespace bitsift
