// The jobs and structures that no other test of bitsift_races gives several threads.

#include <fmt/format.h>

#include <thread>

#include "pipelines/bitmap_jobs.hpp"
#include "pipelines/bloom_jobs.hpp"
#include "pipelines/sharding.hpp"
#include "tests/support/random_jobs.hpp"

namespace bitsift {
namespace {

class Sharing : public testing::Test {
 protected:
  // `run` returns or saves an answer, which must be the same for one thread and for four.
  template <typename Run>
  void expect_same_with_threads(Run run) {
    std::string lines;
    for (uint64_t line = 0; line < 30'000; ++line)
      lines += fmt::format("{}\n", line * line % 9'000'011 * 400);
    Job job{.inputs = {{scratch.write("in", lines)}},
            .resources = {.memory = 256 * kMiB, .temp_dir = scratch.path()}};
    job.resources.backend = BackendChoice::kCpu;
    job.resources.revise_plan = [](Plan& plan) {
      plan.chunk_bytes = 2 * kKiB;
      plan.range_bytes = 2 * plan.chunk_bytes;
    };
    std::vector<std::string> answers;
    for (const unsigned threads : {1U, 4U}) {
      job.resources.threads = threads;
      StringSink out;
      run(job, out);
      answers.push_back(out.text + scratch.run("find saved -type f | sort | xargs cat; rm -r saved").out);
    }
    EXPECT_SAME_TEXT(answers[1], answers[0]);
  }

  const test::Scratch scratch;
  const std::string saved = scratch.path("saved");
};

TEST_F(Sharing, BloomJobs) {
  expect_same_with_threads([&](const Job& job, ByteSink& out) {
    build_bloom(job, {}, saved);
    probe_bloom(job, saved, false, out);
    build_bloom(job, {.capacity = 100'000, .options = {.counting = true}}, saved);
    add_to_bloom(job, saved);
    remove_from_bloom(job, saved);
    dedup_approx(job, 1e-12, out);
    Job with_itself = job;
    with_itself.inputs.push_back(job.inputs.front());
    intersect_approx(with_itself, 0.01, out);
  });
}

TEST_F(Sharing, BitmapJobs) {
  expect_same_with_threads([&](Job job, ByteSink& out) {
    build_bitmap(job, saved);
    list_bitmap(job, saved, {}, out);
    filter(job, saved, false, out);
    access_bits(job, BitAction::kSet, saved, {"1"}, out);
    job.inputs = {{saved}, {saved}};
    combine_bitmaps(job, BitmapOp::kOr, saved, out);
  });
}

TEST_F(Sharing, ShardingJobs) {
  const Ring ring({{"a"}, {"b"}});
  expect_same_with_threads([&](const Job& job, ByteSink& out) {
    split(job, 5, saved);
    locate(job, ring, out);
    plan_moves(job, ring, Ring({{"a"}, {"b"}, {"c"}}), out);
  });
}

TEST_F(Sharing, ABloomFilterTakesEveryCallAtOnce) {
  constexpr uint64_t kThreads = 4;
  constexpr uint64_t kKeys = 2000;
  for (const BloomOptions options : {BloomOptions{}, {BloomLayout::kClassic}, {.counting = true}}) {
    BloomFilter<uint64_t> filter(2 * kThreads * kKeys, 0.01, options);
    const BloomFilter<uint64_t> empty(2 * kThreads * kKeys, 0.01, options);
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (uint64_t thread = 0; thread < kThreads; ++thread) {
      threads.emplace_back([&, thread] {
        std::vector<uint64_t> keys(kKeys);
        std::iota(keys.begin(), keys.end(), thread * kKeys);
        filter.add_all(keys);
        filter.add(~thread);
        filter.merge(empty);
        EXPECT_TRUE(!options.counting || filter.remove(~thread));
        std::array<bool, kKeys> found{};
        filter.may_contain_each(keys, found);
        EXPECT_EQ(std::ranges::count(found, true), kKeys);
        EXPECT_TRUE(filter.may_contain(keys.front()));
      });
    }
  }
}

}  // namespace
}  // namespace bitsift
