#pragma once

#include <filesystem>
#include <string>

#include "host/file.hpp"
#include "host/output/interruption.hpp"

namespace bitsift {

// For what is not yet whole.
std::string make_hidden_name();

// A regular file that is written out of sight and then takes the place of `target` in one step, with the
// permissions of the file it replaces. Dropped before commit(), it leaves nothing.
class StagedFile {
 public:
  // `target` is no symbolic link. Errors carry `name`.
  StagedFile(const std::filesystem::path& target, const std::string& name);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  const File& file() const { return file_; }
  void commit();
  // Returns once both the content and the new name are on the disk.
  void commit_durably();

 private:
  File create(const std::string& name);
  void remove_hidden() const;

  // Held open so that only short names are ever added to a path that may be near the limit.
  File folder_;
  std::string target_name_;
  // Empty while the file has no name.
  std::string hidden_name_;
  OnInterruption on_interruption_{[this] { remove_hidden(); }};
  File file_;
};

}  // namespace bitsift
