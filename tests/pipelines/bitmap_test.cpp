#include "pipelines/bitmap.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <map>
#include <set>

#include "host/bitmap/queries.hpp"
#include "host/saved/writer.hpp"
#include "pipelines/bitmap_jobs.hpp"
#include "tests/host/error_message.hpp"
#include "tests/support/random_jobs.hpp"

namespace bitsift::test {
namespace {

using testing::HasSubstr;
using Values = std::vector<BitmapValue>;  // ascending

constexpr BitmapValue kTwoTo32 = BitmapValue{1} << 32;

// Clusters of every density, around the places where chunks, lanes and all values end.
Values random_values(Random& random, ValueRange allowed = {}) {
  Values values;
  for (auto clusters = random() % 7; clusters > 0; --clusters) {
    BitmapValue at = pick<BitmapValue>(random, {0, 0, 0, -kTwoTo32, kTwoTo32, kLeastValue, kGreatestValue});
    at -= pick(random, {0, 70, 65'536, 70'000});
    const auto gap = pick<uint64_t>(random, {1, 3, 20, 900, 200'000, uint64_t{1} << 45});
    const auto run = pick<uint64_t>(random, {1, 1, 2, 9, 70, 100'000});
    for (auto left = pick<int64_t>(random, {1, 30, 4097, 20'000}); left > 0; at += 1 + random() % gap) {
      for (auto length = 1 + random() % run; length > 0; --length, --left, ++at) {
        if (allowed.holds(at)) values.push_back(at);
      }
    }
  }
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

std::string lines_of(const Values& values) {
  return values.empty() ? "" : fmt::format("{}\n", fmt::join(values, "\n"));
}

std::string save(const Scratch& scratch, std::string_view name, const Values& values) {
  Bitmap bitmap;
  for (const BitmapValue value : values) bitmap.set(value);
  bitmap.save(scratch.path(name));
  return scratch.path(name);
}

Values load_values(const std::string& path) {
  Values values;
  Bitmap::load(path).for_each([&](BitmapValue value) { values.push_back(value); });
  return values;
}

ValueRange random_range(Random& random, const Values& values) {
  const auto near_one = [&] {
    const BitmapValue value = values.empty() ? 0 : values[random() % values.size()];
    return std::clamp(value + pick(random, {-70'000, -1, 0, 0, 1}), kLeastValue, kGreatestValue);
  };
  const auto [low, high] = std::minmax({near_one(), near_one()});
  return {low, high};
}

Values within(Values values, ValueRange range) {
  std::erase_if(values, [&](BitmapValue value) { return !range.holds(value); });
  return values;
}

class BitmapBuild : public BackendTest {};
INSTANTIATE_TEST_SUITE_P(, BitmapBuild, BackendTest::seeds(8), BackendTest::name);

TEST_P(BitmapBuild, GivesTheSameBytesForAnyPlan) {
  Values values = random_values(random, number % 2 == 0 ? ValueRange{} : ValueRange{0, 200'000});
  save(scratch, "expected", values);
  const Values repeats = random() % 2 == 0 ? values : Values();
  values.insert(values.end(), repeats.begin(), repeats.end());
  std::ranges::shuffle(values, random);
  Job job = random_job(random, scratch, backend);
  job.inputs = {{scratch.write("input", lines_of(values))}};
  build_bitmap(job, scratch.path("built"));
  EXPECT_TRUE(scratch.read("built") == scratch.read("expected"));
}

class Bitmaps : public testing::TestWithParam<int> {
 protected:
  Random random{static_cast<uint64_t>(GetParam())};
  Scratch scratch;
  Job job = random_job(random, scratch, BackendChoice::kCpu);
  StringSink out;
};
INSTANTIATE_TEST_SUITE_P(, Bitmaps, testing::Range(0, 10));

TEST_P(Bitmaps, InMemoryActLikeASet) {
  const Values start = random_values(random);
  std::set<BitmapValue> model(start.begin(), start.end());
  Bitmap bitmap = Bitmap::load(save(scratch, "b", start));
  const Bitmap copy = bitmap;
  for (const BitmapValue value : random() % 2 == 0 ? start : random_values(random)) {
    ASSERT_EQ(bitmap.test(value ^ 1), model.contains(value ^ 1));
    if (random() % 3 == 0) {
      ASSERT_EQ(bitmap.set(value ^ 1), !model.insert(value ^ 1).second);
    }
    ASSERT_EQ(bitmap.reset(value), model.erase(value) == 1);
  }
  EXPECT_EQ(bitmap.count(), model.size());
  EXPECT_EQ(copy.count(), start.size());
  bitmap.save(scratch.path("b"));
  EXPECT_TRUE(std::ranges::equal(load_values(scratch.path("b")), model));
}

TEST_P(Bitmaps, AnswerQuestionsAboutRanges) {
  const Values all = random_values(random);
  const BitmapFile file(save(scratch, "b", all));
  for (int round = 0; round < 6; ++round) {
    const ValueRange range = round == 0 ? ValueRange{} : random_range(random, all);
    const Values values = within(all, range);
    EXPECT_EQ(count_values(file, range), values.size());
    EXPECT_SAME_TEXT(output_of([&](ByteSink& to) {
                       return list_bitmap(job, scratch.path("b"),
                                          {fmt::to_string(range.low), fmt::to_string(range.high)}, to);
                     }),
                     lines_of(values));
    EXPECT_TRUE(first_present(file, range) == (values.empty() ? std::nullopt : std::optional(values[0])));

    BitmapValue absent = range.low;
    ValueRange best{0, -1};
    for (size_t i = 0, start = 0; i < values.size(); ++i) {
      absent += values[i] == absent;
      if (i > 0 && values[i] != values[i - 1] + 1) start = i;
      if (values[i] - values[start] > best.high - best.low) best = {values[start], values[i]};
    }
    EXPECT_TRUE(first_absent(file, range).value_or(range.high + 1) == absent);
    const ValueRange streak = longest_streak(file, range).value_or(ValueRange{0, -1});
    EXPECT_TRUE(streak.low == best.low && streak.high == best.high);
  }
}

TEST_P(Bitmaps, CombineAsSetsDo) {
  std::vector<std::pair<BitmapValue, unsigned>> held;  // a value and the bit of an input
  const unsigned inputs = 1 + random() % 4;
  for (unsigned input = 0; input < inputs; ++input) {
    Random same(GetParam());
    Values values = random_values(input < 3 ? same : random);
    std::erase_if(values,
                  [&, one_in = pick(random, {2U, 900U})](BitmapValue) { return random() % one_in == 0; });
    for (const BitmapValue value : values) held.emplace_back(value, 1U << input);
    job.inputs.push_back({save(scratch, std::to_string(input), values)});
  }
  std::ranges::sort(held);
  std::map<BitmapOp, Values> expected;
  for (auto at = held.begin(); at != held.end();) {
    const BitmapValue value = at->first;
    unsigned mask = 0;
    for (; at != held.end() && at->first == value; ++at) mask |= at->second;
    expected[BitmapOp::kOr].push_back(value);
    if (mask + 1 == 1U << inputs) expected[BitmapOp::kAnd].push_back(value);
    if (std::popcount(mask) % 2 == 1) expected[BitmapOp::kXor].push_back(value);
    if (std::popcount(mask) == 1) expected[BitmapOp::kOne].push_back(value);
    if (mask == 1) expected[BitmapOp::kDiff].push_back(value);
  }
  job.only_count = true;
  for (const BitmapOp op : {BitmapOp::kAnd, BitmapOp::kOr, BitmapOp::kXor, BitmapOp::kDiff, BitmapOp::kOne}) {
    for (const std::string& path : {std::string(), scratch.path("out")}) {
      EXPECT_EQ(output_of([&](ByteSink& to) { return combine_bitmaps(job, op, path, to); }),
                fmt::format("{}\n", expected[op].size()));
    }
    EXPECT_TRUE(load_values(scratch.path("out")) == expected[op]);
  }
}

TEST_P(Bitmaps, ComplementARange) {
  const Values values = random_values(random);
  ValueRange range = random_range(random, values);
  range.high = std::min(range.high, range.low + 250'000);
  Values expected;
  for (BitmapValue value = range.low; value <= range.high; ++value) {
    if (!std::ranges::binary_search(values, value)) expected.push_back(value);
  }
  job.inputs = {{save(scratch, "b", values)}};
  complement_bitmap(job, {fmt::to_string(range.low), fmt::to_string(range.high)}, scratch.path("b"), out);
  EXPECT_TRUE(load_values(scratch.path("b")) == expected);
}

TEST_P(Bitmaps, ReportEachPreviousBit) {
  const Values start = random_values(random);
  std::set<BitmapValue> model(start.begin(), start.end());
  const std::string path = save(scratch, "b", start);
  for (const BitAction action : {BitAction::kSet, BitAction::kGet, BitAction::kClear}) {
    std::vector<std::string> words;
    std::string expected;
    for (int i = 0; i < 2000; ++i) {
      const BitmapValue value = random_range(random, start).low;
      words.push_back(fmt::to_string(value));
      expected += model.contains(value) ? "1\n" : "0\n";
      if (action == BitAction::kSet) model.insert(value);
      if (action == BitAction::kClear) model.erase(value);
    }
    EXPECT_SAME_TEXT(output_of([&](ByteSink& to) { return access_bits(job, action, path, words, to); }),
                     expected);
  }
  EXPECT_TRUE(std::ranges::equal(load_values(path), model));
}

TEST_P(Bitmaps, FilterRecords) {
  const Values values = random_values(random);
  Values keys = random_values(random);
  for (int i = 0; i < 3000; ++i) keys.push_back(random_range(random, values).low);
  std::ranges::shuffle(keys, random);
  job.inputs = {{scratch.write("keys", lines_of(keys))}};
  std::erase_if(keys, [&](BitmapValue key) { return !std::ranges::binary_search(values, key); });
  const std::string path = save(scratch, "b", values);
  for (const KeyType type : {KeyType::kAuto, KeyType::kText}) {  // the second reads it as a list
    job.inputs.front().key.type = type;
    EXPECT_SAME_TEXT(output_of([&](ByteSink& to) { return filter(job, path, false, to); }), lines_of(keys));
  }
}

TEST_P(Bitmaps, GoThroughRoaringAndAreNoLarger) {
  const BitmapFormat format = GetParam() % 2 == 0 ? BitmapFormat::kRoaring : BitmapFormat::kRoaring64;
  const Values values =
      random_values(random, format == BitmapFormat::kRoaring ? kNarrowValues : ValueRange{0});
  const BitmapFile file(save(scratch, "b", values));
  export_bitmap(job, format, scratch.path("b"), out);
  import_bitmap(job, format, BitmapType::kInteger, scratch.write("roaring", out.text), scratch.path("back"));
  EXPECT_TRUE(scratch.read("back") == scratch.read("b"));
  EXPECT_LE(file.saved().file_bytes(), out.text.size() * 101 / 100 + 110);
}

// Debian's CRoaring loads most of these without complaint.
TEST(Bitmap, RefusesRoaringThatContradictsItself) {
  const Scratch scratch;
  const Job job{.resources = {.memory = kMinMemory}};
  const auto import = [&](const std::vector<uint16_t>& words) {
    const std::string path =
        scratch.write("r", {reinterpret_cast<const char*>(words.data()), 2 * words.size()});
    return error_message([&] { import_bitmap(job, BitmapFormat::kRoaring, {}, path, scratch.path("b")); });
  };
  const auto with_runs = [&](uint16_t count, const std::vector<uint16_t>& runs) {
    std::string bytes("\x3B\x30\0\0\1\0\0", 7);
    for (const uint16_t word : {static_cast<uint16_t>(count - 1), static_cast<uint16_t>(runs.size() / 2)}) {
      bytes.append(reinterpret_cast<const char*>(&word), 2);
    }
    bytes.append(reinterpret_cast<const char*>(runs.data()), 2 * runs.size());
    return error_message([&] {
      import_bitmap(job, BitmapFormat::kRoaring, {}, scratch.write("r", bytes), scratch.path("b"));
    });
  };
  const auto contradicts = HasSubstr("do not agree with its header");
  EXPECT_EQ(import({12346, 0, 1, 0, 0, 1, 16, 0, 5, 7}), "no error");
  EXPECT_THAT(import({12346, 0, 1, 0, 0, 1, 16, 0, 7, 5}), contradicts);
  EXPECT_THAT(import({12346, 0, 1, 0, 0, 1, 16, 0, 7, 7}), contradicts);
  EXPECT_THAT(import({12346, 0, 2, 0, 3, 0, 3, 0, 24, 0, 26, 0, 5, 7}), contradicts);
  EXPECT_THAT(import({12346, 0, 1, 0, 0, 1, 16, 0, 5}), HasSubstr("cut short"));
  EXPECT_THAT(import({12346, 0, 1, 0, 0, 1, 16, 0, 5, 7, 9}), HasSubstr("bytes after its end"));
  EXPECT_THAT(import({12346, 0, 0, 0x8000}), HasSubstr("too many containers"));
  std::vector<uint16_t> bits{12346, 0, 1, 0, 0, 5000, 16, 0};
  for (const uint16_t word : std::array<uint16_t, 3>{0x0000, 0x0001, 0xFFFF}) {
    bits.resize(8);
    bits.resize(8 + 4096, word);
    EXPECT_THAT(import(bits), contradicts);
  }
  EXPECT_EQ(with_runs(20, {10, 9, 20, 9}), "no error");
  EXPECT_THAT(with_runs(20, {10, 9, 15, 9}), contradicts);
  EXPECT_THAT(with_runs(20, {65'530, 19}), contradicts);
  EXPECT_THAT(with_runs(20, {10, 9}), contradicts);
  EXPECT_THAT(with_runs(1, {}), contradicts);
}

// What another program might write: the checksums are right, whatever the blocks hold.
TEST(Bitmap, SurvivesAnyBytesInABlock) {
  const Scratch scratch;
  const std::string good("\0\4\5\0\7\0\1\5\1\0\3\0\7\0\11\0", 16);
  size_t refused = 0;
  for (size_t bit = 0; bit < 8 * good.size(); ++bit) {
    std::string block = good;
    block[bit / 8] = static_cast<char>(block[bit / 8] ^ 1 << bit % 8);
    const File file(::creat(scratch.path("b").c_str(), 0600), "b");
    SavedWriter writer(file, SavedKind::kBitmap);
    writer.append(block, kZeroKey, 8);
    writer.commit(std::array<uint64_t, 3>{0, 0, 2});
    Values values;
    const std::string fault = error_message([&] { values = load_values(scratch.path("b")); });
    refused += fault.find("damaged") != std::string::npos;
    EXPECT_TRUE(std::ranges::adjacent_find(values, std::greater_equal()) == values.end());
  }
  EXPECT_GT(refused, 50);
  EXPECT_LT(refused, 8 * good.size());
}

TEST(Bitmap, KeepsSignedAndUnsignedApart) {
  Bitmap bitmap;
  EXPECT_FALSE(bitmap.set(-1));
  EXPECT_FALSE(bitmap.test(UINT64_MAX));
  EXPECT_FALSE(bitmap.test(kGreatestValue + 1));
  EXPECT_THROW(bitmap.set(kGreatestValue + 1), std::runtime_error);
  EXPECT_THROW(Bitmap(Bitmap::Type::kIpv4).set(-1), std::runtime_error);
}

}  // namespace
}  // namespace bitsift::test
