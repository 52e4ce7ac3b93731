#include "host/output/part_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <utility>

#include "host/error.hpp"
#include "host/output/staged_file.hpp"
#include "host/output/unnamed_file.hpp"

namespace bitsift {
namespace {

namespace fs = std::filesystem;

// Refuses now what would otherwise fail after all the work.
fs::path find_target(const std::string& path) {
  std::error_code fault;
  fs::path target = fs::weakly_canonical(fs::absolute(path, fault), fault);
  if (fault) fail("{}: {}", path, fault.message());
  if (!target.has_filename()) target = target.parent_path();
  struct statx old{};
  if (::statx(AT_FDCWD, target.c_str(), AT_SYMLINK_NOFOLLOW, STATX_TYPE, &old) != 0) return target;
  if (!S_ISDIR(old.stx_mode) || !fs::is_empty(target, fault)) {
    fail("{}: exists already; remove it, or name a new folder", path);
  }
  if ((old.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0 || fs::equivalent(target, ".", fault)) {
    fail("{}: is in use, and cannot be replaced; name a new folder inside it", path);
  }
  return target;
}

}  // namespace

PartFolder::PartFolder(const std::string& path, std::vector<std::string> names)
    : path_(path), target_(find_target(path)), names_(std::move(names)) {
  const auto most_open = static_cast<size_t>(::sysconf(_SC_OPEN_MAX)) / 4;
  const fs::path home = ::access(target_.c_str(), F_OK) == 0 ? target_ : target_.parent_path();
  for (const File folder(::open(home.c_str(), O_PATH | O_CLOEXEC), path);
       unnamed_ < std::min(parts(), most_open); ++unnamed_) {
    // A name that is too long must be refused now.
    const int descriptor = names_[unnamed_].size() <= NAME_MAX ? open_unnamed(folder, 0666) : -1;
    if (descriptor < 0) break;
    open_files_.emplace_back(descriptor, fs::path(path_) / names_[unnamed_]);
  }
  const auto lock = put_off_interruption();
  make_hidden();  // also where it is not needed yet, so as to fail before the work
  if (unnamed_ == parts()) {
    ::rmdir(std::exchange(hidden_, {}).c_str());
    return;
  }
  try {
    for (size_t part = unnamed_; part < parts(); ++part) {
      File file = open(part, O_CREAT | O_EXCL);
      if (part < most_open) open_files_.push_back(std::move(file));
    }
  } catch (...) {
    open_files_.clear();
    remove_hidden();
    throw;
  }
}

PartFolder::~PartFolder() {
  open_files_.clear();
  remove_hidden();
}

void PartFolder::make_hidden() {
  const fs::path hidden = target_.parent_path() / make_hidden_name();
  // An empty folder that is replaced may have been made to keep others out.
  struct stat old{.st_mode = 0777};
  const bool replaces = ::stat(target_.c_str(), &old) == 0;
  if (::mkdir(hidden.c_str(), old.st_mode & 07777) != 0) fail("{}: {}", path_, describe_errno());
  hidden_ = hidden;
  if (replaces) {
    std::ignore = ::chown(hidden_.c_str(), static_cast<uid_t>(-1), old.st_gid);
    ::chmod(hidden_.c_str(), old.st_mode & 07777);
  }
}

// By name, since listing the folder takes descriptors, of which there may be none left.
void PartFolder::remove_hidden() const {
  if (hidden_.empty()) return;
  for (const std::string& name : names_) ::unlink((hidden_ / name).c_str());
  ::rmdir(hidden_.c_str());
}

File PartFolder::open(size_t part, int flags) const {
  std::string name = fs::path(path_) / names_[part];
  const fs::path path = hidden_ / names_[part];
  return {::open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666), std::move(name)};
}

void PartFolder::write_at(size_t part, uint64_t offset, std::span<const std::string_view> pieces) const {
  if (part < open_files_.size()) return open_files_[part].write_at(offset, pieces);
  File file = open(part, 0);
  file.write_at(offset, pieces);
  file.close();
}

void PartFolder::commit() {
  const auto lock = put_off_interruption();
  if (hidden_.empty()) make_hidden();
  for (size_t part = 0; part < unnamed_; ++part)
    give_name(open_files_[part], AT_FDCWD, hidden_ / names_[part]);
  for (File& file : open_files_) file.close();
  if (::rename(hidden_.c_str(), target_.c_str()) != 0) fail("{}: {}", path_, describe_errno());
  hidden_.clear();
}

}  // namespace bitsift
