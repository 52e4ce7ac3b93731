#pragma once

// The interface between the pipelines and the code that touches keys. Every call covers a chunk or a batch.

#include <memory>
#include <span>
#include <string_view>

#include "kernels/aggregate.hpp"
#include "kernels/bloom/holder.hpp"
#include "kernels/hash.hpp"
#include "kernels/long_keys.hpp"
#include "kernels/recipe.hpp"
#include "kernels/rows.hpp"
#include "kernels/scan_report.hpp"

namespace bitsift {

// Whole records in a padded buffer. Text ends with a record's end.
struct Chunk {
  std::string_view bytes;
  uint64_t payload = 1;  // of each row, unless the records carry counts that the job adds up
};

// Turns chunks into rows for one worker. It may hold rows back to combine repeats.
class Scanner {
 public:
  virtual ~Scanner() = default;
  virtual ScanReport scan(const Chunk& chunk, const Recipe& recipe, RowSink& sink) = 0;
  // Gives up the rows held back.
  virtual void flush(RowSink& sink) = 0;
};

struct Query {
  Selection selection;
  bool sorted = false;
  bool with_payloads = false;
  uint64_t best = kUnbounded;  // a key may be left out if so many others have higher counts
};

// The final states of some keys. Either `count` or `drain` ends its life.
class Reduced {
 public:
  virtual ~Reduced() = default;
  virtual uint64_t count(const Selection& selection) = 0;
  virtual void drain(const Query& query, RowSink& sink) = 0;
};

// What all that work on one tally share.
struct Context {
  Aggregate aggregate;
  Hasher hasher;
  Tails* tails = nullptr;
};

inline constexpr unsigned kMinPlaneRangeBits = 12;

// A backend's part in one tally. Its scanners either pass a row on to the host's partitions or leave it
// here, where a backend with memory of its own keeps the states of the keys.
class Intake {
 public:
  virtual ~Intake() = default;
  // For one worker. `memory` is aligned to 64.
  virtual std::unique_ptr<Scanner> make_scanner(Hasher hasher, std::span<char> memory) = 0;

  // The rest are for when no scanner is running, and for a backend that keeps keys.

  // Says that a key which has not come yet no longer matters.
  virtual void close_to_new_keys() {}
  virtual size_t partitions(Lane /*lane*/) const { return 0; }
  // Whether the lane's partitions and their keys come in key order. If not, each is a random sample.
  virtual bool in_key_order(Lane /*lane*/) const { return false; }
  // These two are thread-safe. One finishes a partition; the other passes its keys on, with their states.
  virtual std::unique_ptr<Reduced> open(Lane /*lane*/, size_t /*partition*/) { return nullptr; }
  virtual void hand_over(Lane /*lane*/, size_t /*partition*/, RowSink& /*sink*/) {}
  // Drops all keys, once they have been handed over.
  virtual void clear() {}
};

class Backend {
 public:
  struct Traits {
    std::string_view name;
    size_t chunk_bytes = 0;
    uint64_t host_bytes = 0;  // of the process's memory, for as long as it lives
    unsigned most_workers = ~0U;
    bool keeps_keys = false;
  };

  virtual ~Backend() = default;
  virtual Traits traits() const = 0;
  virtual std::unique_ptr<Intake> make_intake(const Context& context) = 0;
  // A copy of the filter in the backend's own memory. Null if it has none, or no room there.
  virtual std::unique_ptr<BloomHolder> hold_bloom(const BloomView& /*filter*/) { return nullptr; }
  // Readies a buffer that will hold chunks, for as long as the result lives.
  virtual std::shared_ptr<void> pin(std::span<char> /*buffer*/) { return nullptr; }
};

}  // namespace bitsift
