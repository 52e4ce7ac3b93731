#include "host/memory/block_pool.hpp"

#include <stdexcept>
#include <utility>

#include "kernels/bytes.hpp"

namespace bitsift {

BlockPool::BlockPool(size_t block_bytes, size_t blocks, size_t reserve)
    : block_bytes_(block_bytes),
      blocks_(blocks),
      reserve_(reserve),
      memory_((block_bytes + kBlockGap) * blocks) {}

char* BlockPool::take() {
  const std::lock_guard lock(mutex_);
  if (available() == 0) throw std::logic_error("a block was taken from an empty pool");
  taken_.store(taken_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  if (given_back_ == nullptr) return memory_.data() + (block_bytes_ + kBlockGap) * touched_++;
  char* const block = std::exchange(given_back_, load<char*>(given_back_));
  __builtin_prefetch(given_back_);
  return block;
}

void BlockPool::give(char* block) {
  const std::lock_guard lock(mutex_);
  taken_.store(taken_.load(std::memory_order_relaxed) - 1, std::memory_order_relaxed);
  store(block, std::exchange(given_back_, block));
}

void BlockPool::discard() {
  if (taken_ != 0) throw std::logic_error("a pool in use was discarded");
  memory_.discard();
  touched_ = 0;
  given_back_ = nullptr;
}

}  // namespace bitsift
