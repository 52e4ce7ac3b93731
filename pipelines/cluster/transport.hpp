#pragma once

#include <cstdint>
#include <span>

namespace bitsift {

// All that the engine asks of a network: two all-to-all operations among the processes of a job, which are
// its ranks. Every rank makes the same calls in the same order. They may come from any thread, and never
// overlap.
class Transport {
 public:
  // Where the bytes for, or from, each rank lie in a buffer.
  struct Layout {
    std::span<const int> offsets;
    std::span<const int> sizes;
  };

  virtual ~Transport() = default;

  virtual unsigned rank() const = 0;
  virtual unsigned ranks() const = 0;
  // Sends `out[r]` to each rank r, and receives its word in `in[r]`.
  virtual void swap_words(const uint64_t* out, uint64_t* in) = 0;
  virtual void swap_bytes(const char* out, Layout out_layout, char* in, Layout in_layout) = 0;
};

}  // namespace bitsift
