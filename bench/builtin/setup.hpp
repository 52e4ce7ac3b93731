#pragma once

// What all measurements share.

#include <algorithm>
#include <bit>
#include <chrono>
#include <limits>

#include "bench/builtin/report.hpp"
#include "host/memory/plan.hpp"
#include "pipelines/jobs.hpp"

namespace bitsift::bench {

struct Contender {
  std::string_view name;
  BackendChoice choice = BackendChoice::kCpu;
  Resources resources;  // of its jobs, with memory and threads set
};

struct Setup {
  std::vector<Contender> backends;  // the cpu first
  std::optional<Contender> automatic;
  unsigned threads = 1;
  std::string temp_dir;
  uint64_t room = 0;          // the memory that one kernel may take, on the host and on a device alike
  double scale = 1;           // of the largest structure
  double work_scale = 1;      // of the inputs, which also grow with the threads to stay long enough to time
  double driver_seconds = 0;  // what a process pays once, before its first use of the GPU
};

void measure_kernels(const Setup& setup, Report& report);
void measure_jobs(const Setup& setup, Report& report);  // after the kernels, which measure the link
void measure_membership(const Setup& setup, Report& report);

inline constexpr std::string_view kLinkToDevice = "link to device";

// `amount` times `scale`, rounded down to a power of two and kept within bounds, of which `least` prevails.
inline uint64_t scaled(uint64_t amount, double scale, uint64_t least, uint64_t most) {
  const auto wanted = static_cast<uint64_t>(static_cast<double>(amount) * scale);
  return std::max(least, std::bit_floor(std::min(wanted, most)));
}

// From `least` up by factors of 16, and `most` at the end.
inline std::vector<uint64_t> ladder(uint64_t least, uint64_t most) {
  std::vector<uint64_t> sizes;
  for (uint64_t size = least; size < most; size *= 16) sizes.push_back(size);
  sizes.push_back(most);
  return sizes;
}

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// The shortest time of `body`. The first run warms caches and loads device code; a brief body runs more
// often than `least_runs`. `prepare` comes before each run, and is not timed.
template <typename Prepare, typename Body>
double best_seconds(Prepare prepare, Body body, int least_runs = 2) {
  constexpr int kMostRuns = 7;
  constexpr double kEnoughSeconds = 0.1;
  double best = std::numeric_limits<double>::infinity();
  const Stopwatch all;
  for (int run = 0; run < least_runs || (run < kMostRuns && all.seconds() < kEnoughSeconds); ++run) {
    prepare();
    const Stopwatch one;
    body();
    best = std::min(best, one.seconds());
  }
  return best;
}

template <typename Body>
double best_seconds(Body body) {
  return best_seconds([] {}, body);
}

// The sum of `body(thread)` over so many OpenMP threads.
uint64_t sum_over_threads(unsigned threads, const std::function<uint64_t(unsigned)>& body);

}  // namespace bitsift::bench
