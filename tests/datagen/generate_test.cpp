#include "datagen/generate.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <set>
#include <sstream>

#include "host/error.hpp"
#include "tests/datagen/generated.hpp"

namespace bitsift::datagen {
namespace {

using test::generated_bytes;
using test::generated_lines;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::StartsWith;

// Each fills several blocks.
const std::vector<Dataset>& every_kind() {
  static const std::vector<Dataset> datasets = {
      {.kind = Kind::kLog, .rows = 20'001},
      {.kind = Kind::kJsonl, .rows = 20'001},
      {.kind = Kind::kIps, .rows = 200'001, .skew = 0.8},
      {.kind = Kind::kInts, .rows = 200'001, .bits = 63},
      {.kind = Kind::kInts, .rows = 1'000'001, .encoding = Binary::kU32},
      {.kind = Kind::kQueries, .rows = 50'001}};
  return datasets;
}

TEST(Generate, BytesDoNotDependOnThreadsOrMemory) {
  for (const Dataset& data : every_kind()) {
    const std::string alone = generated_bytes(data);
    for (const Resources resources : {Resources{2}, Resources{3}, Resources{1000}, Resources{8, 0}}) {
      EXPECT_TRUE(generated_bytes(data, resources) == alone) << resources.threads << " threads";
    }
  }
}

TEST(Generate, FewerRowsAreAPrefixAndAnotherSeedIsNot) {
  for (Dataset data : every_kind()) {
    const std::string whole = generated_bytes(data);
    data.rows = 1'000;
    EXPECT_TRUE(whole.starts_with(generated_bytes(data)));
    ++data.seed;
    EXPECT_FALSE(whole.starts_with(generated_bytes(data)));
    data.rows = 0;
    EXPECT_EQ(generated_bytes(data), "");
  }
}

TEST(Generate, LogLinesAreInCombinedFormat) {
  const Dataset data{.kind = Kind::kLog, .rows = 10'000};
  const auto lines = generated_lines(data);
  ASSERT_EQ(lines.size(), data.rows);
  EXPECT_THAT(lines,
              testing::Each(MatchesRegex(
                  R"([0-9a-f.:]+ - - \[03/Mar/2025:00:0[01]:[0-5][0-9] \+0000\] "[A-Z]+ /[^ "]* HTTP/1\.1" )"
                  R"([2-5]0[0-9] [1-9][0-9]* "[^ "]+" "[^"]+")")));
  EXPECT_THAT(lines.back(), HasSubstr("2025:00:01:18"));
  EXPECT_THAT(generated_bytes(data).size() / data.rows, testing::AllOf(testing::Ge(160), testing::Le(180)));
}

TEST(Generate, JsonLinesHoldTheSameRequestsAsTheLog) {
  const auto log = generated_lines({.kind = Kind::kLog, .rows = 1'000});
  const auto json = generated_lines({.kind = Kind::kJsonl, .rows = 1'000});
  ASSERT_EQ(json.size(), log.size());
  for (size_t row = 0; row < log.size(); ++row) {
    std::istringstream line(log[row]);
    const std::vector<std::string> field(std::istream_iterator<std::string>{line}, {});
    const std::string agent = log[row].substr(log[row].rfind(" \"") + 1);
    ASSERT_EQ(
        json[row],
        fmt::format(
            R"({{"time":"2025-03-03T{}Z","ip":"{}","method":{}","url":"{}","status":{},"bytes":{},"agent":{}}})",
            field[3].substr(13), field[0], field[5], field[6], field[8], field[9], agent));
  }
}

TEST(Generate, QueriesTakeEveryLengthFrom30To60) {
  std::set<size_t> lengths;
  for (const std::string& line : generated_lines({.kind = Kind::kQueries, .rows = 50'000})) {
    lengths.insert(line.size());
  }
  EXPECT_EQ(*lengths.begin(), 30);
  EXPECT_EQ(*lengths.rbegin(), 60);
  EXPECT_EQ(lengths.size(), 31);
}

template <typename Word>
void expect_binary_equals_text(Binary encoding, unsigned bits) {
  Dataset data{.kind = Kind::kInts, .rows = 1'000, .bits = bits};
  std::vector<Word> expected;
  for (const std::string& line : generated_lines(data)) {
    expected.push_back(static_cast<Word>(std::stoull(line)));
  }
  data.encoding = encoding;
  const std::string bytes = generated_bytes(data);
  ASSERT_EQ(bytes.size(), data.rows * sizeof(Word));
  EXPECT_EQ(std::memcmp(bytes.data(), expected.data(), bytes.size()), 0);
  EXPECT_EQ(std::ranges::max(expected) >> (bits - 4), 15);
}

TEST(Generate, BinaryIntegersEqualTheTextAndSpanTheirWidth) {
  expect_binary_equals_text<uint32_t>(Binary::kU32, 32);
  expect_binary_equals_text<uint32_t>(Binary::kI32, 32);
  expect_binary_equals_text<uint64_t>(Binary::kU64, 32);
  expect_binary_equals_text<uint64_t>(Binary::kI64, 63);
}

TEST(Generate, AFailingSinkStopsAnEndlessRun) {
  struct FullDisk : ByteSink {
    void write(std::string_view /*bytes*/) override {
      if (++writes == 3) fail("disk full");
    }
    int writes = 0;
  };
  for (const unsigned threads : {1, 2, 7}) {
    FullDisk sink;
    EXPECT_THAT([&] { generate({.rows = uint64_t{1} << 63}, {threads}, sink); },
                testing::ThrowsMessage<Error>(StartsWith("disk full")));
    EXPECT_EQ(sink.writes, 3);
  }
}

TEST(Generate, ASmallBudgetLowersTheThreadCount) {
  constexpr uint64_t kBudget = uint64_t{64} << 20;
  const Team team({1000, kBudget}, 1000);
  EXPECT_GE(team.size, 8);
  EXPECT_GE(team.bytes_each, Team::kLeastBytesEach);
  EXPECT_LE(team.size * team.bytes_each, kBudget * 2 / 3);
}

}  // namespace
}  // namespace bitsift::datagen
