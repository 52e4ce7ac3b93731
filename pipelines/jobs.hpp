#pragma once

// A function for each question. Each writes its answer to a ByteSink, throws
// Error on any fault, and prints nothing itself.

#include <array>
#include <atomic>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "host/exception.hpp"
#include "host/output/byte_sink.hpp"
#include "host/output/row_format.hpp"
#include "kernels/aggregate.hpp"
#include "kernels/key_spec.hpp"

namespace bitsift {

class Cluster;
struct Plan;

struct Input {
  std::string path;  // a file, a directory, or "-"
  KeySpec key;
  bool skips_lines = true;  // whether Job::skip_lines applies
  // What to read in place of a file; `path` then only names it in messages. It must outlast the job.
  std::optional<std::string_view> bytes;

  static Input of_text(std::string_view text, KeySpec key = {}) {
    return {"(memory)", std::move(key), true, text};
  }
  template <typename Integer>
    requires std::is_integral_v<Integer> && (sizeof(Integer) == 4 || sizeof(Integer) == 8)
  static Input of_integers(std::span<const Integer> values) {
    constexpr Binary kSigned = sizeof(Integer) == 4 ? Binary::kI32 : Binary::kI64;
    constexpr Binary kUnsigned = sizeof(Integer) == 4 ? Binary::kU32 : Binary::kU64;
    KeySpec key;
    key.framing.binary = std::is_signed_v<Integer> ? kSigned : kUnsigned;
    return of_text({reinterpret_cast<const char*>(values.data()), values.size_bytes()}, std::move(key));
  }
};

enum class BackendChoice : uint8_t { kAuto, kCpu, kGpu, kThrustOmp };

// What is left unset comes from the machine's limits.
struct Resources {
  std::optional<uint64_t> memory;  // the most that the job makes resident, the program's own 10 MiB included
  std::optional<unsigned> threads;
  std::optional<std::string> temp_dir;
  std::optional<uint64_t> gpu_memory;  // by default, nine tenths of what is free there
  BackendChoice backend = BackendChoice::kAuto;
  // With one, each of its ranks runs the same `top`, `count`, `distinct` or `combine_sets`, and the answer
  // goes to the sink of rank 0. The other resources are then each rank's own.
  Cluster* cluster = nullptr;
  // Lets tests shrink buffers, so that small inputs take the paths of huge ones.
  std::function<void(Plan&)> revise_plan;

  uint64_t memory_or_default() const;
  unsigned threads_or_default() const;
};

enum class Stage : uint8_t { kRead, kReduce, kSort };

// May be read from any thread while a job runs.
struct Progress {
  std::atomic<Stage> stage = Stage::kRead;
  std::atomic<uint64_t> bytes_read = 0;
  std::atomic<uint64_t> bytes_expected = 0;  // 0 where unknown
  std::atomic<uint64_t> bytes_spilled = 0;
  std::atomic<uint64_t> partitions_done = 0;  // in this stage
  std::atomic<uint64_t> partitions_expected = 0;
};

struct Job {
  std::vector<Input> inputs;
  uint64_t skip_lines = 0;  // of each file
  bool strict = false;      // a record with no key is an error
  bool skip_bad = false;    // a value of the wrong type is not

  RowFormat format;
  bool only_count = false;  // print the number of rows in their place
  bool unordered = false;

  Resources resources;
  Progress* progress = nullptr;
  // Hears what the user should know, such as records left out. May be called from any thread.
  std::function<void(const std::string&)> notify;
};

struct Stats {
  uint64_t records = 0;
  uint64_t skipped = 0;
  uint64_t bytes_read = 0;
  uint64_t bytes_spilled = 0;
  uint64_t memory = 0;
  unsigned threads = 0;
  std::string backend;
  std::string backend_reason;
  std::array<double, 3> seconds{};  // by Stage

  struct OfCluster {
    unsigned ranks = 0;
    uint64_t bytes_exchanged = 0;
    uint64_t peak_memory = 0;  // of any rank
  };
  std::optional<OfCluster> cluster;
};

// The `k` most frequent keys with their counts: highest first, ties in key order.
Stats top(const Job& job, uint64_t k, ByteSink& out);

// Every key with its count.
Stats count(const Job& job, ByteSink& out);

// The keys that occur from `min_count` to `max_count` times.
Stats distinct(const Job& job, uint64_t min_count, uint64_t max_count, ByteSink& out);

enum class SetOperation : uint8_t {
  kIntersect,  // keys in every input
  kUnion,      // in any
  kDiff,       // in the first and no other
  kXor,        // in exactly one
};

// Each input is one set.
Stats combine_sets(const Job& job, SetOperation operation, ByteSink& out);

// The first record of each key, and those that have none, in input order.
Stats dedup(const Job& job, ByteSink& out);

// The records whose key is in the file `set`, in input order; or, if it `inverts`, all the others.
Stats filter(const Job& job, const std::string& set, bool inverts, ByteSink& out);

}  // namespace bitsift
