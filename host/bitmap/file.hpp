#pragma once

#include <memory>
#include <optional>

#include "host/bitmap/block.hpp"
#include "host/saved/reader.hpp"

namespace bitsift {

inline constexpr uint64_t kMostRedisBytes = uint64_t{1} << 29;

// The fields of a saved bitmap. In its directory, a block has the key of its first chunk and the count of its
// values.
struct BitmapFields {
  uint64_t type = 0;
  // The length of the Redis string: it covers the values of kNarrowValues that are or ever were in the set.
  uint64_t redis_bytes = 0;
  uint64_t chunks = 0;
};

// An open saved bitmap. Threads may share it, each with cursors of its own.
class BitmapFile {
 public:
  // An empty set that has no file.
  explicit BitmapFile(BitmapType type) : fields_{static_cast<uint64_t>(type)} {}
  explicit BitmapFile(SavedReader saved);
  // As SavedReader takes them.
  explicit BitmapFile(const std::string& path, const std::string& temp_dir = {});

  const SavedReader& saved() const { return *saved_; }
  BitmapType type() const { return static_cast<BitmapType>(fields_.type); }
  const BitmapFields& fields() const { return fields_; }
  std::span<const SavedBlock> blocks() const { return saved_ ? saved_->blocks() : std::span<SavedBlock>(); }
  // The key of a block's first chunk, or kEndKey for the block after the last.
  uint64_t key_of(size_t block) const { return block < blocks().size() ? blocks()[block].key : kEndKey; }
  // The memory that it holds.
  size_t footprint() const { return sizeof *this + blocks().size_bytes(); }

 private:
  std::optional<SavedReader> saved_;
  BitmapFields fields_;
};

// A position among the chunks of a saved bitmap. It reads a block only when it must look inside.
class ChunkCursor {
 public:
  // At the first chunk whose key is not below `key`.
  explicit ChunkCursor(const BitmapFile& file, uint64_t key = 0);

  // kEndKey after the last chunk.
  uint64_t key() const { return chunk_.key; }
  // Valid until the cursor moves.
  const BitmapChunk& chunk();
  void advance();
  // Forward only.
  void seek(uint64_t wanted);

 private:
  void go_before(size_t block);
  void parse_chunk(uint64_t least_key, uint64_t end_key);

  const BitmapFile* file_;
  std::unique_ptr<char[]> buffer_;
  size_t block_ = 0;
  BlockParser parser_;
  BitmapChunk chunk_;  // has only its key until the block is read
};

}  // namespace bitsift
