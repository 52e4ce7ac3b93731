#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/file.hpp"
#include "host/input/byte_stream.hpp"
#include "host/saved/format.hpp"

namespace bitsift {

// Copies a saved file from a stream to a temporary file, where its directory can be reached.
File copy_saved(ByteStream& stream, const std::string& temp_dir);

// An open saved file. It stays the same when the path is replaced, so readers need no lock. Only the
// directory and the fields are held in memory. Any number of threads may read at once.
//
// A file that is foreign, of another kind, newer, cut short or damaged is an Error that says which.
class SavedReader {
 public:
  // "-" is standard input. A pipe is first copied to a file in `temp_dir`, or in the default folder.
  SavedReader(const std::string& path, SavedKind kind, const std::string& temp_dir = {});
  // `file` is a regular one. Errors carry `name`.
  SavedReader(File file, std::string name, SavedKind kind);

  const std::string& name() const { return name_; }
  uint64_t file_bytes() const { return file_bytes_; }
  // Fails unless there are `count`.
  std::span<const uint64_t> fields(size_t count) const;
  std::span<const SavedBlock> blocks() const { return blocks_; }
  size_t size_of(size_t block) const { return blocks_[block].end - start_of(block); }
  // Of all blocks together.
  uint64_t content_bytes() const { return start_of(blocks_.size()) - start_of(0); }

  // Reads and checks a block, and returns the front of `room` that it fills.
  std::span<char> read(size_t block, std::span<char> room) const;
  // Reads and checks all blocks, end to end, on OpenMP threads. Fails unless they fill `into`.
  void read_all(std::span<char> into, unsigned threads) const;

  // For content that has the right checksum and still makes no sense.
  [[noreturn]] void fail_damaged(std::string_view cause) const;

 private:
  uint64_t start_of(size_t block) const { return block == 0 ? sizeof(SavedHeader) : blocks_[block - 1].end; }
  SavedHeader read_header(SavedKind kind) const;
  void read_directory(const SavedHeader& header);

  File file_;
  std::string name_;
  uint64_t file_bytes_ = 0;
  std::vector<SavedBlock> blocks_;
  std::vector<uint64_t> fields_;
};

}  // namespace bitsift
