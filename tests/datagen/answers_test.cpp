#include "datagen/answers.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <tuple>
#include <unordered_map>

#include "tests/datagen/generated.hpp"

namespace bitsift::datagen {
namespace {

using Counts = std::unordered_map<std::string, int64_t>;

Counts count_real_output(const Dataset& data) {
  Counts counts;
  if (data.encoding == Binary::kI32) {
    const std::string bytes = test::generated_bytes(data);
    for (size_t offset = 0; offset < bytes.size(); offset += sizeof(int32_t)) {
      int32_t value = 0;
      std::memcpy(&value, &bytes[offset], sizeof value);
      ++counts[std::to_string(value)];
    }
    return counts;
  }
  for (std::string& line : test::generated_lines(data)) {
    if (data.kind == Kind::kLog) line.resize(line.find(' '));
    if (data.kind == Kind::kJsonl) {
      line.erase(0, line.find(R"("ip":")") + 6);
      line.resize(line.find('"'));
    }
    ++counts[line];
  }
  return counts;
}

// Integers, then IPv4 addresses, then text.
std::pair<int, int64_t> class_and_value(const std::string& key) {
  if (key.find_first_not_of("-0123456789") == std::string::npos) return {0, std::stoll(key)};
  if (in_addr address{}; inet_pton(AF_INET, key.c_str(), &address) == 1) return {1, ntohl(address.s_addr)};
  return {2, 0};
}

std::string top_of(const Counts& counts) {
  std::vector<std::tuple<int64_t, std::pair<int, int64_t>, std::string>> rows;
  for (const auto& [key, count] : counts) rows.emplace_back(-count, class_and_value(key), key);
  std::ranges::sort(rows);
  rows.resize(std::min<size_t>(rows.size(), 10));
  std::string lines;
  for (const auto& [negated_count, order, key] : rows) lines += fmt::format("{}\t{}\n", -negated_count, key);
  return lines;
}

void expect_true_answers(const Dataset& data) {
  Dataset other = data;
  other.seed = 99;
  const Counts counts = count_real_output(data);
  const Counts others = count_real_output(other);
  const std::string top = top_of(counts);
  const auto once = std::ranges::count_if(counts, [](const auto& row) { return row.second == 1; });
  const auto shared =
      std::ranges::count_if(counts, [&](const auto& row) { return others.contains(row.first); });
  // The first has the least memory there is, and so needs several passes over the larger datasets.
  for (const Resources resources : {Resources{1, 0}, Resources{3}}) {
    SCOPED_TRACE(testing::Message() << resources.threads << " threads");
    EXPECT_EQ(top_keys(data, resources), top);
    EXPECT_EQ(count_distinct(data, resources), counts.size());
    EXPECT_EQ(count_once(data, resources), once);
    EXPECT_EQ(count_shared(data, other.seed, resources), shared);
  }
}

TEST(KnownAnswers, Logs) {
  expect_true_answers({.kind = Kind::kLog, .rows = 20'000});
  expect_true_answers({.kind = Kind::kJsonl, .rows = 5'000, .distinct = 3'000, .skew = 0.5});
}

TEST(KnownAnswers, TiesAreInKeyOrder) {
  for (const Kind kind : {Kind::kLog, Kind::kIps, Kind::kInts, Kind::kQueries}) {
    for (const uint64_t rows : {10, 500}) {
      for (const uint64_t seed : {1, 2, 3}) {
        expect_true_answers({.kind = kind, .rows = rows, .seed = seed, .skew = 0});
      }
    }
  }
  expect_true_answers({.kind = Kind::kInts, .rows = 10, .encoding = Binary::kI32});
}

TEST(KnownAnswers, MoreCountersThanMemory) {
  expect_true_answers({.kind = Kind::kIps, .rows = 80'000, .distinct = 2'500'000, .skew = 0.9});
}

TEST(KnownAnswers, MoreScatteredRanksThanMemory) {
  expect_true_answers({.kind = Kind::kInts, .rows = 100'000, .skew = 1, .bits = 63});
}

TEST(KnownAnswers, NoRowsOrFewerKeysThanThreads) {
  expect_true_answers({.kind = Kind::kLog, .rows = 0});
  // A byte that wrapped around would read 257 as once.
  expect_true_answers({.kind = Kind::kInts, .rows = 257, .distinct = 1});
  expect_true_answers({.kind = Kind::kQueries, .rows = 1'000, .distinct = 2});
}

}  // namespace
}  // namespace bitsift::datagen
