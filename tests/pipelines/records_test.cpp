// Order-keeping jobs and groups, against plain containers.

#include <fmt/format.h>

#include <map>
#include <set>

#include "tests/support/random_jobs.hpp"

namespace bitsift {
namespace {

using namespace test;  // NOLINT(google-build-using-namespace)

// Each record is its number, a separator that no key has, and its key. One in fifty has no key.
struct Numbered {
  Numbered(Random& random, std::vector<std::string> given) : keys(std::move(given)) {
    for (std::string& key : keys) {
      if (key.find(kSeparator) != std::string::npos || random() % 50 == 0) key.clear();
      records.push_back(fmt::format("record number {:06}{}{}", records.size(), kSeparator, key));
    }
  }

  // In two files, of which the second may be compressed and so cannot be read again.
  std::vector<Input> write(Random& random, const Scratch& scratch) const {
    const auto middle = records.begin() + static_cast<ptrdiff_t>(records.size() / 3);
    scratch.write("in/a", join_lines({records.begin(), middle}));
    scratch.write("in/b", join_lines({middle, records.end()}));
    if (random() % 2 == 0) scratch.run("gzip -1 in/b");
    return {{scratch.path("in"), {.fields = {2}, .delimiter = kSeparator}}};
  }

  template <typename Wanted>
  std::string lines_if(Wanted wanted) const {
    std::string text;
    for (size_t i = 0; i < keys.size(); ++i) {
      if (wanted(keys[i])) text.append(records[i]).append(1, '\n');
    }
    return text;
  }

  static constexpr char kSeparator = '|';
  std::vector<std::string> keys;
  std::vector<std::string> records;
};

std::string count_of(const std::string& lines) {
  return fmt::format("{}\n", std::ranges::count(lines, '\n'));
}

using RecordsProperty = BackendTest;

TEST_P(RecordsProperty, DedupKeepsTheFirstOfEachKey) {
  const Numbered input(random, random_keys(random, 15'000));
  Job job = random_job(random, scratch, backend);
  job.inputs = input.write(random, scratch);
  std::set<std::string> seen;
  const std::string expected =
      input.lines_if([&](auto& key) { return key.empty() || seen.insert(key).second; });
  EXPECT_SAME_TEXT(output_of([&](ByteSink& out) { return dedup(job, out); }), expected);
  job.only_count = true;
  EXPECT_EQ(output_of([&](ByteSink& out) { return dedup(job, out); }), count_of(expected));
}

TEST_P(RecordsProperty, FilterKeepsTheListed) {
  const Numbered input(random, random_keys(random, 15'000));
  Job job = random_job(random, scratch, backend);
  job.inputs = input.write(random, scratch);
  job.inputs.front().key.type = pick(random, {KeyType::kAuto, KeyType::kText});
  std::vector<std::string> list = random_keys(random, pick(random, {0, 5000}));
  const uint64_t one_in = pick(random, {2, 1000});
  std::ranges::copy_if(input.keys, std::back_inserter(list),
                       [&](auto& key) { return !key.empty() && random() % one_in == 0; });
  std::erase_if(list, [](auto& key) { return key.find_first_of("/#") != std::string::npos; });  // no ranges
  const std::set<std::string> listed(list.begin(), list.end());
  const std::string path = scratch.write("list", join_lines(list));
  for (const bool inverts : {false, true}) {
    EXPECT_SAME_TEXT(output_of([&](ByteSink& out) { return filter(job, path, inverts, out); }),
                     input.lines_if([&](auto& key) { return listed.contains(key) != inverts; }));
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RecordsProperty,
                         testing::Combine(testing::Values(BackendChoice::kCpu), testing::Range(0, 16)),
                         BackendTest::name);

using GroupsProperty = BackendTest;

TEST_P(GroupsProperty, EachGroupIsAnsweredAsIfAlone) {
  std::vector<std::string> names = random_keys(random, pick(random, {3, 40, 3000}));
  std::erase_if(names, [](auto& name) { return name.size() > 1000 || name.find('|') != std::string::npos; });
  names.insert(names.end(), {"a", std::string("a\0b", 3), "a\1", "a\2"});
  std::map<OrderedKey, std::vector<std::string>> groups;
  std::vector<std::string> lines;
  for (const std::string& key : random_keys(random, 8000)) {
    const std::string& name = names[random() % names.size()];
    if (key.find('|') != std::string::npos) continue;
    groups[{name, false}].push_back(key);
    lines.push_back(fmt::format("x|{}|{}", name, key));
  }
  Job job = random_job(random, scratch, backend);
  job.inputs = {{scratch.write("in", join_lines(lines)), {.fields = {3}, .delimiter = '|', .by = "2"}}};
  const auto each_group = [&](auto answer) {
    std::string text;
    for (const auto& [name, keys] : groups) {
      const std::string rows = answer(count_plainly(keys));
      for (size_t at = 0, end = 0; at < rows.size(); at = end) {
        end = rows.find('\n', at) + 1;
        text.append(name.text).append(1, '\t').append(rows, at, end - at);
      }
    }
    return text;
  };
  const size_t k = pick(random, {1, 3, 1000});
  EXPECT_SAME_TEXT(output_of([&](ByteSink& out) { return count(job, out); }), each_group(print_counts));
  EXPECT_SAME_TEXT(output_of([&](ByteSink& out) { return top(job, k, out); }),
                   each_group([&](const Counts& counts) { return print_top(counts, k); }));
  job.only_count = true;
  const std::string sizes =
      each_group([](const Counts& counts) { return fmt::format("{}\n", counts.size()); });
  EXPECT_SAME_TEXT(output_of([&](ByteSink& out) { return distinct(job, 0, kUnbounded, out); }), sizes);
  job.resources.backend = BackendChoice::kCpu;
  EXPECT_SAME_TEXT(output_of([&](ByteSink& out) { return dedup(job, out); }), sizes);
}

INSTANTIATE_TEST_SUITE_P(Seeds, GroupsProperty, BackendTest::seeds(10), BackendTest::name);

using TablesProperty = BackendTest;

TEST_P(TablesProperty, QuotedLineEndsSurviveEveryChunkBorder) {
  std::string table = "id,Note,rest\r\n";
  std::vector<std::string> printed;
  for (int row = 0; row < 3000; ++row) {
    const std::string filler(random() % pick(random, {4, 4, 4, 3000}), 'x');
    const uint64_t kind = random() % 3;
    table += fmt::format("{},{},\"a\n\"\"b\"\"\"\r\n", row,
                         kind == 0   ? fmt::format("\"{}\n1,\"\"\n\"", filler)
                         : kind == 1 ? fmt::format("5\" {}", filler)
                                     : "plain");
    printed.push_back(kind == 0   ? filler + "\\n1,\"\\n"
                      : kind == 1 ? fmt::format("5\" {}", filler)
                                  : "plain");
  }
  Job job = random_job(random, scratch, backend);
  job.inputs = {{scratch.write("in", table), {.names = {"note"}}}};
  EXPECT_SAME_TEXT(sort_lines(output_of([&](ByteSink& out) { return count(job, out); })),
                   sort_lines(print_counts(count_plainly(printed))));
}

INSTANTIATE_TEST_SUITE_P(Seeds, TablesProperty, BackendTest::seeds(5), BackendTest::name);

}  // namespace
}  // namespace bitsift
