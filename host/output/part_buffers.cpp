#include "host/output/part_buffers.hpp"

#include <algorithm>
#include <utility>

namespace bitsift {
namespace {

static_assert(kBlockGap >= kPadding);  // a record may be copied past the end of its buffer

constexpr size_t kLeastBufferBytes = 256;
constexpr size_t kMostBufferBytes = 256 * kKiB;
// More would make longer writes, which do not repay the fresh pages.
constexpr size_t kMostMemory = 128 * kMiB;

// Parts fill in step, so each may need a second buffer before its first is written.
BlockPool make_pool(size_t parts, size_t memory) {
  const size_t blocks = 2 * parts + 8;
  const size_t bytes = std::bit_floor(std::min(memory, kMostMemory) / blocks);
  return {std::clamp(bytes, kLeastBufferBytes, kMostBufferBytes), blocks, 0};
}

}  // namespace

PartBuffers::PartBuffers(const PartFolder& folder, size_t memory)
    : folder_(folder),
      pool_(make_pool(folder.parts(), memory)),
      cursors_(folder.parts()),
      offsets_(folder.parts()) {}

void PartBuffers::append(size_t part, std::string_view bytes) {
  Cursor& cursor = cursors_[part];
  while (!bytes.empty()) {
    if (cursor.at == cursor.end) {
      retire(part);
      char* const block = pool_.take();
      cursor = {block, block + pool_.block_bytes()};
    }
    const size_t size = bytes.copy(cursor.at, cursor.end - cursor.at);
    cursor.at += size;
    bytes.remove_prefix(size);
  }
}

// It keeps a block available for every part that may still need its first.
void PartBuffers::retire(size_t part) {
  const Cursor cursor = std::exchange(cursors_[part], {});
  if (cursor.at == nullptr) return;
  char* const start = cursor.end - pool_.block_bytes();
  const Filled buffer{part, offsets_[part], start, static_cast<size_t>(cursor.at - start)};
  offsets_[part] += buffer.size;
  if (waiting_ >= pool_.capacity() - folder_.parts()) return write(buffer);
  ++waiting_;
  const std::lock_guard lock(mutex_);
  full_.push_back(buffer);
}

void PartBuffers::write(const Filled& buffer) {
  const std::string_view bytes(buffer.start, buffer.size);
  folder_.write_at(buffer.part, buffer.offset, {&bytes, 1});
  pool_.give(buffer.start);
}

void PartBuffers::write_full_buffers() {
  for (;; --waiting_) {
    std::unique_lock lock(mutex_);
    if (full_.empty()) return;
    const Filled buffer = full_.front();
    full_.pop_front();
    lock.unlock();
    write(buffer);
  }
}

void PartBuffers::seal() {
  for (size_t part = 0; part < cursors_.size(); ++part) retire(part);
}

}  // namespace bitsift
