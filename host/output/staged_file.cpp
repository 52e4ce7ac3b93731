#include "host/output/staged_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <optional>
#include <random>
#include <tuple>

#include "host/error.hpp"
#include "host/output/unnamed_file.hpp"

namespace bitsift {
namespace {

constexpr mode_t kPermissionBits = 0777;

File open_folder_of(const std::filesystem::path& target, const std::string& name) {
  const std::filesystem::path folder = target.parent_path() / ".";
  return {::open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC), name};
}

// In a folder like /tmp, only the owner of a file or of the folder may replace it.
bool is_protected_by_sticky_bit(const File& folder, uid_t owner) {
  struct stat status{};
  if (::fstat(folder.descriptor(), &status) != 0) folder.fail_with_errno();
  const uid_t user = ::geteuid();
  return (status.st_mode & S_ISVTX) != 0 && user != 0 && user != owner && user != status.st_uid;
}

// The file to be replaced, if there is one. Refuses now what would otherwise fail after all the work.
std::optional<struct statx> inspect_old_file(const File& folder, const std::string& file_name) {
  struct statx old{};
  if (::statx(folder.descriptor(), file_name.c_str(), 0, STATX_BASIC_STATS, &old) != 0) {
    if (errno != ENOENT) folder.fail_with_errno();
    return {};
  }
  if (::faccessat(folder.descriptor(), file_name.c_str(), W_OK, AT_EACCESS) != 0) folder.fail_with_errno();
  const bool is_mounted = (old.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
  if (is_mounted || is_protected_by_sticky_bit(folder, old.stx_uid)) {
    fail("{}: cannot be replaced, as it {}; choose another name, or redirect standard output to it",
         folder.name(), is_mounted ? "is a mount point" : "belongs to another user");
  }
  return old;
}

// As far as this user may and the file system can: only root gives files away, and FAT has no modes.
void copy_permissions(const struct statx& old, const File& file) {
  if (::fchown(file.descriptor(), old.stx_uid, old.stx_gid) != 0) {
    std::ignore = ::fchown(file.descriptor(), static_cast<uid_t>(-1), old.stx_gid);
  }
  ::fchmod(file.descriptor(), old.stx_mode & kPermissionBits);
}

}  // namespace

// Random, since process ids repeat between the machines that share a folder.
std::string make_hidden_name() {
  std::random_device random;
  return fmt::format(".bitsift-{:08x}{:08x}", random(), random());
}

StagedFile::StagedFile(const std::filesystem::path& target, const std::string& name)
    : folder_(open_folder_of(target, name)), target_name_(target.filename()), file_(create(name)) {}

StagedFile::~StagedFile() { remove_hidden(); }

void StagedFile::remove_hidden() const {
  if (!hidden_name_.empty()) ::unlinkat(folder_.descriptor(), hidden_name_.c_str(), 0);
}

File StagedFile::create(const std::string& name) {
  const std::optional<struct statx> old = inspect_old_file(folder_, target_name_);
  const mode_t mode = old ? old->stx_mode & S_IRWXU : 0666;
  int descriptor = open_unnamed(folder_, mode);
  if (descriptor < 0) {
    const auto lock = put_off_interruption();
    hidden_name_ = make_hidden_name();
    descriptor =
        ::openat(folder_.descriptor(), hidden_name_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
  }
  if (descriptor < 0 && old && errno == EACCES) {
    fail("{}: cannot be replaced, as its directory is not writable; redirect standard output to it", name);
  }
  File file(descriptor, name);
  if (old) copy_permissions(*old, file);
  return file;
}

void StagedFile::commit() {
  const auto lock = put_off_interruption();
  const int folder = folder_.descriptor();
  // A link cannot replace a file, so an unnamed one takes a hidden name on its way.
  if (hidden_name_.empty()) {
    std::string hidden = make_hidden_name();
    give_name(file_, folder, hidden);
    hidden_name_ = std::move(hidden);
  }
  file_.close();
  if (::renameat(folder, hidden_name_.c_str(), folder, target_name_.c_str()) != 0) file_.fail_with_errno();
  hidden_name_.clear();
}

void StagedFile::commit_durably() {
  const File folder(::openat(folder_.descriptor(), ".", O_RDONLY | O_CLOEXEC), folder_.name());
  if (::fsync(file_.descriptor()) != 0) file_.fail_with_errno();
  commit();
  // Some network file systems cannot sync a folder, and have no need to.
  if (::fsync(folder.descriptor()) != 0 && errno != EINVAL) folder.fail_with_errno();
}

}  // namespace bitsift
