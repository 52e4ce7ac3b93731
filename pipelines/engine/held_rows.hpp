#pragma once

#include <span>
#include <vector>

#include "kernels/rows.hpp"

namespace bitsift {

// Copies of batches, which outlast the calls that brought them.
class HeldRows {
 public:
  // `memory` is padded, and aligned to 8.
  explicit HeldRows(std::span<char> memory) : memory_(memory) {}

  // The rows have payloads of their own. Returns false if there is no room for them.
  [[nodiscard]] bool add(const Rows& rows);
  std::span<const Rows> batches() const { return batches_; }
  void clear();

 private:
  template <typename T>
  T* take(size_t count);

  const std::span<char> memory_;
  size_t used_ = 0;
  std::vector<Rows> batches_;
};

}  // namespace bitsift
