#include "host/file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "host/error.hpp"

namespace bitsift {

File::File(int descriptor, std::string name, std::string remedy)
    : descriptor_(descriptor), name_(std::move(name)), remedy_(std::move(remedy)) {
  if (descriptor_ < 0) fail_with_errno();
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)),
      name_(std::move(other.name_)),
      remedy_(std::move(other.remedy_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  name_.swap(other.name_);
  remedy_.swap(other.remedy_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

File File::open_to_read(const std::string& path) {
  return {::open(path.c_str(), O_RDONLY | O_CLOEXEC), path};
}

File File::duplicate() const { return {::fcntl(descriptor_, F_DUPFD_CLOEXEC, 0), name_, remedy_}; }

// Repeats `call` past signals, and waits where another process left a shared pipe non-blocking.
template <typename Call>
size_t File::transfer(short event, Call call) const {
  for (;;) {
    const ssize_t done = call();
    if (done >= 0) return done;
    if (errno == EAGAIN) {
      pollfd ready{descriptor_, event, 0};
      ::poll(&ready, 1, -1);
    } else if (errno != EINTR) {
      fail_with_errno();
    }
  }
}

size_t File::read(std::span<char> into) const {
  return transfer(POLLIN, [&] { return ::read(descriptor_, into.data(), into.size()); });
}

void File::read_at(uint64_t offset, std::span<char> into) const {
  while (!into.empty()) {
    const size_t done =
        transfer(POLLIN, [&] { return ::pread(descriptor_, into.data(), into.size(), offset); });
    if (done == 0) fail("{}: the file shrank while it was being read; run again on a copy", name_);
    offset += done;
    into = into.subspan(done);
  }
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    bytes.remove_prefix(transfer(POLLOUT, [&] { return ::write(descriptor_, bytes.data(), bytes.size()); }));
  }
}

void File::write_at(uint64_t offset, std::span<const std::string_view> pieces) const {
  size_t written_of_first = 0;
  while (!pieces.empty()) {
    std::array<iovec, 64> vectors;
    const size_t count = std::min(pieces.size(), vectors.size());
    for (size_t i = 0; i < count; ++i) {
      const std::string_view piece = pieces[i].substr(i == 0 ? written_of_first : 0);
      vectors[i] = {const_cast<char*>(piece.data()), piece.size()};
    }
    const size_t done = transfer(
        POLLOUT, [&] { return ::pwritev(descriptor_, vectors.data(), static_cast<int>(count), offset); });
    offset += done;
    written_of_first += done;
    while (!pieces.empty() && written_of_first >= pieces.front().size()) {
      written_of_first -= pieces.front().size();
      pieces = pieces.subspan(1);
    }
  }
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) fail_with_errno();
}

void File::fail_with_errno() const {
  const int code = errno;
  const std::string_view remedy =
      code == EMFILE ? std::string_view("raise ulimit -n, or give a smaller -j") : remedy_;
  fail("{}: {}{}{}", name_, describe_errno(code), remedy.empty() ? "" : "; ", remedy);
}

}  // namespace bitsift
