#include "kernels/bloom/rates.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/cpu/bloom_vectors.hpp"

namespace bitsift {
namespace {

using std::numbers::ln2;

constexpr double kMostBlockCost = 1.4;
constexpr uint64_t kMostWords = 4 * kMostBlocks;

// The rate of one filter depends on where its keys happen to fall, and the more so the smaller it is.
struct Spread {
  double mean = 0;
  double deviation = 0;
};

// The first two moments of the rate of a block whose load is Poisson.
std::pair<double, double> block_moments(double load) {
  if (load > 600) return {1, 1};
  double first = 0;
  double second = 0;
  double chance = std::exp(-load);
  double one_clear = 1;  // that a given cell of 32 is clear, and that two are
  double two_clear = 1;
  for (int keys = 0; keys < load + 12 * std::sqrt(load) + 24; chance *= load / ++keys) {
    first += chance * std::pow(1 - one_clear, kBlockProbes);
    second += chance * std::pow((1 - one_clear + 31 * (1 - 2 * one_clear + two_clear)) / 32, kBlockProbes);
    one_clear *= 31.0 / 32;
    two_clear *= 30.0 / 32;
  }
  return {first, second};
}

// A key has 32 bits of hash to choose its block, so some blocks get one value more than others. It has 32
// more to choose its cells, and is lost if those are another key's.
Spread block_spread(uint64_t blocks, double keys) {
  Spread spread{keys * 0x1p-32 / static_cast<double>(blocks)};
  double second = 0;
  for (const bool heavy : {false, true}) {
    const uint64_t values = kMostBlocks / blocks + heavy;
    const double share = static_cast<double>(values) * 0x1p-32;
    const auto such_blocks =
        static_cast<double>(heavy ? kMostBlocks % blocks : blocks - kMostBlocks % blocks);
    const auto moments = block_moments(keys * share);
    spread.mean += such_blocks * share * moments.first;
    second += such_blocks * share * moments.second;
  }
  spread.deviation =
      std::sqrt(std::max(0.0, second - spread.mean * spread.mean) / static_cast<double>(blocks));
  return spread;
}

// Guava's cells form an arithmetic progression. Its step may be a multiple of the size, so that a key has few
// cells, or be another key's step. At low rates, that is most of what a small filter gets wrong.
double scattered_rate(const BloomShape& shape, double keys, double fill) {
  const auto cells = static_cast<double>(shape.cells);
  const double independent = std::pow(fill, shape.probes);
  if (shape.layout == BloomLayout::kTextbook || shape.probes == 1 || fill >= 1) return independent;
  return std::min(1.0, independent + (fill + 2 * (1 + fill) * keys / cells) / (1 - fill) / cells);
}

Spread spread_of(const BloomShape& shape, double keys) {
  if (shape.layout == BloomLayout::kBlock) return block_spread(shape.blocks(), keys);
  const auto cells = static_cast<double>(shape.cells);
  const double load = keys * shape.probes / cells;
  const double fill = -std::expm1(-load);
  const double fill_deviation = std::sqrt(std::max(0.0, (1 - fill) * (fill - load * (1 - fill)) / cells));
  return {scattered_rate(shape, keys, fill),
          shape.probes * std::pow(fill, shape.probes - 1) * fill_deviation};
}

// The least number from `low` to `high` that is `enough`, or high + 1.
template <typename Enough>
uint64_t least(uint64_t low, uint64_t high, Enough enough) {
  for (++high; low < high;) {
    const uint64_t middle = low + (high - low) / 2;
    enough(middle) ? high = middle : low = middle + 1;
  }
  return low;
}

// The least multiple of `unit` cells at which the mean is within the rate, and an unlucky filter nearly so.
std::optional<BloomShape> grow(BloomShape shape, uint64_t unit, double keys, double rate) {
  const uint64_t most = 64 * kMostWords / unit;
  const uint64_t units = least(1, most, [&](uint64_t count) {
    shape.cells = count * unit;
    const Spread spread = spread_of(shape, keys);
    return spread.mean <= rate && spread.mean + 4 * spread.deviation <= 1.05 * rate;
  });
  shape.cells = units * unit;
  return units <= most ? std::optional(shape) : std::nullopt;
}

// Guava's own size wherever it keeps the rate, so that both programs make the same filter.
std::optional<BloomShape> classic_shape(BloomShape shape, double keys, double rate) {
  const double bits = std::trunc(-keys * std::log(rate) / (ln2 * ln2));
  if (bits > 64.0 * kMostWords) return std::nullopt;
  shape.probes = static_cast<uint32_t>(std::max(1.0, std::round(bits / keys * ln2)));
  shape.cells = 64 * static_cast<uint64_t>(std::max(1.0, std::ceil(bits / 64)));
  if (const Spread spread = spread_of(shape, keys); spread.mean + 2 * spread.deviation <= 1.1 * rate)
    return shape;
  std::optional<BloomShape> best;
  for (; shape.probes > 0; --shape.probes) {
    const auto grown = grow(shape, 64, keys, rate);
    if (grown && (!best || grown->cells <= best->cells)) best = grown;
  }
  return best;
}

}  // namespace

BloomLayout default_layout(double rate) {
  const double classic_cells_per_key = -std::log(rate) / (ln2 * ln2);
  const double load = kBlockCells / (kMostBlockCost * classic_cells_per_key);
  return block_moments(load).first <= rate ? BloomLayout::kBlock : BloomLayout::kClassic;
}

std::optional<BloomShape> shape_for(BloomLayout layout, bool counting, uint64_t keys, double rate) {
  const auto count = static_cast<double>(std::max<uint64_t>(keys, 1));
  if (layout == BloomLayout::kBlock) return grow({layout, counting}, kBlockCells, count, rate);
  if (layout == BloomLayout::kTextbook) return grow({layout, counting, hash_words(layout)}, 64, count, rate);
  return classic_shape({layout, counting}, count, rate);
}

uint64_t capacity_of(BloomLayout layout, uint64_t bytes, double rate) {
  constexpr uint64_t kStep = 64;  // saves a third of the search
  const auto is_too_many = [&](uint64_t steps) {
    const auto shape = shape_for(layout, false, steps * kStep, rate);
    return !shape || shape->bytes() > bytes;
  };
  return (least(1, 8 * bytes / kStep, is_too_many) - 1) * kStep;
}

double expected_rate(const BloomShape& shape, double keys) { return spread_of(shape, keys).mean; }

BloomCensus take_census(const BloomView& filter) {
  const BloomShape& shape = filter.shape();
  const cpu::BloomMarks marks = cpu::count_marks(filter);
  const auto cells = static_cast<double>(shape.cells);
  BloomCensus census{.fill = static_cast<double>(marks.cells) / cells};
  if (marks.cells == 0) return census;
  if (shape.layout == BloomLayout::kBlock) {
    census.keys = std::log1p(-census.fill) / std::log1p(-static_cast<double>(kBlockProbes) / cells);
    census.rate = marks.block_rates / static_cast<double>(shape.blocks());
  } else {
    census.keys = std::log1p(-census.fill) / std::log1p(-1 / cells) / shape.probes;
    census.rate = scattered_rate(shape, census.keys, census.fill);
  }
  return census;
}

}  // namespace bitsift
