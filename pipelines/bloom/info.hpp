#pragma once

#include "host/bloom/owned.hpp"
#include "pipelines/bloom_filter.hpp"

namespace bitsift {

inline BloomInfo info_of(const BloomTerms& terms, const BloomCensus& census) {
  const BloomShape& shape = terms.shape;
  return {shape.layout, shape.counting, terms.key,     terms.prefix, terms.capacity, terms.rate,
          shape.cells,  shape.probes,   shape.bytes(), census.fill,  census.keys,    census.rate};
}

}  // namespace bitsift
