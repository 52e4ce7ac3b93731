#include <gmock/gmock.h>

#include "host/input/decoders.hpp"
#include "tests/host/error_message.hpp"
#include "tests/host/input/piecewise_stream.hpp"

namespace bitsift {
namespace {

using namespace std::string_literals;
using testing::StartsWith;

template <typename Unit>
std::string with_mark(const std::basic_string<Unit>& units, bool big_endian = false) {
  std::string bytes;
  for (const uint32_t unit : Unit{0xfeff} + units) {
    for (size_t i = 0; i < sizeof(Unit); ++i) {
      bytes += static_cast<char>(unit >> 8 * (big_endian ? sizeof(Unit) - 1 - i : i));
    }
  }
  return bytes;
}

std::string decode(std::string_view bytes, size_t in_piece = 1 << 20, size_t out_piece = 4096) {
  std::unique_ptr<ByteStream> source = std::make_unique<test::PiecewiseStream>(bytes, in_piece);
  const auto stream = decode_if_utf16(bytes, source, "wide.txt");
  EXPECT_NE(stream == nullptr, source == nullptr);
  return stream ? test::drain(*stream, out_piece) : "not wide";
}

std::string transcoding_complaint(std::string_view bytes) {
  return test::error_message([&] { decode(bytes); });
}

TEST(Transcode, EveryEncodingInPiecesOfAnySize) {
  for (const bool big_endian : {false, true}) {
    for (const std::string& bytes :
         {with_mark(u"aé\r\n€😀\n"s, big_endian), with_mark(U"aé\r\n€😀\n"s, big_endian)}) {
      for (size_t piece = 1; piece < 10; ++piece) {
        EXPECT_EQ(decode(bytes, piece, 1), "aé\r\n€😀\n");
        EXPECT_EQ(decode(bytes, 1, piece), "aé\r\n€😀\n");
      }
    }
  }
}

TEST(Transcode, TextMayOutgrowTheBuffers) {
  std::string expected;
  for (int i = 0; i < 200'000; ++i) expected += "€";
  EXPECT_TRUE(decode(with_mark(std::u16string(200'000, u'€'))) == expected);
}

TEST(Transcode, MarkAloneIsEmptyText) {
  EXPECT_EQ(decode(with_mark(u""s)), "");
  EXPECT_EQ(decode(with_mark(U""s)), "");
}

TEST(Transcode, OtherTextIsLeftAlone) {
  for (const std::string& text : {""s, "\xff"s, "plain\n"s, "\xef\xbb\xbfmarked\n"s, "a\0b\0"s}) {
    EXPECT_EQ(decode(text), "not wide");
  }
}

TEST(Transcode, BrokenTextNamesItsLine) {
  const std::u16string lines(100'000, u'\n');
  EXPECT_THAT(transcoding_complaint(with_mark(lines + u"a\xd800z\n")),
              StartsWith("wide.txt:100001: invalid UTF-16LE"));
  EXPECT_THAT(transcoding_complaint(with_mark(u"\xdc00z"s, true)),
              StartsWith("wide.txt:1: invalid UTF-16BE"));
  EXPECT_THAT(transcoding_complaint(with_mark(U"a\n\x110000"s)), StartsWith("wide.txt:2: invalid UTF-32LE"));
}

TEST(Transcode, CutTextNamesItsLine) {
  const std::string bytes = with_mark(u"a\nb\n😀"s);
  for (size_t cut = 1; cut < 4; ++cut) {
    EXPECT_THAT(transcoding_complaint(bytes.substr(0, bytes.size() - cut)),
                StartsWith("wide.txt:3: truncated"));
  }
}

}  // namespace
}  // namespace bitsift
