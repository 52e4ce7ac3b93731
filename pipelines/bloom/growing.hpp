#pragma once

#include <deque>

#include "host/bloom/owned.hpp"
#include "kernels/cpu/bloom.hpp"

namespace bitsift {

// A Bloom filter for a stream of unknown length. When one stage is full, a larger one is added. The last
// takes all the memory that is left, and half of the rate; until then, the answers do not depend on the
// memory.
class GrowingBloom {
 public:
  GrowingBloom(uint64_t bytes, double rate)
      : bytes_left_(bytes), rate_(rate), layout_(default_layout(rate / 2)) {}

  BloomLayout layout() const { return layout_; }
  // Says of each key in turn whether it is certainly new, and remembers it. The hashes are overwritten. Fails
  // if the rate could no longer be kept.
  void add(uint64_t* hashes, size_t keys, bool* is_new);

 private:
  struct Stage {
    explicit Stage(const BloomTerms& terms) : filter(terms), room(terms.capacity) {}

    OwnedBloom filter;
    cpu::Bloom cells{filter.view()};
    uint64_t room;
  };

  void add_batch(uint64_t* hashes, size_t keys, bool* is_new);
  void grow();

  uint64_t bytes_left_;
  const double rate_;
  const BloomLayout layout_;
  std::deque<Stage> stages_;
};

}  // namespace bitsift
