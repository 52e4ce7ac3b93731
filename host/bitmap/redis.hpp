#pragma once

// A Redis bitmap is a string whose bits count from the top of each byte. Its length is part of its value.

#include "host/bitmap/file.hpp"
#include "host/input/byte_stream.hpp"
#include "host/output/byte_sink.hpp"

namespace bitsift {

// How long a string becomes when this bit is set or cleared; 0 for a value that Redis cannot hold.
constexpr uint64_t redis_bytes_to_reach(BitmapValue value) {
  return kNarrowValues.holds(value) ? static_cast<uint64_t>(value) / 8 + 1 : 0;
}

// Returns the length of the string. Errors carry `name`.
uint64_t read_redis(ByteStream& in, const std::string& name, ChunkSink& sink);
void write_redis(const BitmapFile& file, ByteSink& out);

// The values that BITCOUNT counts between these byte indexes, which may be negative. The range may be empty.
ValueRange values_in_bytes(const BitmapFile& file, int64_t start, int64_t end);

}  // namespace bitsift
