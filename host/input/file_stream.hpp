#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "host/file.hpp"
#include "host/input/byte_stream.hpp"
#include "host/input/files.hpp"

namespace bitsift {

inline File open_input(const std::string& path) {
  if (path != kStandardInput) return File::open_to_read(path);
  return {::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "(standard input)"};
}

class FileStream final : public ByteStream {
 public:
  explicit FileStream(const File& file) : file_(file), first_size_(size()) {}

  size_t read(std::span<char> into) override {
    if (ended_) return 0;  // a terminal would wait for a second end
    const size_t got = file_.read(into);
    ended_ = got == 0;
    if (ended_ && size() < first_size_) file_.read_at(first_size_ - 1, into.first(1));  // says that it shrank
    return got;
  }

  bool is_idle_until(Deadline deadline) override {
    using std::chrono::milliseconds;
    const milliseconds left = std::chrono::ceil<milliseconds>(deadline - Deadline::clock::now());
    pollfd request{file_.descriptor(), POLLIN, 0};
    return !ended_ && ::poll(&request, 1, static_cast<int>(std::max(left, milliseconds(0)).count())) == 0;
  }

 private:
  off_t size() const {
    struct stat status{};
    return ::fstat(file_.descriptor(), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
  }

  const File& file_;
  const off_t first_size_;
  bool ended_ = false;
};

}  // namespace bitsift
