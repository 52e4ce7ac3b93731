// The library's filter and its kernels.

#include "pipelines/bloom_filter.hpp"

#include <xxhash.h>

#include <fstream>
#include <numeric>
#include <random>
#include <thread>

#include "host/bloom/owned.hpp"
#include "kernels/bloom/check.hpp"
#include "kernels/bytes.hpp"
#include "kernels/cpu/backend.hpp"
#include "kernels/cpu/bloom.hpp"
#include "kernels/distinct_sketch.hpp"
#include "tests/support/instruction_sets.hpp"
#include "tests/support/reference_data.hpp"
#include "tests/support/script_case.hpp"

namespace bitsift {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<uint64_t> numbers(uint64_t first, size_t count) {
  std::vector<uint64_t> keys(count);
  std::iota(keys.begin(), keys.end(), first);
  return keys;
}

template <typename Filter, typename Keys>
size_t count_found(const Filter& filter, const Keys& keys) {
  const auto found = std::make_unique<bool[]>(keys.size());
  filter.may_contain_each(keys, {found.get(), keys.size()});
  return std::count(found.get(), found.get() + keys.size(), true);
}

TEST(BloomKernels, AgreeWithTheirDefinitionsOnEveryInstructionSet) {
  std::mt19937_64 random(1);
  std::string text(4096, ' ');
  for (char& byte : text) byte = static_cast<char>(random());
  test::for_each_instruction_set([&] {
    EXPECT_TRUE(holds_blooms_rightly(*cpu::make_backend()));
    for (const size_t longest : {31, 63, 200}) {
      std::vector<std::string_view> keys(333);
      for (size_t i = 0; i < keys.size(); ++i) keys[i] = {&text[random() % 3000], i % (longest + 1)};
      for (const BloomLayout layout : {BloomLayout::kBlock, BloomLayout::kClassic, BloomLayout::kTextbook}) {
        std::vector<uint64_t> padded(keys.size() * hash_words(layout));
        std::vector<uint64_t> bare = padded;
        cpu::hash_for_bloom(layout, keys, true, padded.data());
        cpu::hash_for_bloom(layout, keys, false, bare.data());
        EXPECT_EQ(padded, bare);
      }
    }
    const std::vector<uint64_t> keys = numbers(random(), 37);
    for (const unsigned bytes : {4, 8}) {
      std::vector<uint64_t> hashes(keys.size());
      cpu::hash_for_bloom(BloomLayout::kBlock, keys, bytes, hashes.data());
      for (size_t i = 0; i < keys.size(); ++i) EXPECT_EQ(hashes[i], XXH64(&keys[i], bytes, 0));
    }
  });
}

TEST(BloomKernels, TextbookHashesFollowTheirFormulas) {
  std::array<uint64_t, 3> hash{};
  cpu::hash_for_bloom(BloomLayout::kTextbook, std::array<std::string_view, 1>{"a\xFF"}, false, hash.data());
  EXPECT_THAT(hash,
              testing::ElementsAre(97 * 131 + 255, 97 * 65599 + 255, uint64_t{97} * 63689 * 378551 + 255));
}

TEST(BloomKernels, CountersMergeAndStick) {
  constexpr uint64_t kEach = 0x1111'1111'1111'1111;
  for (uint64_t a = 0; a < 16; ++a) {
    for (uint64_t b = 0; b < 16; ++b) {
      EXPECT_EQ(merge_bloom_counters(a * kEach, b * kEach), std::min<uint64_t>(a + b, 15) * kEach);
    }
  }
}

TEST(BloomKernels, ReachCellsPast32Bits) {
  constexpr uint64_t kCells = (uint64_t{1} << 34) + 3 * kBlockCells;
  const Pages words(kCells / 8);  // of which little is touched
  for (const BloomShape shape : {BloomShape{.cells = kCells}, {BloomLayout::kClassic, false, 3, kCells}}) {
    const BloomView view(shape, words.data());
    std::vector<uint64_t> hashes(100 * hash_words(shape.layout));
    cpu::hash_for_bloom(shape.layout, numbers(0, 100), 8, hashes.data());
    cpu::Bloom(view).add(hashes.data(), 100);
    size_t far = 0;
    for (size_t at = 0; at < hashes.size(); at += hash_words(shape.layout)) {
      EXPECT_TRUE(view.may_contain(&hashes[at]));
      far += view.cell_of(&hashes[at], 2) >> 32 != 0;
      if (shape.layout != BloomLayout::kClassic) continue;
      EXPECT_EQ(view.cell_of(&hashes[at], 2), ((hashes[at] + 2 * hashes[at + 1]) & INT64_MAX) % kCells);
    }
    EXPECT_GT(far, 50);
  }
}

TEST(BloomKernels, BlocksHaveTheBitsOfParquet) {
  const std::filesystem::path data = test::reference_data();
  if (!exists(data)) GTEST_SKIP() << "no reference data";
  const auto lines_of = [&](const char* name) {
    std::vector<std::string> lines;
    std::ifstream file(data / "parquet-duckdb" / name);
    for (std::string line; std::getline(file, line);) lines.push_back(line);
    return lines;
  };
  const auto expect_bits = [&](const char* name, const std::vector<std::string>& keys,
                               unsigned integer_bytes) {
    std::ifstream file(data / name);
    const std::string expected = std::string(std::istreambuf_iterator<char>(file), {}).substr(16);
    const OwnedBloom filter(BloomTerms{{.cells = 8 * expected.size()}});
    for (const std::string& key : keys) {
      uint64_t hash = 0;
      if (integer_bytes == 0) {
        cpu::hash_for_bloom(BloomLayout::kBlock, std::array<std::string_view, 1>{key}, false, &hash);
      } else {
        cpu::hash_for_bloom(BloomLayout::kBlock, numbers(std::stoll(key), 1), integer_bytes, &hash);
      }
      cpu::Bloom(filter.view()).add(&hash, 1);
    }
    EXPECT_TRUE(std::ranges::equal(filter.bytes(), expected)) << name;
  };
  expect_bits("parquet-testing/bloom_filter.xxhash.bin", {"hello", "parquet", "bloom", "filter"}, 0);
  expect_bits("parquet-duckdb/s.sbbf.bin", lines_of("s.keys.txt"), 0);
  expect_bits("parquet-duckdb/i32.sbbf.bin", lines_of("i32.keys.txt"), 4);
  expect_bits("parquet-duckdb/i64.sbbf.bin", lines_of("i64.keys.txt"), 8);
}

TEST(BloomSizing, FollowsThePoissonSumAndChoosesTheLayout) {
  for (const auto& [rate, bits] : {std::pair(1e-2, 10.5), {1e-3, 16.9}, {1e-4, 26.4}, {1e-5, 41.0}}) {
    EXPECT_NEAR(static_cast<double>(shape_for(BloomLayout::kBlock, false, 1e9, rate)->cells) / 1e9, bits,
                0.1);
    EXPECT_EQ(default_layout(rate), rate < 1e-4 ? BloomLayout::kClassic : BloomLayout::kBlock);
  }
  EXPECT_EQ(shape_for(BloomLayout::kClassic, false, 1000, 0.01),
            (BloomShape{BloomLayout::kClassic, false, 7, 9600}));
  EXPECT_EQ(shape_for(BloomLayout::kBlock, false, 1e12, 0.01), std::nullopt);
}

TEST(BloomSizing, TheSketchCountsDistinctHashes) {
  const auto sketch = std::make_unique<DistinctSketch>();
  std::mt19937_64 random(2);
  for (uint64_t count = 0, next = 0; count <= 3'000'000; ++count, sketch->add(random())) {
    if (count != next) continue;
    const auto truth = static_cast<double>(count);
    EXPECT_NEAR(sketch->estimate(), truth, 4 * DistinctSketch::kError * truth);
    next = 3 * next + 1;
  }
}

TEST(BloomFilter, KeepsItsRateAtEverySize) {
  const std::vector<uint64_t> absent = numbers(1'000'000, 400'000);
  for (const BloomLayout layout : {BloomLayout::kBlock, BloomLayout::kClassic}) {
    for (const uint64_t count : {1, 10, 100, 1000, 50'000}) {
      for (const double rate : {0.1, 0.01, 1e-6}) {
        SCOPED_TRACE(testing::Message() << name_of(layout) << ", " << count << " keys at " << rate);
        BloomFilter<uint64_t> filter(count, rate, {layout});
        filter.add_all(numbers(0, count));
        EXPECT_EQ(count_found(filter, numbers(0, count)), count);
        EXPECT_LE(count_found(filter, absent), 1.1 * rate * 400'000 + 3);
        EXPECT_NEAR(filter.info().keys / static_cast<double>(count), 1, 0.15);
      }
    }
  }
}

TEST(BloomFilter, TakesTheCallersKeysAndHashers) {
  struct Point {
    int x;
    int y;
  };
  const auto spell = [](const Point& point) {
    return std::to_string(point.x) + " and then " + std::to_string(point.y);
  };
  std::vector<Point> points(3000);
  for (int i = 0; i < 3000; ++i) points[i] = {i, -i};
  BloomFilter<Point, decltype(spell)> spelled(points.size(), 1e-6);
  spelled.add_all(points);
  EXPECT_TRUE(std::ranges::all_of(points, [&](const Point& point) { return spelled.may_contain(point); }));
  EXPECT_FALSE(spelled.may_contain({1, 1}));

  BloomFilter<double, std::hash<double>> hashed(10, 1e-6);
  EXPECT_TRUE(hashed.add(0.5));
  EXPECT_FALSE(hashed.add(0.5));
  EXPECT_EQ(count_found(hashed, std::vector{0.25, 0.5}), 1);

  BloomFilter<int16_t> narrow(10, 1e-6);
  narrow.add_all(std::vector<int16_t>{-1, 7});
  EXPECT_TRUE(narrow.may_contain(-1));
}

TEST(BloomFilter, ThreadsLoseNoKey) {
  constexpr uint64_t kEach = 40'000;
  for (const BloomOptions options : {BloomOptions{}, {BloomLayout::kClassic}, {.counting = true}}) {
    BloomFilter<uint64_t> filter(5 * kEach, 0.01, options);
    BloomFilter<uint64_t> other(5 * kEach, 0.01, options);
    other.add_all(numbers(4 * kEach, kEach));
    {
      std::vector<std::jthread> threads;
      threads.emplace_back([&] { filter.merge(other); });
      for (uint64_t thread = 0; thread < 4; ++thread) {
        threads.emplace_back([&filter, thread] {
          const std::vector<uint64_t> keys = numbers(thread * kEach, kEach);
          if (thread % 2 == 0) return filter.add_all(keys);
          for (const uint64_t key : keys) filter.add(key);
        });
      }
    }
    EXPECT_EQ(count_found(filter, numbers(0, 5 * kEach)), 5 * kEach);
  }
}

TEST(BloomFilter, RemovesOnlyWhatMayBeThere) {
  for (const BloomLayout layout : {BloomLayout::kBlock, BloomLayout::kClassic, BloomLayout::kTextbook}) {
    BloomFilter<uint64_t> filter(100'000, 1e-3, {layout, true});
    filter.add_all(numbers(0, 2000));
    filter.add(0);
    EXPECT_FALSE(filter.remove(0x0123'4567'89AB'CDEF));
    EXPECT_EQ(filter.remove_all(numbers(0, 1000)), 0);
    EXPECT_EQ(count_found(filter, numbers(1000, 1000)), 1000);
    EXPECT_TRUE(filter.remove(0));
    EXPECT_EQ(filter.remove_all(numbers(1000, 1000)), 0);
    EXPECT_EQ(filter.info().fill, 0);
  }
  EXPECT_THAT([] { BloomFilter<int>(10).remove(1); },
              ThrowsMessage<std::runtime_error>(HasSubstr("counting")));
}

TEST(BloomFilter, SharesFilesWithTheCommand) {
  const test::Scratch scratch;
  BloomFilter<std::string> filter(10, 1e-6);
  filter.add("one");
  filter.save(scratch.path("f"));
  EXPECT_EQ(scratch.run("echo two | bitsift bloom add f; echo one | bitsift bloom probe f").out, "one\n");
  EXPECT_TRUE(BloomFilter<std::string_view>::load(scratch.path("f")).may_contain("two"));
  EXPECT_THAT([&] { BloomFilter<int64_t>::load(scratch.path("f")); },
              ThrowsMessage<std::runtime_error>(HasSubstr("holds text keys")));
  for (int key = 0; key < 1000; ++key) filter.add(std::to_string(key));
  EXPECT_THAT([&] { filter.save(scratch.path("f")); },
              ThrowsMessage<std::runtime_error>(HasSubstr("capacity")));
}

}  // namespace
}  // namespace bitsift
