#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace bitsift {

// HyperLogLog: how many distinct hashes there are, to a standard error of kError.
class DistinctSketch {
 public:
  static constexpr double kError = 0.0041;

  void add(uint64_t hash) {
    uint8_t& rank = ranks_[hash >> (64 - kIndexBits)];
    const auto zeros = static_cast<uint8_t>(std::countl_zero(hash << kIndexBits | uint64_t{1} << kIndexBits));
    if (zeros >= rank) rank = zeros + 1;
  }

  void merge(const DistinctSketch& other) {
    for (size_t i = 0; i < ranks_.size(); ++i) ranks_[i] = std::max(ranks_[i], other.ranks_[i]);
  }

  // Ertl's estimator, which has no bias at small counts. No count here comes near its other end, 2^64.
  double estimate() const {
    constexpr double kRegisters = 1 << kIndexBits;
    std::array<double, 65> registers_of_rank{};
    for (const uint8_t rank : ranks_) ++registers_of_rank[rank];
    if (registers_of_rank[0] == kRegisters) return 0;
    double sum = 0;
    for (size_t rank = 64; rank > 0; --rank) sum = (sum + registers_of_rank[rank]) / 2;
    sum += registers_of_rank[0];
    double power = registers_of_rank[0] / kRegisters;
    for (int step = 0; power > 0; ++step) sum += kRegisters * std::ldexp(power *= power, step);
    return kRegisters * kRegisters / (2 * std::numbers::ln2 * sum);
  }

 private:
  static constexpr unsigned kIndexBits = 16;

  std::array<uint8_t, size_t{1} << kIndexBits> ranks_{};
};

}  // namespace bitsift
