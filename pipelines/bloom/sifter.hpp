#pragma once

#include <array>
#include <functional>

#include "pipelines/bloom/holding.hpp"

namespace bitsift {

// 64 bits that stand for each key of any lane, in a filter that lives for one job.
void take_fingerprints(const Rows& rows, uint64_t* prints);

// One of `count` equal shares of the fingerprints.
struct Slice {
  uint64_t index = 0;
  uint64_t count = 1;

  bool holds(uint64_t print) const { return (print & 0xFFFFFFFF) * count >> 32 == index; }
};

// Passes on the rows whose fingerprints a filter may hold. It keeps rows until they fill a batch that is
// worth a trip to a device.
class Sifter {
 public:
  using Pass = std::function<void(const Rows&)>;

  Sifter(const BloomHolder& filter, BloomLayout layout, Pass pass);

  // Drops the rows outside the slice.
  void add(const Rows& rows, Slice slice);
  void flush();

 private:
  static constexpr size_t kMostKeys = 8192;
  static constexpr size_t kTextBytes = 32 * kMostKeys;

  // An integer; for a text, its offset above its size.
  struct Kept {
    std::array<uint64_t, kMostKeys> values;
    std::array<Lane, kMostKeys> lanes;
    std::array<uint64_t, kMostKeys> prints;
    std::array<uint64_t, 2 * kMostKeys> hashes;
    std::array<bool, kMostKeys> found;
    std::array<char, kTextBytes + 2 * kPadding> texts;
  };

  const BloomHolder& filter_;
  const BloomLayout layout_;
  const Pass pass_;
  const std::unique_ptr<Kept> kept_ = std::make_unique_for_overwrite<Kept>();
  alignas(64) size_t keys_ = 0;
  size_t text_bytes_ = 0;
};

}  // namespace bitsift
