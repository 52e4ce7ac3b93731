#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <thread>

#include "host/saved/reader.hpp"
#include "host/saved/writer.hpp"
#include "tests/host/error_message.hpp"
#include "tests/support/scratch.hpp"

namespace bitsift::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

void save(const std::string& path, std::string_view content) {
  SavedWriter writer(path, SavedKind::kBloomFilter);
  writer.append_all(content);
  writer.commit(std::array<uint64_t, 2>{7, 9});
}

std::string load_content(const std::string& path) {
  const SavedReader reader(path, SavedKind::kBloomFilter);
  std::string content(reader.content_bytes(), '\0');
  reader.read_all(content, 2);
  EXPECT_THAT(reader.fields(2), ElementsAre(7, 9));
  return content;
}

TEST(Saved, UsesTheSpecifiedChecksum) { EXPECT_EQ(saved_checksum("123456789"), 0x995DC9BBDF1939FA); }

TEST(Saved, ReadsWhatWasWritten) {
  const Scratch scratch;
  for (const size_t size : {size_t{0}, size_t{1}, kMostSavedBlockBytes, 2 * kMostSavedBlockBytes + 5}) {
    std::string content(size, '\0');
    for (size_t i = 0; i < size; ++i) content[i] = static_cast<char>(i % 251);
    save(scratch.path("f"), content);
    EXPECT_TRUE(load_content(scratch.path("f")) == content);
    EXPECT_EQ(saved_kind_of_file(scratch.path("f")), SavedKind::kBloomFilter);
  }
  EXPECT_EQ(saved_kind_of_file(scratch.write("text", "a line that is long enough\n")), std::nullopt);
}

TEST(Saved, NoticesEveryChangedBitAndEveryCut) {
  const Scratch scratch;
  save(scratch.path("f"), "content");
  const std::string good = scratch.read("f");
  const auto fault = [&](std::string_view bytes) {
    return error_message([&] { load_content(scratch.write("bad", bytes)); });
  };
  for (size_t bit = 0; bit < 8 * good.size(); ++bit) {
    std::string bad = good;
    bad[bit / 8] = static_cast<char>(bad[bit / 8] ^ 1 << bit % 8);
    EXPECT_THAT(fault(bad), HasSubstr("bad: ")) << bit;
  }
  for (size_t size = 1; size < good.size(); ++size) {
    EXPECT_THAT(fault(good.substr(0, size)), HasSubstr("cut short"));
  }
  EXPECT_THAT(fault(good + good), HasSubstr("damaged"));
  EXPECT_THAT(fault("1\n2\n"), HasSubstr("not a saved Bloom filter"));
  std::string other = good;
  other[offsetof(SavedHeader, kind)] = 1;
  EXPECT_THAT(fault(other), HasSubstr("a saved bitmap, not a Bloom filter"));
  other[offsetof(SavedHeader, version)] = 2;
  EXPECT_THAT(fault(other), HasSubstr("use a newer bitsift"));
}

TEST(Saved, SpillsALongDirectory) {
  const Scratch scratch;
  constexpr size_t kBlocks = 5 * ByteSpool::kHeldBytes / 2 / sizeof(SavedBlock);
  SavedWriter writer(scratch.path("f"), SavedKind::kBitmap);
  for (size_t key = 0; key < kBlocks; ++key) writer.append("x", key);
  writer.commit({});
  const SavedReader reader(scratch.path("f"), SavedKind::kBitmap);
  EXPECT_TRUE(
      std::ranges::equal(reader.blocks(), std::views::iota(size_t{0}, kBlocks), {}, &SavedBlock::key));
}

TEST(Saved, UpdatesAtOnceLoseNothingAndLeaveOneFile) {
  const Scratch scratch;
  const std::string path = scratch.path("f");
  const auto current = [&] { return SavedReader(path, SavedKind::kBitmap).fields(1)[0]; };
  std::array<std::jthread, 8> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int round = 0; round < 5; ++round) {
        SavedWriter writer(path, SavedKind::kBitmap, SaveMode::kUpdate);
        writer.commit(std::array{std::filesystem::exists(path) ? current() + 1 : 1});
      }
    });
  }
  threads = {};
  SavedWriter(path, SavedKind::kBitmap, SaveMode::kUpdate).append("never committed");
  EXPECT_EQ(current(), 40);
  EXPECT_THAT(scratch.list(), ElementsAre("f"));
}

}  // namespace
}  // namespace bitsift::test
