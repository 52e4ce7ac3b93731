#pragma once

// Between the chunks of a bitmap and the engine's rows.

#include <memory>

#include "host/bitmap/file.hpp"
#include "kernels/cpu/bit_lister.hpp"

namespace bitsift {

// The values of a saved bitmap that lie in a range, in order.
class ValueReader {
 public:
  ValueReader(const BitmapFile& file, ValueRange range);

  // Empty at the end. Valid until the next call.
  Rows next();

 private:
  bool list_next_chunk();

  const BitmapType type_;
  const ValueRange range_;
  ChunkCursor cursor_;
  const std::unique_ptr<uint16_t[]> offsets_ = std::make_unique_for_overwrite<uint16_t[]>(kChunkValues);
  BitmapValue base_ = 0;
  std::span<const uint16_t> left_;
  uint64_t keys_[kBatchRows];
};

// Makes chunks of distinct integers or addresses that come in order. A plane's bits are taken as they are.
class ChunkMaker final : public cpu::BitSink {
 public:
  explicit ChunkMaker(ChunkSink& sink) : sink_(sink) {}

  void add(const Rows& rows) override;
  void add_bits(Lane lane, uint64_t first_key, std::span<const uint64_t> words) override;
  void flush();

 private:
  ChunkSink& sink_;
  const std::unique_ptr<uint16_t[]> offsets_ = std::make_unique_for_overwrite<uint16_t[]>(kChunkValues);
  size_t count_ = 0;
  uint64_t key_ = kEndKey;
};

}  // namespace bitsift
