#pragma once

// Roaring's portable formats, through CRoaring. The 64-bit one is a list of 32-bit bitmaps. One of those at a
// time is held, both serialized and not, and it is an error if that takes more than `memory`.

#include "host/bitmap/file.hpp"
#include "host/input/byte_stream.hpp"
#include "host/output/byte_sink.hpp"

namespace bitsift {

enum class RoaringWidth : uint8_t { k32, k64 };

// Errors carry `name`.
void read_roaring(RoaringWidth width, ByteStream& in, const std::string& name, uint64_t memory,
                  ChunkSink& sink);
void write_roaring(RoaringWidth width, const BitmapFile& file, uint64_t memory, ByteSink& out);

}  // namespace bitsift
