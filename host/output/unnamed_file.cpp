#include "host/output/unnamed_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "host/error.hpp"

namespace bitsift {
namespace {

std::string path_of_descriptor(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

}  // namespace

int open_unnamed(const File& folder, mode_t mode) {
  if (::access(path_of_descriptor(folder.descriptor()).c_str(), F_OK) != 0) return -1;
  return ::openat(folder.descriptor(), ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
}

void give_name(const File& unnamed, int folder, const std::string& name) {
  const std::string path = path_of_descriptor(unnamed.descriptor());
  if (::linkat(AT_FDCWD, path.c_str(), folder, name.c_str(), AT_SYMLINK_FOLLOW) != 0)
    unnamed.fail_with_errno();
}

}  // namespace bitsift
