#include "pipelines/ring.hpp"

#include <gmock/gmock.h>
#include <xxhash.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "kernels/cpu/jump.hpp"
#include "kernels/cpu/md5.hpp"
#include "tests/host/error_message.hpp"
#include "tests/support/instruction_sets.hpp"
#include "tests/support/random_keys.hpp"
#include "tests/support/reference_data.hpp"
#include "tests/support/script_case.hpp"

namespace bitsift::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<Node> equal_nodes(size_t count) {
  std::vector<Node> nodes;
  while (nodes.size() < count) nodes.push_back({fmt::format("node-{}", nodes.size())});
  return nodes;
}

std::vector<std::string> owners_of_numbers(const Ring& ring, size_t keys) {
  std::vector<std::string> owners;
  while (owners.size() < keys) owners.push_back(ring.locate(std::to_string(owners.size())).name);
  return owners;
}

// Opens a table of the reference data, past its header. It is not open where there is no such data.
std::ifstream reference(const std::string& name) {
  std::ifstream file(reference_data() / name);
  file.ignore(1000, '\n');
  return file;
}

TEST(Md5, VectorsAgreeWithTheLibraryAtEveryLength) {
  EXPECT_EQ(cpu::md5("abc")[0], 0x98500190);
  Random random(1);
  std::vector<std::string> texts(333);
  for (size_t i = 0; i < texts.size(); ++i) {
    while (texts[i].size() < i * 7 % 131) texts[i] += static_cast<char>(random());
  }
  const std::vector<std::string_view> views(texts.begin(), texts.end());
  for_each_instruction_set([&] {
    std::vector<uint32_t> words(views.size());
    cpu::first_md5_words(views, words.data());
    for (size_t i = 0; i < views.size(); ++i) ASSERT_EQ(words[i], cpu::md5(views[i])[0]) << views[i].size();
  });
}

TEST(JumpHash, FollowsThePaperWhereGuavaDoesNot) {
  EXPECT_EQ(jump_hash(256, 1024), 520);
  std::ifstream table = reference("jump/guava_vs_paper.tsv");
  if (!table.is_open()) GTEST_SKIP() << "no reference data";
  uint64_t key = 0;
  uint32_t buckets = 0;
  uint32_t guava = 0;
  uint32_t paper = 0;
  size_t rows = 0;
  for (std::string kind; table >> key >> buckets >> guava >> paper >> kind; ++rows) {
    ASSERT_EQ(jump_hash(key, buckets), paper) << key;
    uint32_t in_lanes = 0;
    cpu::jump_hashes({&key, 1}, buckets, &in_lanes);
    ASSERT_EQ(in_lanes, paper) << key;
  }
  EXPECT_GT(rows, 1000);
}

TEST(JumpHash, PartsAreThoseOfTheKeysXxh3) {
  Random random(2);
  const std::vector<std::string> keys = random_keys(random, 1000);
  const std::vector<std::string_view> views(keys.begin(), keys.end());
  std::vector<uint32_t> found(keys.size());
  for_each_instruction_set([&] {
    for (const uint32_t parts : {1U, 2U, 997U, kMostBuckets}) {
      find_parts(views, parts, found.data());
      for (size_t i = 0; i < keys.size(); ++i) {
        ASSERT_EQ(found[i], jump_hash(XXH3_64bits(keys[i].data(), keys[i].size()), parts));
      }
    }
  });
}

// 1,500 nodes have several pairs of points that coincide.
TEST(Ring, KetamaIsAnOrderedMapOfPointsInAnyOrderOfNodes) {
  Random random(3);
  for (const size_t count : {1, 2, 61, 1500}) {
    std::vector<Node> nodes = equal_nodes(count);
    const auto rounds = static_cast<int>(
        static_cast<float>(1.0F / static_cast<float>(count) * 40.0 * static_cast<double>(count)));
    std::map<uint32_t, std::string> points;
    std::vector<std::string> keys = random_keys(random, 3000);
    for (const Node& node : nodes) {
      for (int round = 0; round < rounds; ++round) {
        keys.push_back(fmt::format("{}-{}", node.name, round));  // falls exactly on a point
        for (const uint32_t word : cpu::md5(keys.back())) {
          std::string& owner = points.try_emplace(word, node.name).first->second;
          owner = std::min(owner, node.name);
        }
      }
    }
    std::ranges::shuffle(nodes, random);
    const Ring ring(nodes);
    for (const std::string& key : keys) {
      const auto next = points.lower_bound(cpu::md5(key)[0]);
      ASSERT_EQ(ring.locate(key).name, (next == points.end() ? points.begin() : next)->second) << count;
    }
  }
}

TEST(Ring, ANewNodeTakesItsShareAndNothingElseMoves) {
  for (const Scheme scheme : {Scheme::kKetama, Scheme::kJump}) {
    const auto before = owners_of_numbers(Ring(equal_nodes(9), scheme), 20'000);
    const auto after = owners_of_numbers(Ring(equal_nodes(10), scheme), 20'000);
    for (size_t key = 0; key < before.size(); ++key) {
      ASSERT_TRUE(after[key] == before[key] || after[key] == "node-9");
    }
    EXPECT_NEAR(static_cast<double>(std::ranges::count(after, "node-9")), 2000, 400);
  }
}

TEST(Ring, SharesFollowWeights) {
  for (const Scheme scheme : {Scheme::kKetama, Scheme::kJump}) {
    const auto owners = owners_of_numbers(Ring({{"a", 1'000'000}, {"b", 3'000'000}}, scheme), 20'000);
    EXPECT_NEAR(static_cast<double>(std::ranges::count(owners, "a")), 5000, 1000);
  }
}

TEST(Ring, RefusesListsThatCannotWork) {
  const auto refusal = [](const std::vector<Node>& nodes, Scheme scheme = Scheme::kKetama) {
    return error_message([&] { Ring(nodes, scheme); });
  };
  EXPECT_THAT(refusal({}), HasSubstr("no nodes"));
  EXPECT_THAT(refusal({{"a"}, {"b"}, {"a"}}), HasSubstr("a is listed twice"));
  EXPECT_THAT(refusal({{"a", 1000}, {"b", 1}}), HasSubstr("b would own nothing"));
  EXPECT_THAT(refusal({{"a"}, {"b", 0}}, Scheme::kJump), HasSubstr("b would own nothing"));
  EXPECT_THAT(refusal({{"a", kMostBuckets}, {"b"}}, Scheme::kJump), HasSubstr("2^31"));
  EXPECT_THAT(refusal({{"a", ~uint64_t{0}}, {"b"}}), HasSubstr("2^64"));
}

TEST(NodeList, ReadsFilesAsPeopleSaveThem) {
  const Scratch scratch;
  const auto read = [&](std::string_view text) { return read_nodes(scratch.write("list", text)); };
  EXPECT_THAT(read("\xEF\xBB\xBF# caches\r\n\r\n  a:1\t5 # big\r\nb#small\r\nc 2"),
              ElementsAre(Node{"a:1", 5}, Node{"b", 1}, Node{"c", 2}));
  for (const char* text : {"a\nb 0\n", "a\nb -1\n", "a\nb 1.5\n", "a\nb 1 2\n"}) {
    EXPECT_THAT(error_message([&] { read(text); }), HasSubstr("list:2: ")) << text;
  }
}

}  // namespace
}  // namespace bitsift::test
