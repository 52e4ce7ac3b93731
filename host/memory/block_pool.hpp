#pragma once

#include <atomic>
#include <mutex>

#include "host/memory/pages.hpp"

namespace bitsift {

// Blocks lie a cache line apart. At a power of two, lists that fill in step would share few cache sets.
inline constexpr size_t kBlockGap = 64;

// One worker's share of the budget, in equal blocks. Only that worker takes blocks; any may give them
// back. Blocks given back are taken first, so the pool touches no more memory than its busiest moment needs.
class BlockPool {
 public:
  // `reserve` blocks are what one writer needs to make good progress.
  BlockPool(size_t block_bytes, size_t blocks, size_t reserve);

  size_t block_bytes() const { return block_bytes_; }
  size_t capacity() const { return blocks_ - set_aside_; }
  size_t reserve() const { return reserve_; }
  size_t available() const { return capacity() - taken_.load(std::memory_order_relaxed); }

  // A block must be available.
  char* take();
  void give(char* block);

  // Leaves so many blocks unused, for their memory to serve elsewhere. Set before the pool is used; clear
  // at any time, from any thread.
  void set_aside(size_t blocks) { set_aside_ = blocks; }
  // The blocks that have never been resident.
  size_t untouched() const { return blocks_ - touched_; }
  // Makes all blocks so again. None may be taken.
  void discard();
  void prefer_huge_pages() const { memory_.prefer_huge_pages(); }

 private:
  const size_t block_bytes_;
  const size_t blocks_;
  const size_t reserve_;
  const Pages memory_;
  std::atomic<size_t> set_aside_ = 0;
  std::atomic<size_t> taken_ = 0;
  size_t touched_ = 0;
  std::mutex mutex_;
  char* given_back_ = nullptr;  // each holds the address of the next
};

}  // namespace bitsift
