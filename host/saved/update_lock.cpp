#include "host/saved/update_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace bitsift {
namespace {

void wait_for_lock(const File& file) {
  while (::flock(file.descriptor(), LOCK_EX) != 0) {
    if (errno != EINTR) file.fail_with_errno();
  }
}

bool is_still_at(const std::filesystem::path& path, const File& file) {
  struct stat opened{};
  struct stat named{};
  if (::fstat(file.descriptor(), &opened) != 0) file.fail_with_errno();
  return ::stat(path.c_str(), &named) == 0 && opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

// The holder before may have replaced or created the file, and then the wait starts over on the new one.
File lock(const std::filesystem::path& target, const std::string& name) {
  for (;;) {
    // NFS gives an exclusive lock only to a writer.
    const int descriptor = ::open(target.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor >= 0 || errno != ENOENT) {
      File file(descriptor, name);
      wait_for_lock(file);
      if (is_still_at(target, file)) return file;
    } else {
      File folder(::open((target.parent_path() / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), name);
      wait_for_lock(folder);
      if (::access(target.c_str(), F_OK) != 0) return folder;
    }
  }
}

}  // namespace

UpdateLock::UpdateLock(const std::filesystem::path& target, const std::string& name)
    : locked_(lock(target, name)) {}

}  // namespace bitsift
