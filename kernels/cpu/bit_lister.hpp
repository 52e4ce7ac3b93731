#pragma once

#include <algorithm>
#include <span>

#include "kernels/cpu/words.hpp"
#include "kernels/rows.hpp"

namespace bitsift::cpu {

// A sink that would rather have a plane's bits than its keys.
class BitSink : public RowSink {
 public:
  // Bit i stands for the key `first_key + i`, and `first_key` is a multiple of 64.
  virtual void add_bits(Lane lane, uint64_t first_key, std::span<const uint64_t> words) = 0;
};

// Turns the bits that are set in words of a plane into full batches of keys.
class BitLister {
 public:
  static constexpr size_t kPieceWords = 64;

  // A key has 2^cell_shift bits, of which only the lowest may be set.
  BitLister(Lane lane, unsigned cell_shift, uint64_t payload, RowSink& sink)
      : lane_(lane), cell_shift_(cell_shift), payload_(payload), sink_(sink) {}

  // The words are a multiple of kPieceWords.
  void add(std::span<const uint64_t> words, uint64_t first_key) {
    if (bit_sink_ != nullptr) return bit_sink_->add_bits(lane_, first_key, words);
    for (size_t word = 0; word < words.size(); word += kPieceWords) {
      const uint64_t base = first_key + (64 * word >> cell_shift_);
      listed_ += list_bits(words.subspan(word, kPieceWords), base, cell_shift_, keys_ + listed_);
      emit(kBatchRows);
    }
  }
  void flush() { emit(1); }

 private:
  void emit(size_t least) {
    size_t first = 0;
    while (listed_ - first >= least) {
      const size_t size = std::min(kBatchRows, listed_ - first);
      sink_.add({.lane = lane_, .size = size, .integers = keys_ + first, .payload = payload_});
      first += size;
    }
    listed_ -= first;
    if (first > 0) std::copy_n(keys_ + first, listed_, keys_);
  }

  const Lane lane_;
  const unsigned cell_shift_;
  const uint64_t payload_;
  RowSink& sink_;
  BitSink* const bit_sink_ = cell_shift_ == 0 ? dynamic_cast<BitSink*>(&sink_) : nullptr;
  size_t listed_ = 0;
  uint64_t keys_[kBatchRows + 64 * kPieceWords + kListSlack];
};

}  // namespace bitsift::cpu
