#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/byte_spool.hpp"
#include "host/output/output_file.hpp"
#include "host/saved/format.hpp"
#include "host/saved/update_lock.hpp"

namespace bitsift {

enum class SaveMode {
  // The new file owes nothing to the old one. The lock is held only while it takes its place.
  kReplace,
  // The lock is held from the start, so the old file, if opened after the writer is made, is the latest.
  kUpdate,
};

// An update if the result is to replace one of its own inputs, as in `op or total today -o total`.
SaveMode mode_for(const std::string& path, const std::vector<std::string>& inputs);

// Writes a saved file from front to back, in under 1 MiB of memory. Until commit() the old file stays, and
// after it the new one survives a power cut. With kReplace the path may also be a pipe or "-".
//
// Calls must not overlap: file systems take buffered writes to one file in turn anyway.
class SavedWriter {
 public:
  SavedWriter(const std::string& path, SavedKind kind, SaveMode mode = SaveMode::kReplace);
  // To a file that is the caller's own, such as a temporary one, with no lock and no sync.
  SavedWriter(const File& file, SavedKind kind);

  // Adds a block of at most kMostSavedBlockBytes.
  void append(std::string_view bytes, uint64_t key = 0, uint64_t count = 0);
  // Adds any number of bytes, as blocks of kMostSavedBlockBytes and a last that may be shorter.
  void append_all(std::string_view bytes);
  // Call once, last.
  void commit(std::span<const uint64_t> fields);

 private:
  void write_header();

  std::string path_;
  SavedHeader header_;
  OutputFile out_;
  std::optional<UpdateLock> lock_;
  ByteSpool directory_;
  uint64_t size_ = sizeof(SavedHeader);
};

}  // namespace bitsift
