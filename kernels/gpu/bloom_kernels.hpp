#pragma once

#include "kernels/bloom/view.hpp"

namespace bitsift::gpu {

// Four neighbouring threads share a key. Their words lie in one sector, so a warp's updates of it reach the
// cache as one request.
struct AddToBlocks {
  static constexpr unsigned kThreadsPerKey = 4;

  BloomView filter;
  const uint64_t* hashes = nullptr;

  BITSIFT_HOST_DEVICE void operator()(size_t index) const {
    filter.atomic_mark_block_word(hashes[index / kThreadsPerKey], index % kThreadsPerKey);
  }
};

// One thread loads a whole block, in two loads that do not wait for each other.
struct ProbeBlocks {
  struct alignas(16) Half {
    uint64_t low;
    uint64_t high;
  };

  BloomView filter;
  const uint64_t* hashes = nullptr;
  bool* found = nullptr;

  BITSIFT_HOST_DEVICE void operator()(size_t key) const {
    const uint64_t hash = hashes[key];
    const auto* const block = reinterpret_cast<const Half*>(filter.block(hash));
    const Half first = block[0];
    const Half second = block[1];
    found[key] = ((block_mask(hash, 0) & ~first.low) | (block_mask(hash, 1) & ~first.high) |
                  (block_mask(hash, 2) & ~second.low) | (block_mask(hash, 3) & ~second.high)) == 0;
  }
};

// These two serve every other shape.
struct AddToCells {
  BloomView filter;
  const uint64_t* hashes = nullptr;

  BITSIFT_HOST_DEVICE void operator()(size_t key) const {
    const uint64_t* const hash = hashes + key * hash_words(filter.shape().layout);
    for (unsigned probe = 0; probe < filter.shape().probes; ++probe)
      filter.atomic_mark(filter.cell_of(hash, probe));
  }
};

struct ProbeCells {
  BloomView filter;
  const uint64_t* hashes = nullptr;
  bool* found = nullptr;

  BITSIFT_HOST_DEVICE void operator()(size_t key) const {
    found[key] = filter.may_contain(hashes + key * hash_words(filter.shape().layout));
  }
};

}  // namespace bitsift::gpu
