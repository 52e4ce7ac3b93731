#pragma once

// The kernels of one backend, each set up to run by itself. Rigs that are given the same arguments must
// return the same answers.

#include <memory>

#include "bench/builtin/setup.hpp"
#include "kernels/bloom/view.hpp"
#include "kernels/rows.hpp"

namespace bitsift::bench {

// Random keys, made so that row r falls in slice r % slices of the possible keys. The CPU gives each slice to
// a thread, as it does a partition; a device takes the rows as they come.
struct Keys {
  Lane lane = Lane::kUnsigned32;  // as raw u32; kUnsigned64 as raw u64; kBytes as lines
  uint64_t rows = 0;              // these three are powers of two
  uint64_t possible = 0;
  unsigned slices = 1;
  bool has_hot_key = false;  // which takes half of the rows of every slice

  size_t most_bytes() const { return rows * (lane == Lane::kBytes ? 64 : is_narrow(lane) ? 4 : 8); }
  KeySpec spec() const;
  // Writes every `step`th row from `first` on.
  std::string_view write(uint64_t first, uint64_t step, char* out) const;
};

// Sums up keys and their counts, in any order. A hot key may come in several parts.
struct Digest final : RowSink {
  void add(const Rows& rows) override;

  uint64_t value = 0;
};

// What a parser's keys add to its answer.
inline uint64_t parse_digest(Lane lane, uint64_t keys) {
  return keys * Hasher{1}.of_integer(static_cast<uint64_t>(lane));
}

struct Timing {
  double seconds = 0;
  std::optional<uint64_t> answer;
  std::optional<double> transfer_seconds;
};

enum class Probe : uint8_t { kReadInOrder, kReadAtRandom, kUpdateAtRandom, kToDevice, kFromDevice };

class Rig {
 public:
  virtual ~Rig() = default;
  // The time of one pass over so many bytes, or of so many random accesses to them. Empty for a link, where
  // there is none.
  virtual std::optional<double> probe(Probe probe, size_t bytes, uint64_t accesses) = 0;
  // The text is padded, and aligned to 8.
  virtual Timing parse(std::span<char> text, const KeySpec& spec) = 0;
  // Into a plane, or for kCount into a table. The answer is of the selected keys.
  virtual Timing insert(const Keys& keys, const Aggregate& aggregate, const Selection& selection) = 0;
  // Against a bitset of random bits.
  virtual Timing test(const Keys& keys) = 0;
  // Counts, in so many random bytes, the keys in both of two bitsets or the counters that are 1.
  virtual Timing select(size_t bytes, State state) = 0;
  // With twice so many random hashes: adds the first half to a filter, and then probes the middle half.
  virtual std::pair<Timing, Timing> bloom(const BloomShape& shape, uint64_t keys) = 0;
};

std::unique_ptr<Rig> make_cpu_rig(unsigned threads);
std::unique_ptr<Rig> make_device_rig(BackendChoice choice, unsigned threads);

// A thread for each slice, and the slices of the smallest plane must hold a page each.
inline unsigned slices_for(unsigned threads) { return std::bit_floor(std::min(threads, 128U)); }

}  // namespace bitsift::bench
