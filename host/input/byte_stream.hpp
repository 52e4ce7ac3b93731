#pragma once

#include <chrono>
#include <cstddef>
#include <span>

namespace bitsift {

using Deadline = std::chrono::steady_clock::time_point;

// When to stop waiting for more, and go on with what a slow pipe has brought.
inline Deadline soon() { return std::chrono::steady_clock::now() + std::chrono::milliseconds(20); }

// Bytes that can be read once, in order.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  // Fills the front of `into`, which is not empty, and returns how much. Returns 0 only at the end, and
  // again on every later call.
  virtual size_t read(std::span<char> into) = 0;
  // Waits until `read` would not, but no longer than the deadline. Returns whether it still would.
  virtual bool is_idle_until(Deadline /*deadline*/) { return false; }

  // Fills all of `into`, unless the stream ends first.
  size_t read_fully(std::span<char> into) {
    size_t filled = 0;
    while (filled < into.size()) {
      const size_t got = read(into.subspan(filled));
      if (got == 0) break;
      filled += got;
    }
    return filled;
  }
};

}  // namespace bitsift
