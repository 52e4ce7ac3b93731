#include <gtest/gtest.h>

#include <algorithm>

#include "kernels/bytes.hpp"
#include "kernels/cpu/hashing.hpp"
#include "kernels/cpu/numbers.hpp"
#include "kernels/cpu/records.hpp"
#include "tests/support/instruction_sets.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/random_keys.hpp"

namespace bitsift {
namespace {

using test::OrderedKey;
using test::Random;

// The padding is of bytes that a kernel could take for part of the text.
class Padded {
 public:
  Padded(const std::string& text, char padding)
      : bytes_(std::string(kPadding, padding) + text + std::string(kPadding, padding)) {}
  std::string_view view() const {
    return std::string_view(bytes_).substr(kPadding, bytes_.size() - 2 * kPadding);
  }

 private:
  std::string bytes_;
};

Number parse_plain(std::string_view key) { return parse_plain_number(key.begin(), key.end()); }

TEST(PlainNumbers, AreThoseThatPrintBackTheSame) {
  Random random(1);
  for (int i = 0; i < 200'000; ++i) {
    const OrderedKey expected(test::random_number_or_near_miss(random), false);
    const Number number = parse_plain(expected.text);
    const Lane lane = expected.kind == OrderedKey::kText ? Lane::kBytes
                      : expected.kind == OrderedKey::kAddress
                          ? Lane::kIpv4
                          : lane_of_integer(static_cast<uint64_t>(expected.value), expected.value < 0);
    ASSERT_EQ(number.lane, lane) << expected.text;
    ASSERT_EQ(number.value, static_cast<uint64_t>(expected.value)) << expected.text;
  }
}

TEST(PlainNumbers, TheVectorFormEqualsTheScalarOne) {
  test::for_each_instruction_set([] {
    Random random(2);
    for (int round = 0; round < 300; ++round) {
      // Mostly one kind, as real batches are, or a mixture.
      const Lane usual = test::pick(random, {Lane::kUnsigned32, Lane::kIpv4, Lane::kBytes});
      const uint64_t other_one_in = test::pick(random, {1, 1, 100, 1'000'000});
      std::string text(kPadding, '7');
      cpu::Spans keys;
      for (const size_t wanted = random() % (kBatchRows + 1); keys.size < wanted;) {
        const std::string key = test::random_number_or_near_miss(random);
        if (parse_plain(key).lane != usual && random() % other_one_in != 0) continue;
        keys.starts[keys.size] = static_cast<uint32_t>(text.size());
        keys.sizes[keys.size++] = static_cast<uint32_t>(key.size());
        text += key + test::pick(random, {"", "7", ".", "-", "\n"});
      }
      keys.text = text.append(kPadding, '7').data();

      const bool find_addresses = round % 4 != 0;
      cpu::Numbers numbers;
      cpu::parse_plain_numbers(keys, find_addresses, numbers);
      uint32_t all_flags = 0;
      size_t texts = 0;
      for (size_t row = 0; row < keys.size; ++row) {
        const Number number = parse_plain(keys[row]);
        const uint32_t flag = number.lane == Lane::kIpv4 && !find_addresses ? 0 : cpu::flag_of(number.lane);
        ASSERT_EQ(numbers.flags[row], flag) << keys[row];
        ASSERT_TRUE(flag == 0 || numbers.values[row] == number.value) << keys[row];
        all_flags |= flag;
        texts += flag == 0;
      }
      ASSERT_EQ(numbers.all_flags, all_flags);
      ASSERT_EQ(numbers.texts, texts);
    }
  });
}

TEST(Hashes, TheVectorFormEqualsTheScalarOne) {
  test::for_each_instruction_set([] {
    Random random(5);
    for (size_t size = 1; size <= cpu::kShortTextBytes; ++size) {
      std::string bytes(size, ' ');
      for (char& c : bytes) c = static_cast<char>(random());
      const Padded padded(bytes, static_cast<char>(random()));
      const std::string_view key = padded.view();
      const Hasher hasher{random()};
      uint32_t hash = 0;
      cpu::hash_keys({.size = 1, .texts = &key}, hasher, 32, &hash);
      ASSERT_EQ(hash, cpu::hash_short_text(hasher, key) >> 32) << size;
    }
  });
}

TEST(Hashes, SpreadSimilarKeysEvenly) {
  constexpr unsigned kBits = 8;
  constexpr int kPerBucket = 400;
  Hasher hashers{7};
  for (int round = 0; round < 8; ++round) {
    const Hasher hasher = hashers.next();
    std::array<int, 1 << kBits> of_texts{};
    std::array<int, 1 << kBits> of_integers{};
    for (uint64_t i = 0; i < kPerBucket << kBits; ++i) {
      const std::string key = std::string(9 * round, 'x') + std::to_string(i);
      ++of_texts[cpu::hash_short_text(hasher, key) >> (64 - kBits)];
      ++of_integers[hasher.of_integer(i << 6 * round) >> (64 - kBits)];
    }
    EXPECT_LT(std::ranges::max(of_texts), kPerBucket * 13 / 10);
    EXPECT_LT(std::ranges::max(of_integers), kPerBucket * 13 / 10);
  }
}

TEST(AnyInteger, AllowsBlanksSignsAndZerosButNoMore) {
  const auto parse = [](std::string_view text) { return parse_any_integer(text.begin(), text.end()); };
  EXPECT_EQ(parse(" +007\t").value, 7);
  EXPECT_EQ(parse("-0").lane, Lane::kUnsigned32);
  EXPECT_EQ(parse("-09223372036854775808").value, uint64_t{1} << 63);
  EXPECT_EQ(parse("000000018446744073709551615").value, ~uint64_t{0});
  for (const auto* text :
       {"", "+", "+-1", "1 2", "1.0", "0x1", "18446744073709551616", "-9223372036854775809"}) {
    EXPECT_EQ(parse(text).lane, Lane::kBytes) << text;
  }
}

std::string random_line(Random& random, std::string_view rare) {
  const size_t one_in = test::pick(random, {2, 6, 100});
  std::string text(random() % 400, 'x');
  for (char& c : text) {
    c = random() % one_in == 0 ? rare[random() % rare.size()] : static_cast<char>('a' + random() % 26);
  }
  return text;
}

std::vector<std::string> split_at(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts(1);
  for (const char c : text) {
    if (separators.find(c) == std::string_view::npos) {
      parts.back() += c;
    } else {
      parts.emplace_back();
    }
  }
  return parts;
}

TEST(Records, AreThoseOfAPlainSplit) {
  test::for_each_instruction_set([] {
    Random random(3);
    for (int round = 0; round < 100; ++round) {
      std::string text;
      for (size_t i = random() % 40; i > 0; --i) text += random_line(random, "\n\n\r,") + '\n';
      std::vector<std::string> expected;
      for (std::string line : split_at(text, "\n")) {
        if (line.ends_with('\r')) line.pop_back();
        for (const std::string& record : split_at(line, round % 2 == 0 ? "" : ",")) {
          if (!record.empty()) expected.push_back(record);
        }
      }
      const Padded padded(text, test::pick(random, {'\n', '\r'}));
      const Framing framing{.split = round % 2 == 0 ? std::nullopt : std::optional(',')};
      std::vector<std::string> found;
      for (cpu::RecordCursor cursor{padded.view()}; !cursor.done();) {
        cpu::Spans records;
        cpu::find_records(cursor, framing, records);
        for (size_t row = 0; row < records.size; ++row) found.emplace_back(records[row]);
      }
      ASSERT_EQ(found, expected);
      ASSERT_EQ(cpu::count_bytes(padded.view(), '\n'), std::ranges::count(text, '\n'));
    }
  });
}

TEST(Fields, AreThoseOfAwkAndOfCut) {
  test::for_each_instruction_set([] {
    Random random(4);
    for (int round = 0; round < 5000; ++round) {
      const Padded line(random_line(random, " \t,"), test::pick(random, {' ', ',', 'x'}));
      const std::optional<char> delimiter = round % 2 == 0 ? std::nullopt : std::optional(',');
      std::vector<std::string> fields = split_at(line.view(), delimiter ? "," : " \t");
      if (!delimiter) std::erase(fields, "");
      const size_t number =
          std::max<size_t>(1, fields.size() + 1 - random() % (round % 3 == 0 ? 3 : fields.size() + 1));
      if (number > fields.size() + 1 || line.view().empty()) continue;
      const std::string_view record = line.view();
      const cpu::Spans records{record.data(), 1, {{0}}, {{static_cast<uint32_t>(record.size())}}};
      cpu::Spans found;
      cpu::find_fields(records, static_cast<unsigned>(number), delimiter, found);
      SCOPED_TRACE(testing::Message() << "field " << number << " of " << record);
      ASSERT_EQ(found.starts[0] == cpu::kMissingField, number > fields.size());
      ASSERT_EQ(found.sizes[0] == 0 ? "" : found[0], number > fields.size() ? "" : fields[number - 1]);
    }
  });
}

}  // namespace
}  // namespace bitsift
