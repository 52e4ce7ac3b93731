#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <span>
#include <thread>

#include "kernels/bytes.hpp"

namespace bitsift::cpu {

// Lets threads write to one array of cells with plain stores, which are several times faster than atomic
// ones. The array is cut into regions, each with a bit that locks it.
class RegionLocks {
 public:
  explicit RegionLocks(uint64_t cells)
      : shift_(std::max(bits_in((cells - 1) / kRegions), kLeastRegionBits)) {}

  // Passes every item to `apply`, some at a time, while their region is locked. Until two writers have met,
  // all go at once, with no grouping.
  template <typename CellOf, typename Apply>
  void write(std::span<const uint64_t> items, CellOf cell_of, Apply apply) {
    if (!is_shared_.load(std::memory_order_relaxed)) {
      if (uint32_t none = 0; held_.compare_exchange_strong(none, kAll, std::memory_order_acquire)) {
        apply(items);
        return unlock();
      }
      is_shared_.store(true, std::memory_order_relaxed);
    }
    write_grouped(items, cell_of, apply);
  }

  // All regions. They are taken in order, so two threads that do this cannot block each other.
  void lock() {
    for (unsigned region = 0; region < kRegions; ++region) take_one_of(1U << region);
  }
  void unlock() { held_.store(0, std::memory_order_release); }

 private:
  static constexpr unsigned kRegions = 16;
  static constexpr uint32_t kAll = (1U << kRegions) - 1;
  static constexpr unsigned kLeastRegionBits = 9;  // a cache line of bits
  static constexpr size_t kGroupItems = 648;       // no power of two, or the groups would share cache sets

  template <typename CellOf, typename Apply>
  [[gnu::noinline]] void write_grouped(std::span<const uint64_t> items, CellOf cell_of, Apply apply) {
    uint64_t groups[kRegions][kGroupItems];
    uint32_t sizes[kRegions] = {};
    const auto flush_one_of = [&](uint32_t regions) {
      const unsigned region = take_one_of(regions);
      apply(std::span<const uint64_t>(groups[region], sizes[region]));
      held_.fetch_and(~(1U << region), std::memory_order_release);
      sizes[region] = 0;
      return region;
    };
    for (const unsigned shift = shift_; const uint64_t item : items) {
      const uint64_t region = cell_of(item) >> shift;
      groups[region][sizes[region]] = item;
      if (++sizes[region] == kGroupItems) flush_one_of(1U << region);
    }
    uint32_t left = 0;
    for (unsigned region = 0; region < kRegions; ++region) left |= uint32_t{sizes[region] > 0} << region;
    while (left != 0) left &= ~(1U << flush_one_of(left));
  }

  unsigned take_one_of(uint32_t regions) {
    for (;; std::this_thread::yield()) {
      uint32_t held = held_.load(std::memory_order_relaxed);
      while ((regions & ~held) != 0) {
        const unsigned region = std::countr_zero(regions & ~held);
        if (held_.compare_exchange_weak(held, held | 1U << region, std::memory_order_acquire)) return region;
      }
    }
  }

  const unsigned shift_;
  std::atomic<bool> is_shared_ = false;
  alignas(64) std::atomic<uint32_t> held_ = 0;
};

}  // namespace bitsift::cpu
