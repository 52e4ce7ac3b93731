#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace bitsift {

// Records of one kind that gave no key.
struct Rejects {
  uint64_t count = 0;
  uint64_t lines_before_first = 0;
  std::string cause;  // of the first

  void append(const Rejects& next, uint64_t lines_between) {
    if (count == 0 && next.count > 0) {
      lines_before_first = lines_between + next.lines_before_first;
      cause = next.cause;
    }
    count += next.count;
  }
};

// What a stretch of input held. Positions count from its start, so stretches scanned in parallel can be
// joined in order afterwards.
struct ScanReport {
  uint64_t lines = 0;
  uint64_t records = 0;  // blank ones aside
  Rejects keyless;
  Rejects bad;
  __uint128_t weight = 0;  // the sum of the counts read

  void append(const ScanReport& next) {
    keyless.append(next.keyless, lines);
    bad.append(next.bad, lines);
    lines += next.lines;
    records += next.records;
    weight += next.weight;
  }
};

// A fault of the first record of a chunk that no option can pass over. The catcher knows the place.
struct RecordError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace bitsift
