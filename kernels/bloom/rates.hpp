#pragma once

// The arithmetic of false-positive rates: the size that a rate needs, and the rate that a filter has.

#include <optional>

#include "kernels/bloom/view.hpp"

namespace bitsift {

// Blocks, unless they would take over 1.4 times the space.
BloomLayout default_layout(double rate);

// A shape whose rate holds with `keys` in it, even by bad luck. Empty if the layout has none so large.
std::optional<BloomShape> shape_for(BloomLayout layout, bool counting, uint64_t keys, double rate);

// The most keys for which that shape, with no counters, takes no more than so many bytes.
uint64_t capacity_of(BloomLayout layout, uint64_t bytes, double rate);

// The mean rate of all filters of a shape that hold so many keys.
double expected_rate(const BloomShape& shape, double keys);

// What the cells of one filter say.
struct BloomCensus {
  double fill = 0;
  double keys = 0;  // infinite if every cell is marked
  double rate = 0;
};

BloomCensus take_census(const BloomView& filter);

}  // namespace bitsift
