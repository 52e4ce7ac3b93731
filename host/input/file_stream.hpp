#pragma once

#include <fcntl.h>
#include <poll.h>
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
  explicit FileStream(const File& file) : file_(file) {}

  size_t read(std::span<char> into) override {
    const size_t got = ended_ ? 0 : file_.read(into);
    ended_ = got == 0;  // a terminal would wait for a second end
    return got;
  }

  bool is_idle_until(Deadline deadline) override {
    using std::chrono::milliseconds;
    const milliseconds left = std::chrono::ceil<milliseconds>(deadline - Deadline::clock::now());
    pollfd request{file_.descriptor(), POLLIN, 0};
    return !ended_ && ::poll(&request, 1, static_cast<int>(std::max(left, milliseconds(0)).count())) == 0;
  }

 private:
  const File& file_;
  bool ended_ = false;
};

}  // namespace bitsift
