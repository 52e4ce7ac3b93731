#include "host/bitmap/file.hpp"

#include <algorithm>

namespace bitsift {
namespace {

// One past the greatest key that the type allows.
uint64_t end_key_of(BitmapType type) { return chunk_key_of(all_values_of(type).high) + 1; }

}  // namespace

BitmapFile::BitmapFile(const std::string& path, const std::string& temp_dir)
    : BitmapFile(SavedReader(path, SavedKind::kBitmap, temp_dir)) {}

BitmapFile::BitmapFile(SavedReader saved)
    : saved_(std::move(saved)),
      fields_(load<BitmapFields>(saved_->fields(sizeof(BitmapFields) / sizeof(uint64_t)).data())) {
  if (fields_.type > static_cast<uint64_t>(BitmapType::kIpv4) || fields_.redis_bytes > kMostRedisBytes ||
      fields_.chunks > saved_->content_bytes()) {
    saved_->fail_damaged("its fields make no sense");
  }
  uint64_t least_key = chunk_key_of(all_values_of(type()).low);
  for (const SavedBlock& block : blocks()) {
    if (block.key < least_key || block.key >= end_key_of(type())) {
      saved_->fail_damaged("its blocks are out of order");
    }
    least_key = block.key + 1;
  }
}

ChunkCursor::ChunkCursor(const BitmapFile& file, uint64_t key) : file_(&file) {
  go_before(0);
  seek(key);
}

void ChunkCursor::go_before(size_t block) {
  block_ = block;
  chunk_ = {.key = file_->key_of(block)};
}

void ChunkCursor::parse_chunk(uint64_t least_key, uint64_t end_key) {
  const std::optional<BitmapChunk> next = parser_.next();
  if (!next || next->key < least_key || next->key >= end_key || !next->is_sound()) {
    file_->saved().fail_damaged("a block does not hold what a bitmap's must");
  }
  chunk_ = *next;
}

const BitmapChunk& ChunkCursor::chunk() {
  if (chunk_.bytes.empty()) {
    if (!buffer_) buffer_ = std::make_unique_for_overwrite<char[]>(kMostBlockBytes);
    const std::span<char> bytes = file_->saved().read(block_, {buffer_.get(), kMostBlockBytes});
    parser_ = {{bytes.data(), bytes.size()}, key()};
    parse_chunk(key(), key() + 1);
  }
  return chunk_;
}

void ChunkCursor::advance() {
  chunk();
  if (parser_.ended()) return go_before(block_ + 1);
  parse_chunk(key() + 1, std::min(file_->key_of(block_ + 1), end_key_of(file_->type())));
}

void ChunkCursor::seek(uint64_t wanted) {
  const std::span<const SavedBlock> blocks = file_->blocks();
  if (wanted >= kEndKey) return go_before(blocks.size());
  if (wanted >= file_->key_of(block_ + 1)) {
    go_before(std::ranges::upper_bound(blocks, wanted, {}, &SavedBlock::key) - blocks.begin() - 1);
  }
  while (key() < wanted) advance();
}

}  // namespace bitsift
