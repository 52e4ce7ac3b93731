#pragma once

// Chunks one after another, as a saved bitmap's blocks hold them. Buffers are aligned to 8.

#include <optional>

#include "host/bitmap/chunk.hpp"

namespace bitsift {

// With its key, its size and its padding.
inline constexpr size_t kMostPackedChunkBytes = kChunkBytes + 24;
// A block takes chunks until it has this much.
inline constexpr size_t kFullBlockBytes = size_t{64} << 10;
inline constexpr size_t kMostBlockBytes = kFullBlockBytes + kMostPackedChunkBytes;

class BlockPacker {
 public:
  // No chunk's key is below `base_key`.
  BlockPacker(char* buffer, uint64_t base_key) : start_(buffer), at_(buffer), key_(base_key) {}

  // The buffer must have room for kMostPackedChunkBytes more. Returns the copy.
  BitmapChunk add(const BitmapChunk& chunk);
  std::string_view bytes() const { return {start_, at_}; }

 private:
  void add_varint(uint64_t value);

  char* start_;
  char* at_;
  uint64_t key_;
};

class BlockParser {
 public:
  BlockParser() = default;
  BlockParser(std::string_view bytes, uint64_t base_key) : bytes_(bytes), key_(base_key) {}

  bool ended() const { return at_ == bytes_.size(); }
  // Nothing if the bytes are no chunk. It does not look inside the chunk.
  std::optional<BitmapChunk> next();

 private:
  std::optional<uint64_t> next_varint();

  std::string_view bytes_;
  size_t at_ = 0;
  uint64_t key_ = 0;
};

}  // namespace bitsift
