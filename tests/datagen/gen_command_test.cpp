#include <fmt/format.h>
#include <gmock/gmock.h>

#include "datagen/answers.hpp"
#include "tests/datagen/generated.hpp"
#include "tests/support/scratch.hpp"

namespace bitsift::datagen {
namespace {

TEST(GenCommand, OptionsChooseTheDatasetAndTheAnswer) {
  const Dataset data{Kind::kInts, 2'000, 5, 1'000, 0.5, 63, Binary::kU64};
  const auto run = [](std::string_view more) {
    return test::Scratch()
        .run(fmt::format(
            "bitsift gen ints --rows 2K --seed 5 --distinct 1e3 --skew 0.5 --bits 63 --binary u64 {}", more))
        .out;
  };
  EXPECT_EQ(run(""), test::generated_bytes(data));
  EXPECT_EQ(run("--answer top"), top_keys(data, {}));
  EXPECT_EQ(run("--answer distinct"), fmt::format("{}\n", count_distinct(data, {})));
  EXPECT_EQ(run("--answer once"), fmt::format("{}\n", count_once(data, {})));
  EXPECT_EQ(run("--answer shared --other-seed 6"), fmt::format("{}\n", count_shared(data, 6, {})));
}

TEST(GenCommand, BadOptionsAreNamed) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"log", "--rows"},
      {"csv --rows 1", "log|jsonl|ips|ints|queries"},
      {"log --rows ten", "--rows 'ten'"},
      {"log --rows 1e19", "the most is 9223372036854775808"},
      {"log --rows 1 --distinct 0", "--distinct 0"},
      {"ips --rows 1 --distinct 5G", "1 to 4294967296"},
      {"ints --rows 1 --distinct 5G", "--bits 63"},
      {"log --rows 1 --skew -1", "--skew -1"},
      {"log --rows 1 --skew nan", "--skew nan"},
      {"log --rows 1 --skew 1,1", "--skew '1,1'"},
      {"log --rows 1 --binary u32", "only for `gen ints`"},
      {"ips --rows 1 --bits 63", "only for `gen ints`"},
      {"ints --rows 1 --bits 64", "32|63"},
      {"ints --rows 1 --binary u16", "u32|i32|u64|i64"},
      {"ints --rows 1 --bits 63 --binary u32", "u64 or i64"},
      {"ints --rows 1 --answer all", "top|distinct|once|shared"},
      {"ints --rows 1 --answer shared", "add --other-seed"},
      {"ints --rows 1 --other-seed 2", "only for --answer shared"}};
  for (const auto& [options, message] : cases) {
    const test::Outcome outcome = test::Scratch().run("bitsift gen " + options);
    EXPECT_EQ(outcome.status, 2) << options;
    EXPECT_EQ(outcome.out, "") << options;
    EXPECT_THAT(outcome.err, testing::HasSubstr(message));
  }
}

}  // namespace
}  // namespace bitsift::datagen
