#include "host/store/spill_area.hpp"

#include <fcntl.h>

#include <utility>

#include "host/memory/pages.hpp"
#include "host/temp_file.hpp"

namespace bitsift {
namespace {

// A job may split thousands of partitions, each into a short-lived file. Writing over one that is still
// cached is much faster than making another, so small files are kept for that.
constexpr uint64_t kMostBytesToKeep = 256 * kMiB;
// Where the file system can, space is reserved in such steps, which saves it the accounting for each page.
constexpr uint64_t kReserveStep = 16 * kMiB;

}  // namespace

void SpillFile::append(std::span<const std::string_view> pieces) {
  uint64_t bytes = 0;
  for (const std::string_view piece : pieces) bytes += piece.size();
  const uint64_t offset = grow(bytes);
  file_->write_at(offset, pieces);
}

uint64_t SpillFile::grow(uint64_t bytes) {
  if (!file_) {
    const std::lock_guard lock(area_.mutex_);
    if (area_.used_files_.empty()) area_.used_files_.push_back(create_temp_file(area_.directory_));
    file_ = std::move(area_.used_files_.back());
    area_.used_files_.pop_back();
  }
  if (const uint64_t steps = (size_ + bytes) / kReserveStep; steps > size_ / kReserveStep) {
    ::fallocate(file_->descriptor(), 0, static_cast<off_t>(steps * kReserveStep), kReserveStep);
  }
  if (area_.bytes_written_.fetch_add(bytes) == 0 && area_.on_first_write_) area_.on_first_write_();
  return std::exchange(size_, size_ + bytes);
}

void SpillFile::close() {
  if (file_ && size_ <= kMostBytesToKeep) {
    const std::lock_guard lock(area_.mutex_);
    area_.used_files_.push_back(std::move(*file_));
  }
  file_.reset();
  size_ = 0;
}

}  // namespace bitsift
