#pragma once

#include "host/bitmap/file.hpp"
#include "host/saved/writer.hpp"

namespace bitsift {

// Saves a bitmap as its chunks come, holding one block. A chunk may come in several parts, one after another.
class BitmapWriter final : public ChunkSink {
 public:
  // `saved` is of the kind kBitmap, and has no blocks yet.
  explicit BitmapWriter(SavedWriter& saved) : saved_(saved) {}

  void add(const BitmapChunk& chunk) override;
  // The Redis string is `least_redis_bytes` long, or as long as the values need.
  void commit(BitmapType type, uint64_t least_redis_bytes = 0);

 private:
  void join_with_last(const BitmapChunk& chunk);
  void end_chunk();
  void end_block();

  SavedWriter& saved_;
  const std::unique_ptr<char[]> buffer_ = std::make_unique_for_overwrite<char[]>(kMostBlockBytes);
  BlockPacker packer_{buffer_.get(), 0};
  uint64_t block_key_ = 0;
  uint64_t block_values_ = 0;
  // The chunk that more may still join, and the packer as it was without it.
  BitmapChunk last_;
  BlockPacker before_last_ = packer_;
  BitmapFields fields_;
};

}  // namespace bitsift
