#pragma once

#include "pipelines/engine/totals.hpp"

namespace bitsift {

// Prints the `k` most frequent keys of each group, from the counts of grouped keys.
void print_top_of_groups(Engine& engine, Totals& totals, uint64_t k, ByteSink& out);

}  // namespace bitsift
