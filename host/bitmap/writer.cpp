#include "host/bitmap/writer.hpp"

#include <algorithm>

#include "host/bitmap/encoder.hpp"
#include "host/bitmap/redis.hpp"

namespace bitsift {

void BitmapWriter::add(const BitmapChunk& chunk) {
  if (chunk.key == last_.key) return join_with_last(chunk);
  end_chunk();
  if (packer_.bytes().size() >= kFullBlockBytes) end_block();
  if (packer_.bytes().empty()) {
    block_key_ = chunk.key;
    packer_ = {buffer_.get(), block_key_};
  }
  before_last_ = packer_;
  last_ = packer_.add(chunk);
}

void BitmapWriter::join_with_last(const BitmapChunk& chunk) {
  ChunkBits bits;
  bits.assign(last_);
  bits.combine(cpu::BitOp::kOr, chunk);
  packer_ = before_last_;
  last_ = {};
  encode_bits(chunk.key, bits.words, *this);
}

void BitmapWriter::end_chunk() {
  if (last_.key == kEndKey) return;
  ++fields_.chunks;
  block_values_ += last_.count();
  fields_.redis_bytes =
      std::max(fields_.redis_bytes, redis_bytes_to_reach(first_value_of(last_.key) + last_.last_offset()));
  last_ = {};
}

void BitmapWriter::end_block() {
  saved_.append(packer_.bytes(), block_key_, block_values_);
  packer_ = {buffer_.get(), 0};
  block_values_ = 0;
}

void BitmapWriter::commit(BitmapType type, uint64_t least_redis_bytes) {
  end_chunk();
  if (!packer_.bytes().empty()) end_block();
  saved_.commit(std::array{static_cast<uint64_t>(type), std::max(fields_.redis_bytes, least_redis_bytes),
                           fields_.chunks});
}

}  // namespace bitsift
