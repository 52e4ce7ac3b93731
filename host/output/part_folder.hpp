#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/file.hpp"
#include "host/output/interruption.hpp"

namespace bitsift {

// A folder of files that is filled out of sight, and then takes its name in one step. Dropped before
// commit(), it leaves nothing. It may have more files than a process can hold open.
class PartFolder {
 public:
  // Creates the files, empty. Fails at once unless `path` is new or an empty folder.
  PartFolder(const std::string& path, std::vector<std::string> names);
  PartFolder(const PartFolder&) = delete;
  PartFolder& operator=(const PartFolder&) = delete;
  ~PartFolder();

  size_t parts() const { return names_.size(); }
  // Thread-safe.
  void write_at(size_t part, uint64_t offset, std::span<const std::string_view> pieces) const;
  void commit();

 private:
  File open(size_t part, int flags) const;
  void make_hidden();
  void remove_hidden() const;

  const std::string path_;
  const std::filesystem::path target_;
  const std::vector<std::string> names_;
  std::filesystem::path hidden_;  // empty while no part has a name
  std::vector<File> open_files_;  // the first parts; the rest are opened for each write
  size_t unnamed_ = 0;            // the first of those, which a kill does not leave behind
  OnInterruption on_interruption_{[this] { remove_hidden(); }};
};

}  // namespace bitsift
