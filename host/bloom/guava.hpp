#pragma once

// The files of Guava's BloomFilter.writeTo and readFrom.

#include "host/bloom/owned.hpp"
#include "host/output/byte_sink.hpp"

namespace bitsift {

class GuavaReader {
 public:
  // Reads the header. The file does not say what its keys are, so the caller must.
  GuavaReader(const std::string& path, BloomKey key);

  // The capacity and the rate are those for which the shape is best.
  const BloomTerms& terms() const { return terms_; }
  // `filter` has these terms.
  void read_into(const OwnedBloom& filter) const;

 private:
  void read_exactly(std::span<char> into) const;

  File file_;
  BloomTerms terms_;
};

// Fails unless Guava could hold the filter.
void check_fits_guava(const BloomTerms& terms, std::string_view name);
void write_guava(const OwnedBloom& filter, ByteSink& out);

}  // namespace bitsift
