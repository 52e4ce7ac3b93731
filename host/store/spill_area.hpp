#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/file.hpp"

namespace bitsift {

// Where a job's temporary files go, and how much it has written to them.
class SpillArea {
 public:
  SpillArea(std::string directory, std::atomic<uint64_t>& bytes_written,
            std::function<void()> on_first_write = {})
      : directory_(std::move(directory)),
        bytes_written_(bytes_written),
        on_first_write_(std::move(on_first_write)) {}

  const std::string& directory() const { return directory_; }

 private:
  friend class SpillFile;

  const std::string directory_;
  std::atomic<uint64_t>& bytes_written_;
  const std::function<void()> on_first_write_;
  std::mutex mutex_;
  std::vector<File> used_files_;
};

// An unlinked file that grows at its end, made on the first write. Reads may overlap a write.
class SpillFile {
 public:
  explicit SpillFile(SpillArea& area) : area_(area) {}

  uint64_t size() const { return size_; }
  void read(uint64_t offset, std::span<char> into) const { file_->read_at(offset, into); }
  void append(std::span<const std::string_view> pieces);
  // Adds room, for `write` to fill later, and returns where it starts.
  uint64_t grow(uint64_t bytes);
  void write(uint64_t offset, std::string_view bytes) const { file_->write_at(offset, {&bytes, 1}); }
  void close();

 private:
  SpillArea& area_;
  std::optional<File> file_;
  uint64_t size_ = 0;
};

}  // namespace bitsift
