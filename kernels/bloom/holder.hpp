#pragma once

#include <cstddef>
#include <cstdint>

namespace bitsift {

class BloomView;

// A Bloom filter where a backend keeps it: in the host's own words, or in a copy on a device. It takes the
// hashes of keys, and any threads may add and probe at once.
class BloomHolder {
 public:
  virtual ~BloomHolder() = default;

  // How many keys a call should bring, to repay its cost.
  virtual size_t batch_keys() const = 0;
  virtual void add(const uint64_t* hashes, size_t keys) = 0;
  virtual void probe(const uint64_t* hashes, size_t keys, bool* found) const = 0;

  // The rest are for when nothing else is running.
  virtual void clear() = 0;
  // Brings the host's words up to date.
  virtual void write_back() = 0;
};

}  // namespace bitsift
