#pragma once

#include <optional>
#include <string>

#include "host/file.hpp"
#include "host/output/byte_sink.hpp"
#include "host/output/staged_file.hpp"

namespace bitsift {

// Where the answer goes, unbuffered. An empty path or "-" is standard output.
//
// A regular file appears whole at commit() or not at all, and until then the old one stays intact, so it may
// be an input too. Symbolic links are followed. Devices, FIFOs and /dev/fd/N are written directly.
class OutputFile : public ByteSink {
 public:
  // Fails at once if the answer could not be put there.
  explicit OutputFile(const std::string& path);
  // Written directly.
  explicit OutputFile(File file) : direct_(std::move(file)) {}

  void write(std::string_view bytes) override;
  // Call once, after the last write.
  void commit();
  // The same, and a regular file then survives a power cut.
  void commit_durably();
  // Has the disk start on what was written so far, without waiting for it.
  void start_write_back() const;
  bool is_terminal() const;
  // The regular file that commit() replaces or creates, past any links.
  const std::optional<std::filesystem::path>& replaced_path() const { return replaced_path_; }

 private:
  const File& file() const { return staged_ ? staged_->file() : *direct_; }

  // Exactly one is present.
  std::optional<File> direct_;
  std::optional<StagedFile> staged_;
  std::optional<std::filesystem::path> replaced_path_;
};

}  // namespace bitsift
