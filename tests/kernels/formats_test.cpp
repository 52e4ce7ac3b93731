// The tokenizers against plain readers, on every instruction set.

#include <arpa/inet.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <ctime>

#include "host/input/formats/time.hpp"
#include "kernels/address.hpp"
#include "kernels/cpu/csv.hpp"
#include "kernels/cpu/json.hpp"
#include "kernels/cpu/numbers.hpp"
#include "tests/support/instruction_sets.hpp"
#include "tests/support/random_keys.hpp"

namespace bitsift {
namespace {

using test::pick;
using test::Random;
using Values = std::vector<std::optional<std::string>>;

std::string random_text(Random& random, std::string_view alphabet, size_t most) {
  std::string text(random() % (most + 1), ' ');
  for (char& c : text) c = alphabet[random() % alphabet.size()];
  return text;
}

// The field of each record of `text`, around which lies what would mislead a search that ran over.
Values read_all(const std::string& text, const Framing& framing, const cpu::Field& field) {
  std::string junk;
  while (junk.size() < kPadding) junk += "\",\n}";
  const std::string padded = junk + text + junk;
  cpu::RecordCursor cursor{std::string_view(padded).substr(junk.size(), text.size())};
  Values all;
  while (!cursor.done()) {
    cpu::Spans records;
    cpu::Spans values;
    cpu::Room room;
    cpu::Column<uint32_t> cells;
    framing.cell_separator ? find_rows(cursor, ',', records, cells.data())
                           : find_records(cursor, framing, records);
    field.read(records, values, room);
    for (size_t row = 0; row < values.size; ++row) {
      all.push_back(values.is_missing(row) ? std::nullopt : std::optional(std::string(values[row])));
    }
  }
  return all;
}

TEST(Csv, ReadsBackWhatAWriterWrote) {
  test::for_each_instruction_set([] {
    Random random(1);
    for (int round = 0; round < 40; ++round) {
      const size_t column = random() % 5;
      std::string text;
      Values expected;
      for (int row = 0; row < 700; ++row) {
        const size_t cells = 2 + random() % 4;
        expected.emplace_back();
        for (size_t cell = 0; cell < cells; ++cell) {
          const std::string value =
              random_text(random, pick(random, {"abc", "abc \",\n\r"}), pick(random, {3, 9, 150}));
          if (cell == column) expected.back() = value;
          const bool quotes = value.find_first_of("\",\n\r") != std::string::npos || random() % 4 == 0;
          text.append(quotes, '"');
          for (const char c : value) text.append(c == '"' ? 2 : 1, c);
          text.append(quotes, '"').append(cell + 1 < cells ? "," : pick(random, {"\n", "\r\n"}));
        }
      }
      ASSERT_EQ(read_all(text, {.cell_separator = ','}, *cpu::table_column(column, ',', false)), expected);
    }
  });
}

TEST(Csv, CountsTheCellsOfRowsOfAnyLength) {
  test::for_each_instruction_set([] {
    Random random(4);
    for (const size_t longest_cell : {1, 6, 12, 30, 200, 100'000}) {
      std::string text(kPadding, ',');
      std::vector<uint32_t> expected;
      while (text.size() < 200'000 + 10 * longest_cell) {
        for (uint32_t left = expected.emplace_back(2 + random() % 5); left > 0; --left) {
          const bool quotes = random() % 4 == 0;
          text.append(quotes, '"').append(random_text(random, quotes ? "a,\n" : "a", longest_cell));
          text.append(quotes, '"').append(1, left > 1 ? ',' : '\n');
        }
      }
      const size_t size = text.size() - kPadding;
      cpu::RecordCursor cursor{std::string_view(text.append(kPadding, ',')).substr(kPadding, size)};
      std::vector<uint32_t> counted;
      while (!cursor.done()) {
        cpu::Spans rows;
        cpu::Column<uint32_t> cells;
        find_rows(cursor, ',', rows, cells.data());
        counted.insert(counted.end(), cells.data(), cells.data() + rows.size);
      }
      ASSERT_EQ(counted, expected) << longest_cell;
    }
  });
}

TEST(Csv, VectorsAgreeWithTheDefinitionOnAnyBytes) {
  test::for_each_instruction_set([] {
    Random random(2);
    for (int round = 0; round < 3000; ++round) {
      const std::string text =
          random_text(random, pick(random, {"aaaaaaa,,\n\"", "a,\n\"\" \r", "aaaaaaaaaaaaaaaaa,\""}), 400) +
          "\n";
      const size_t column = random() % 3;
      Values expected;
      for (const char *at = text.data(), *end = at + text.size(); at < end; ++at) {
        const char* const start = at;
        while (*(at = cpu::Cell(at, end, ',').end) != '\n') ++at;
        const char* row_end = at;
        while (row_end > start && row_end[-1] == '\r') --row_end;
        if (row_end == start) continue;
        cpu::Cell cell(start, row_end, ',');
        size_t passed = 0;
        for (; passed < column && cell.end != row_end; ++passed) cell = {cell.end + 1, row_end, ','};
        expected.push_back(passed == column ? std::optional(cell.decoded()) : std::nullopt);
      }
      const auto field = cpu::table_column(column, ',', false);
      ASSERT_EQ(read_all(text, {.cell_separator = ','}, *field), expected) << text;

      // Wherever a chunk ends, its whole rows and the rest read as all did.
      const size_t whole = cpu::whole_rows(
          std::string_view(text + std::string(kPadding, '"')).substr(0, random() % text.size()), ',');
      Values in_parts = read_all(text.substr(0, whole), {.cell_separator = ','}, *field);
      for (auto& value : read_all(text.substr(whole), {.cell_separator = ','}, *field))
        in_parts.push_back(value);
      ASSERT_EQ(in_parts, expected) << text;
    }
  });
}

std::string as_json(Random& random, std::string_view text) {
  std::string quoted(1, '"');
  for (const char c : text) {
    const bool is_special = c == '"' || c == '\\';
    quoted += c == '\n' || random() % 40 == 0 ? fmt::format("\\u{:04x}", c)
                                              : fmt::format("{}{}", is_special ? "\\" : "", c);
  }
  return quoted += '"';
}

// Its members have the name "u" too, where no path of the test leads.
std::string random_json(Random& random, int depth) {
  const uint64_t kind = random() % (depth > 0 ? 5 : 3);
  if (kind == 0) return pick(random, {"1", "-2.5e3", "null", "true"});
  if (kind <= 2) return as_json(random, random_text(random, "abu\"\\{|}[]:, ", pick(random, {5, 140})));
  std::vector<std::string> items(random() % 3);
  for (std::string& item : items)
    item = fmt::format("{}{}", kind == 3 ? "\"u\":" : "", random_json(random, depth - 1));
  return fmt::format("{}{}{}", kind == 3 ? '{' : '[', fmt::join(items, ","), kind == 3 ? '}' : ']');
}

TEST(Json, FindsTheValueAmongLookalikesOrNothingInACutLine) {
  test::for_each_instruction_set([] {
    Random random(3);
    std::string text;
    Values expected;
    for (int row = 0; row < 20'000; ++row) {
      const char* const gap = pick(random, {"", "", " ", "\t "});
      const auto others = [&] {
        std::string members;
        for (uint64_t count = random() % 3; count > 0; --count) {
          members += fmt::format("{0}{1}{0}:{0}{2}{0},", gap,
                                 as_json(random, pick(random, {"x", "rr", "uu", "r.x", ""})),
                                 random_json(random, 3));
        }
        return members;
      };
      const std::string value = random_text(random, "abcdefg/\"\\\n", pick(random, {8, 200}));
      const std::string start =
          fmt::format("{{{1}{2}{0}:{0}{{{3}{4}{0}:{0}{5}", gap, others(), as_json(random, "r"), others(),
                      as_json(random, "u"), as_json(random, value));
      const bool is_cut = random() % 8 == 0;
      text += is_cut ? start.substr(0, 1 + random() % (start.size() - 1)) : start + "}}";
      text += '\n';
      expected.push_back(is_cut ? std::nullopt : std::optional(value));
    }
    ASSERT_EQ(read_all(text, {}, *cpu::json_value("r.u")), expected);
  });
}

TEST(Address, Ipv6IsSpeltAsTheCLibraryDoes) {
  Random random(4);
  for (int round = 0; round < 20'000; ++round) {
    std::array<uint16_t, 8> groups{};
    for (uint16_t& group : groups)
      group = static_cast<uint16_t>(random() % 2 == 0 ? 0 : random() >> random() % 64);
    std::array<char, INET6_ADDRSTRLEN> text{};
    const std::string_view expected = inet_ntop(AF_INET6, groups.data(), text.data(), text.size());
    if (expected.find('.') != std::string_view::npos) continue;
    const std::optional<Address> address = parse_address(expected);
    ASSERT_TRUE(address) << expected;
    std::array<char, kMaxIpv6Bytes> written{};
    ASSERT_EQ(std::string_view(written.data(), write_ipv6(address->value, written.data())), expected);

    std::string near_miss = std::string(expected).append(kPadding, 'a');
    near_miss[random() % expected.size()] = pick(random, {':', '0', 'a', 'A', 'g'});
    const std::string_view spelling(near_miss.data(), expected.size() + random() % 3 - 1);
    if (!cpu::is_plain_ipv6(spelling)) continue;
    const std::optional<Address> plain = parse_address(spelling);
    ASSERT_TRUE(plain && !plain->is_ipv4) << spelling;
    ASSERT_EQ(std::string_view(written.data(), write_ipv6(plain->value, written.data())), spelling);
  }
}

TEST(Time, EverySpellingGivesTheSameInstant) {
  Random random(5);
  for (int round = 0; round < 3000; ++round) {
    const auto seconds = static_cast<std::time_t>(1'000'000'000 + random() % 3'000'000'000);
    const std::time_t ahead = seconds + 5 * 3600 + 30 * 60;
    const auto spelt = [](std::time_t time, const char* format) {
      std::array<char, 64> text{};
      std::tm parts{};
      return std::string(text.data(),
                         std::strftime(text.data(), text.size(), format, gmtime_r(&time, &parts)));
    };
    for (const std::string& text :
         {spelt(seconds, "%d/%b/%Y:%H:%M:%S +0000"), spelt(ahead, "%d/%b/%Y:%H:%M:%S +0530"),
          spelt(seconds, "%FT%TZ"), spelt(ahead, "%F %T.000+05:30"), spelt(seconds, "%Y/%m/%d %T UTC"),
          spelt(ahead, "%a, %d %b %Y %T +0530"), spelt(ahead, "%B %-d, %Y %-I:%M:%S %p"),
          spelt(ahead, "%-d.%-m.%Y %T"), spelt(seconds, "%Y%m%dT%H%M%SZ"), spelt(ahead, "%Y%m%d%H%M%S"),
          fmt::format("{}", seconds), fmt::format("{}.0", seconds), fmt::format("{}000", seconds),
          fmt::format("{}000000000", seconds)}) {
      ASSERT_EQ(parse_time(text, 5 * kHour + kHour / 2), seconds * 1'000'000) << text;
    }
  }
  for (const char* text : {"", "01/02/2025", "2025-02-30", "2025-03-03T25:00", "14:00",
                           "2025-03-03 14:00 CET", "45719", "2025-062", "3 Foo 2025"}) {
    EXPECT_EQ(parse_time(text, 0), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace bitsift
