#pragma once

#include <memory>
#include <vector>

#include "kernels/bytes.hpp"
#include "kernels/scan_report.hpp"

namespace bitsift::cpu {

// Padded memory for the values that a batch needs rewritten. It lasts until `clear`.
class Room {
 public:
  // What the budget allows for: the longest record once more, and the rest of its batch.
  static constexpr size_t kMostBytes = size_t{17} << 20;

  char* take(size_t bytes) {
    bytes += 2 * kPadding;
    if (taken_ + bytes > kMostBytes) {
      throw RecordError("the fields asked for need over 16 MiB once decoded, joined or grouped");
    }
    taken_ += bytes;
    if (taken_ > kKeptBytes)
      return extra_.emplace_back(std::make_unique_for_overwrite<char[]>(bytes)).get() + kPadding;
    if (!kept_) kept_ = std::make_unique_for_overwrite<char[]>(kKeptBytes);
    return kept_.get() + taken_ - bytes + kPadding;
  }

  void clear() {
    taken_ = 0;
    extra_.clear();
  }

 private:
  static constexpr size_t kKeptBytes = size_t{256} << 10;

  std::unique_ptr<char[]> kept_;
  std::vector<std::unique_ptr<char[]>> extra_;
  size_t taken_ = 0;
};

}  // namespace bitsift::cpu
