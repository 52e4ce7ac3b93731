#include "host/bitmap/redis.hpp"

#include <algorithm>

#include "host/bitmap/encoder.hpp"
#include "host/bitmap/queries.hpp"
#include "host/error.hpp"
#include "host/saved/bytes_of.hpp"

namespace bitsift {
namespace {

constexpr size_t kChunksAtOnce = 32;

void mirror_bytes(ChunkBits& bits) {
  for (uint64_t& word : bits.words) {
    word = (word & 0x0F0F0F0F0F0F0F0F) << 4 | (word >> 4 & 0x0F0F0F0F0F0F0F0F);
    word = (word & 0x3333333333333333) << 2 | (word >> 2 & 0x3333333333333333);
    word = (word & 0x5555555555555555) << 1 | (word >> 1 & 0x5555555555555555);
  }
}

}  // namespace

uint64_t read_redis(ByteStream& in, const std::string& name, ChunkSink& sink) {
  std::vector<ChunkBits> chunks(kChunksAtOnce);
  const std::span<char> buffer = writable_bytes_of(chunks);
  uint64_t length = 0;
  while (const size_t size = in.read_fully(buffer)) {
    if (length + size > kMostRedisBytes) fail("{}: longer than the 512 MiB that a Redis string can be", name);
    std::ranges::fill(buffer.subspan(size), 0);
    for (size_t i = 0; i * kChunkBytes < size; ++i) {
      mirror_bytes(chunks[i]);
      encode_bits(kZeroKey + length / kChunkBytes + i, chunks[i].words, sink);
    }
    length += size;
  }
  return length;
}

void write_redis(const BitmapFile& file, ByteSink& out) {
  require_within(file, kNarrowValues, "Redis");
  std::vector<ChunkBits> chunks(kChunksAtOnce);
  ChunkCursor cursor(file);
  uint64_t key = kZeroKey;
  for (uint64_t left = file.fields().redis_bytes; left > 0;) {
    for (ChunkBits& bits : chunks) {
      if (cursor.key() != key++) {
        bits.clear();
        continue;
      }
      bits.assign(cursor.chunk());
      mirror_bytes(bits);
      cursor.advance();
    }
    const std::string_view bytes = bytes_of(chunks).substr(0, left);
    out.write(bytes);
    left -= bytes.size();
  }
}

ValueRange values_in_bytes(const BitmapFile& file, int64_t start, int64_t end) {
  require_within(file, kNarrowValues, "--bytes; use --range");
  const auto length = static_cast<int64_t>(file.fields().redis_bytes);
  const auto index = [&](int64_t given) -> BitmapValue {
    return std::clamp<int64_t>(given < 0 ? given + length : given, 0, length);
  };
  if (start < 0 && end < 0 && start > end) return {1, 0};
  return {8 * index(start), 8 * index(end) + 7};
}

}  // namespace bitsift
