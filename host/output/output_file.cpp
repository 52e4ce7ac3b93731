#include "host/output/output_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <charconv>
#include <filesystem>

#include "host/error.hpp"

namespace bitsift {
namespace {

namespace fs = std::filesystem;

// The most that Linux allows without privilege. The default of 64 KiB wakes the reader 16 times as often.
constexpr int kPipeCapacity = 1 << 20;
constexpr int kMostLinks = 40;

bool is_in_proc(const fs::path& path) {
  struct statfs system{};
  return ::statfs((path.parent_path() / ".").c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

// Also follows a link to a file that does not exist yet. Links in /proc stand for open files, not for paths.
fs::path follow_links(fs::path path) {
  for (int links = 0; links < kMostLinks && !is_in_proc(path); ++links) {
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

// N, for /dev/fd/N and its other spellings.
std::optional<int> own_descriptor(const fs::path& path) {
  std::error_code ignored;
  if (!fs::equivalent(path.parent_path(), "/proc/self/fd", ignored)) return {};
  const std::string digits = path.filename();
  int descriptor = 0;
  const auto [end, status] = std::from_chars(digits.data(), digits.data() + digits.size(), descriptor);
  if (status != std::errc{} || *end != '\0') return {};
  return descriptor;
}

// Unlike opening its path, this keeps the position and an append mode, and works on a socket.
File duplicate(int descriptor, const std::string& name) {
  File copy(::fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), name);
  if ((::fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY) fail("{}: not open for writing", name);
  return copy;
}

void widen_if_pipe(const File& file) {
  const int capacity = ::fcntl(file.descriptor(), F_GETPIPE_SZ);
  if (capacity > 0 && capacity < kPipeCapacity) ::fcntl(file.descriptor(), F_SETPIPE_SZ, kPipeCapacity);
}

bool is_regular_or_new(const std::string& path) {
  std::error_code fault;
  const fs::file_type type = fs::status(path, fault).type();
  if (type == fs::file_type::not_found) return true;
  if (fault) fail("{}: {}", path, fault.message());
  return type == fs::file_type::regular;
}

}  // namespace

OutputFile::OutputFile(const std::string& path) {
  const fs::path target = follow_links(path);
  if (path.empty() || path == "-") {
    direct_ = duplicate(STDOUT_FILENO, "standard output");
  } else if (const std::optional<int> descriptor = own_descriptor(target)) {
    direct_ = duplicate(*descriptor, path);
  } else if (is_regular_or_new(path) && !is_in_proc(target)) {
    staged_.emplace(target, path);
    replaced_path_ = target;
  } else {
    direct_.emplace(::open(path.c_str(), O_WRONLY | O_TRUNC | O_NOCTTY | O_CLOEXEC), path);
  }
  widen_if_pipe(file());
}

void OutputFile::write(std::string_view bytes) { file().write(bytes); }

void OutputFile::commit() {
  if (staged_) {
    staged_->commit();
  } else {
    direct_->close();
  }
}

void OutputFile::commit_durably() {
  if (staged_) {
    staged_->commit_durably();
  } else {
    direct_->close();
  }
}

void OutputFile::start_write_back() const {
  if (staged_) ::sync_file_range(file().descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);
}

bool OutputFile::is_terminal() const { return ::isatty(file().descriptor()) == 1; }

}  // namespace bitsift
