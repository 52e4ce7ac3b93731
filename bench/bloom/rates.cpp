// Measures the false-positive rate of full filters, as a share of their target, and prints a Markdown table.
// Keys are consecutive integers. The status is 1 if a key is lost, or a rate is over 1.1 times its target.
//
//     bloom_rates [MOST_KEYS [LEAST_KEYS]]

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "pipelines/bloom_filter.hpp"

namespace {

using Filter = bitsift::BloomFilter<uint64_t>;

constexpr uint64_t kKeysPerCall = 1 << 14;
constexpr double kFalsePositives = 1000;  // to expect, which gives the rate to about 3%

// Adds the keys from `first` on if `add`. Else returns how many of them are found.
uint64_t visit(Filter& filter, uint64_t first, uint64_t count, bool add) {
  uint64_t total = 0;
#pragma omp parallel for reduction(+ : total)
  for (uint64_t done = 0; done < count; done += kKeysPerCall) {
    std::vector<uint64_t> keys(std::min(kKeysPerCall, count - done));
    std::iota(keys.begin(), keys.end(), first + done);
    std::array<bool, kKeysPerCall> found{};
    add ? filter.add_all(keys) : filter.may_contain_each(keys, found);
    total += std::accumulate(found.begin(), found.end(), uint64_t{0});
  }
  return total;
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  const auto keys_in = [&](int word, double otherwise) {
    return static_cast<uint64_t>(argc > word ? std::stod(argv[word]) : otherwise);
  };
  bool holds = true;
  fmt::print("| keys | 10% | 1% | 0.1% | 0.01% | 0.001% | 0.0001% |\n|---|---|---|---|---|---|---|\n");
  for (uint64_t keys = keys_in(2, 10); keys <= keys_in(1, 1e9); keys *= 100) {
    fmt::print("| {} |", keys);
    for (const double rate : {1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6}) {
      Filter filter(keys, rate);
      visit(filter, 0, keys, true);
      const uint64_t checked = std::min<uint64_t>(keys, 1e7);
      const double probes = std::max(1e7, kFalsePositives / rate);
      const double share =
          static_cast<double>(visit(filter, keys, std::llround(probes), false)) / probes / rate;
      holds &= share <= 1.1 && visit(filter, 0, checked, false) == checked;
      fmt::print(" {:.2f} |", share);
      std::fflush(stdout);
    }
    fmt::print("\n");
  }
  return holds ? 0 : 1;
}
