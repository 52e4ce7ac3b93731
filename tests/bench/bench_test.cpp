#include <gmock/gmock.h>

#include <set>

#include "bench/builtin/bench.hpp"
#include "host/error.hpp"
#include "host/memory/plan.hpp"
#include "pipelines/backends.hpp"
#include "tests/support/script_case.hpp"

namespace bitsift::bench {
namespace {

using testing::HasSubstr;
using testing::Not;

Result job(const std::string& name, const std::string& contender, double seconds, double startup) {
  return {.section = Section::kJobs,
          .name = name,
          .contender = contender,
          .size = 1'000'000'000,
          .work = 1'000'000'000,
          .seconds = seconds,
          .startup_seconds = startup};
}

Result sets(uint64_t size, double seconds) {
  return {.name = std::string(kBitsetSet),
          .contender = "gpu",
          .size = size,
          .unit = Unit::kKeys,
          .work = 1000,
          .seconds = seconds,
          .ceiling = Ceiling{"random update", 1000}};
}

TEST(BenchReport, DifferentAnswersToOneQuestionAreAnError) {
  Report report;
  report.add({.name = "top", .contender = "cpu", .size = 1, .answer = 7});
  report.add({.name = "top", .contender = "cpu", .size = 2, .answer = 8});
  report.add({.name = "top", .contender = "auto", .size = 2, .answer = 8});
  EXPECT_THAT([&] { report.add({.name = "top", .contender = "gpu", .size = 2, .answer = 7}); },
              testing::ThrowsMessage<Error>(HasSubstr("cpu and gpu gave different answers for 'top'")));
}

TEST(BenchReport, VerdictsRestOnTheLargestSizeAndCountStartUpOnlyForAuto) {
  const Report report{.results = {sets(512 * kMiB, 2), sets(kMiB, 1), job("a", "cpu", 2, 0),
                                  job("a", "gpu", 0.5, 0.5), job("a", "auto", 2, 0), job("b", "cpu", 1, 0),
                                  job("b", "gpu", 0.25, 1), job("b", "auto", 1, 0)}};
  const std::vector<Verdict> all = verdicts(report);
  ASSERT_EQ(all.size(), 3U);
  EXPECT_DOUBLE_EQ(all[0].value, 0.5);
  EXPECT_THAT(all[0].detail, HasSubstr("512 MiB"));
  EXPECT_DOUBLE_EQ(all[1].value, 4e9);
  EXPECT_DOUBLE_EQ(all[2].value, 2);
  for (const auto write : {to_table, to_json_lines, to_html}) {
    EXPECT_THAT(write(report), HasSubstr("50% of the random-access ceiling"));
  }
}

TEST(BenchReport, NoGpuMeansNoVerdict) {
  EXPECT_THAT(
      verdicts({.results = {job("a", "cpu", 1, 0), job("a", "thrust-omp", 1, 0), job("a", "auto", 1, 0)}}),
      testing::IsEmpty());
}

TEST(BenchReport, TextFromTheMachineIsEscaped) {
  const Report report{.machine = "<script>\"&\x1b"};
  EXPECT_THAT(to_html(report), HasSubstr(R"(&lt;script&gt;&quot;&amp;\x1b)"));
  EXPECT_THAT(to_json_lines(report), HasSubstr(R"(<script>\"&\u001b)"));
  EXPECT_THAT(to_table(report), Not(HasSubstr("\x1b")));
}

TEST(Bench, EveryBackendAnswersEverythingBesideACeiling) {
  const Report report =
      run({.memory = 1024 * kMiB, .threads = 3}, 0.001, [](const std::string& /*stage*/) {});
  std::set<std::string> expected{"cpu"};
#ifdef BITSIFT_HAS_THRUST_OMP
  expected.insert("thrust-omp");
#endif
  if (list_gpus().problem.empty()) expected.insert("gpu");

  for (const Section section : {Section::kKernels, Section::kJobs}) {
    EXPECT_GE(report.by_name(section).size(), 9U);
    for (const auto& results : report.by_name(section)) {
      SCOPED_TRACE(results.front().name);
      std::set<std::string> contenders;
      for (const Result& result : results) {
        contenders.insert(result.contender);
        EXPECT_GT(result.seconds, 0);
        EXPECT_NE(result.answer.value_or(0), 0U);
        EXPECT_GT(result.ceiling.value_or(Ceiling{}).rate, 0);
      }
      EXPECT_EQ(contenders.erase("auto"), section == Section::kJobs);
      EXPECT_EQ(contenders, expected);
    }
  }
  const std::vector<Result> structures = report.by_name(Section::kMembership).at(0);
  EXPECT_GT(structures.at(0).memory_bytes, structures.at(1).memory_bytes);
  EXPECT_EQ(structures.at(1).memory_bytes, 8 * *structures.at(2).memory_bytes);
  EXPECT_THAT(to_html(report), Not(testing::ContainsRegex("[ ,\"-](nan|inf)|<script|https?:|src=|href=")));
}

TEST(BenchCommand, NarrowsToOneBackendAndLeavesOnlyThePage) {
  test::expect_prints(R"(bitsift bench --scale 0.001 --backend cpu -m 64M -j 1 -T . --json --html page.html |
                           grep -o '"on":"[a-z-]*"' | sort -u
                         ls; tail -1 page.html)",
                      "\"on\":\"bitset\"\n\"on\":\"cpu\"\npage.html\n</html>\n");
}

TEST(BenchCommand, RefusesBadOptions) {
  for (const std::string scale : {"0", "-1", "nan", "1x", "1e9"}) {
    test::expect_fails("bitsift bench --scale=" + scale, "--scale");
  }
  test::expect_fails("bitsift bench -T missing", "-T");
  test::expect_fails("bitsift bench --html missing/page.html", "missing");
  if (!list_gpus().problem.empty()) test::expect_fails("bitsift bench --backend gpu", "no usable GPU");
}

}  // namespace
}  // namespace bitsift::bench
