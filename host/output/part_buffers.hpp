#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "host/memory/block_pool.hpp"
#include "host/output/part_folder.hpp"
#include "kernels/bytes.hpp"

namespace bitsift {

// A buffer for each file of a folder. One thread at a time appends. A full buffer knows its place in its
// file, so any threads can write such buffers meanwhile.
class PartBuffers {
 public:
  // What it takes for each part beyond `memory`.
  static constexpr size_t kBytesPerPart = 768;

  PartBuffers(const PartFolder& folder, size_t memory);

  // `record` is padded. Appends it, and then `end` if `has_end`.
  void append_record(size_t part, std::string_view record, char end, bool has_end) {
    Cursor& cursor = cursors_[part];
    if (record.size() >= static_cast<size_t>(cursor.end - cursor.at)) [[unlikely]] {
      append(part, record);
      return append(part, {&end, has_end});
    }
    char* const at = cursor.at;
    cursor.at = at + record.size() + has_end;
    copy_padded(at, record);
    at[record.size()] = end;
    __builtin_prefetch(at + record.size() + 2 * kPadding, 1);
  }
  void append(size_t part, std::string_view bytes);

  // Thread-safe.
  void write_full_buffers();
  // Ends the appending, after which all buffers count as full.
  void seal();
  void prefer_huge_pages() const { pool_.prefer_huge_pages(); }

 private:
  struct Cursor {
    char* at = nullptr;
    char* end = nullptr;
  };
  struct Filled {
    size_t part;
    uint64_t offset;
    char* start;
    size_t size;
  };

  void retire(size_t part);
  void write(const Filled& buffer);

  const PartFolder& folder_;
  BlockPool pool_;
  std::vector<Cursor> cursors_;
  std::vector<uint64_t> offsets_;  // of each buffer in its file
  std::mutex mutex_;
  std::deque<Filled> full_;
  std::atomic<size_t> waiting_ = 0;  // those, and those being written
};

}  // namespace bitsift
