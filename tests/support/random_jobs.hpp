#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "host/memory/plan.hpp"
#include "pipelines/backends.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/random_keys.hpp"
#include "tests/support/scratch.hpp"

namespace bitsift::test {

// Those of this build and machine.
inline std::vector<BackendChoice> backends() {
  std::vector<BackendChoice> all = {BackendChoice::kCpu};
#ifdef BITSIFT_HAS_THRUST_OMP
  all.push_back(BackendChoice::kThrustOmp);
#endif
  if (list_gpus().problem.empty()) all.push_back(BackendChoice::kGpu);
  return all;
}

inline std::string name_of(BackendChoice backend) {
  return backend == BackendChoice::kCpu ? "cpu" : backend == BackendChoice::kGpu ? "gpu" : "thrust_omp";
}

// One test body for each backend and number, which is usually a seed.
class BackendTest : public testing::TestWithParam<std::tuple<BackendChoice, int>> {
 public:
  static auto on_all_backends(const std::vector<int>& numbers) {
    return testing::Combine(testing::ValuesIn(backends()), testing::ValuesIn(numbers));
  }
  static auto seeds(int count) {
    std::vector<int> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return on_all_backends(numbers);
  }
  static std::string name(const testing::TestParamInfo<ParamType>& info) {
    return name_of(std::get<0>(info.param)) + "_" + std::to_string(std::get<1>(info.param));
  }

 protected:
  const BackendChoice backend = std::get<0>(GetParam());
  const int number = std::get<1>(GetParam());
  Random random{static_cast<uint64_t>(number)};
  Scratch scratch;
};

// A job whose threads, chunks, blocks and tables are of random, mostly tiny sizes, and whose hashes may
// collide, so that thousands of rows go the ways that billions do.
inline Job random_job(Random& random, const Scratch& scratch, BackendChoice backend) {
  Job job;
  job.resources = {
      .memory = 256 * kMiB, .threads = pick(random, {1U, 2U, 3U, 7U}), .temp_dir = scratch.path()};
  job.resources.backend = backend;
  job.resources.gpu_memory = pick(random, {1, 1, 3, 64}) * kMiB;
  if (backend == BackendChoice::kGpu) job.resources.memory = 1024 * kMiB;
  if (random() % 8 == 0) return job;
  job.resources.revise_plan = [seed = random(),
                               least_chunk = backend == BackendChoice::kCpu ? 64U : 700U](Plan& plan) {
    Random choices(seed);
    plan.hasher = {seed, ~uint64_t{0} << pick(choices, {0, 0, 0, 56})};
    plan.fanout_bits = pick(choices, {0U, 1U, 3U, 6U});
    plan.chunk_bytes = pick<size_t>(choices, {least_chunk, 1000, 16 * kKiB, 256 * kKiB});
    plan.range_bytes = plan.chunk_bytes * pick(choices, {3, 16});
    plan.pool_blocks = pick(choices, {8, 32, 1000});
    plan.reserve_blocks = plan.pool_blocks / 4;
    plan.scanner_bytes = 8 * 64 * kKiB;
    plan.compaction_bytes = 64 * kKiB;
    plan.table_bytes = pick(choices, {64, 64, 256}) * kKiB;
    plan.output_bytes = pick(choices, {32, 256}) * kKiB;
  };
  return job;
}

// What a job prints. `run` takes the sink.
template <typename Run>
std::string output_of(Run run, Stats* stats = nullptr) {
  StringSink out;
  const Stats result = run(out);
  if (stats != nullptr) *stats = result;
  return std::move(out.text);
}

}  // namespace bitsift::test

#define EXPECT_SAME_TEXT(actual, expected) EXPECT_EQ(::bitsift::test::first_difference(actual, expected), "")
