#pragma once

#include <array>
#include <utility>

#include "kernels/long_keys.hpp"
#include "kernels/rows.hpp"

namespace bitsift {

// Gathers texts that are made one at a time into whole batches.
class TextBatcher {
 public:
  explicit TextBatcher(RowSink& sink) : sink_(sink) {}

  // Padded room for the next text, which may be as long as any key of a row.
  char* room() {
    if (size_ == kBatchRows || used_ + kMaxRowKeyBytes + kPadding > bytes_.size()) flush();
    return bytes_.data() + used_;
  }
  // Takes the text that was written there.
  void add(size_t size) { texts_[size_++] = {bytes_.data() + std::exchange(used_, used_ + size), size}; }

  void flush() {
    if (size_ > 0) sink_.add({.size = std::exchange(size_, 0), .texts = texts_.data()});
    used_ = kPadding;
  }

 private:
  RowSink& sink_;
  std::array<char, size_t{32} << 10> bytes_{};
  std::array<std::string_view, kBatchRows> texts_;
  size_t used_ = kPadding;
  size_t size_ = 0;
};

}  // namespace bitsift
