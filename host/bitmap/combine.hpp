#pragma once

#include "host/bitmap/file.hpp"

namespace bitsift {

// The memory that combine_chunks takes for each input.
inline constexpr size_t kCombineBytesPerInput = kMostBlockBytes + 256;

// Passes on the chunks of the result from `first_key` up to `end_key`.
void combine_chunks(BitmapOp op, std::span<const BitmapFile> inputs, uint64_t first_key, uint64_t end_key,
                    ChunkSink& sink);

// Passes on the values of the range that the bitmap lacks.
void complement_chunks(const BitmapFile& input, ValueRange range, ChunkSink& sink);

}  // namespace bitsift
