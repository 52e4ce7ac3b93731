// What only the library has: inputs in memory, answers as rows, and the planes.

#include <fmt/format.h>

#include <set>

#include "pipelines/bitsift.hpp"
#include "tests/support/random_jobs.hpp"

namespace bitsift {
namespace {

using namespace test;  // NOLINT(google-build-using-namespace)

using LibraryProperty = BackendTest;

TEST_P(LibraryProperty, RowsOfTextInMemoryAreThoseOfTheOracle) {
  const std::vector<std::string> keys = random_keys(random, 20'000);
  const std::string text = join_lines(keys);
  Job job = random_job(random, scratch, backend);
  job.inputs = {Input::of_text(text)};
  std::string printed;
  for_each_row(job, count, [&](const Row& row) { printed += fmt::format("{}\t{}\n", row.count, row.key); });
  EXPECT_SAME_TEXT(printed, print_counts(count_plainly(keys)));

  std::vector<std::string> firsts;
  std::set<std::string> seen;
  std::ranges::copy_if(keys, std::back_inserter(firsts), [&](auto& key) { return seen.insert(key).second; });
  printed.clear();
  job.resources.backend = BackendChoice::kCpu;
  for_each_row(job, dedup, [&](const Row& row) { printed.append(row.record).append(1, '\n'); });
  EXPECT_SAME_TEXT(printed, join_lines(firsts));
}

INSTANTIATE_TEST_SUITE_P(Seeds, LibraryProperty, BackendTest::seeds(4), BackendTest::name);

TEST(Library, RowsHaveExactBytesGroupsAndCounts) {
  Job job{.inputs = {Input::of_text("g,k\n7,\"a\n\\\"\n7,\"a\n\\\"\n", {.names = {"k"}, .by = "g"})}};
  std::vector<std::string> rows;
  const auto take = [&](const Row& row) {
    rows.push_back(fmt::format("{}|{}|{}", row.group, row.key, row.count));
  };
  for_each_row(job, count, take);
  const std::vector<int64_t> values = {-1, 5, -1};
  job = {.inputs = {Input::of_integers(std::span(values))}};
  for_each_row(job, [](const Job& given, ByteSink& out) { return top(given, 1, out); }, take);
  job.only_count = true;
  for_each_row(job, count, take);
  EXPECT_EQ(rows, (std::vector<std::string>{"7|a\n\\|2", "|-1|2", "||2"}));
}

TEST(Library, PlanesAgreeWithPlainCounts) {
  Random random(1);
  for (const uint64_t size : {uint64_t{1}, uint64_t{77}, (uint64_t{1} << 23) + 5}) {
    std::array<std::map<uint64_t, unsigned>, 2> plain;
    std::array bits{Bitset(size), Bitset(size)};
    std::array counters{Counters(size), Counters(size)};
    for (size_t side = 0; side < 2; ++side) {
      std::vector<uint64_t> values(std::min<uint64_t>(size, 5000));
      for (uint64_t& value : values)
        ++plain[side][value = size - 1 - random() % pick(random, {size, std::min<uint64_t>(size, 999)})];
      bits[side].set_all(values);
      counters[side].add_all(values);
    }
    std::vector<uint64_t> in_both;
    std::vector<uint64_t> twice;
    for (const auto& [value, times] : plain[1]) {
      if (plain[0].contains(value)) in_both.push_back(value);
      plain[0][value] += times;
    }
    for (const auto& [value, times] : plain[0]) {
      if (times == 2) twice.push_back(value);
    }
    std::vector<uint64_t> listed;
    const auto list = [&](uint64_t value) { listed.push_back(value); };
    (bits[0] &= bits[1]).for_each(list);
    EXPECT_EQ(std::exchange(listed, {}), in_both);
    EXPECT_EQ((bits[1] -= bits[0]).count(), plain[1].size() - in_both.size());
    (counters[0] += counters[1]).for_each(2, 2, list);
    EXPECT_EQ(listed, twice);
    EXPECT_EQ(counters[0].count(2, 2), twice.size());
    EXPECT_EQ(counters[0].count(0, 0), size - plain[0].size());
    EXPECT_THROW(bits[0].set_all(std::vector{size}), Error);
    EXPECT_THROW(bits[0] |= Bitset(size + 1), Error);
  }
}

TEST(Library, APlanePassesTwoToThe32) {
  constexpr uint64_t kLast = (uint64_t{1} << 32) + 9;
  Bitset bits(kLast + 1);
  EXPECT_FALSE(bits.set_shared(kLast));
  EXPECT_TRUE(bits.set_shared(kLast));
  EXPECT_FALSE(bits.test(9));
  EXPECT_EQ(bits.count(), 1);
  bits.for_each([&](uint64_t value) { EXPECT_EQ(value, kLast); });
}

}  // namespace
}  // namespace bitsift
