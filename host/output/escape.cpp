#include "host/output/escape.hpp"

#include <algorithm>
#include <cstdint>

namespace bitsift {
namespace {

bool is_continuation(char c) { return (c & 0xC0) == 0x80; }

// The length of the well-formed character of two or more bytes that starts `bytes`, or 0.
size_t multibyte_length(std::string_view bytes) {
  const auto lead = static_cast<uint8_t>(bytes[0]);
  const size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || bytes.size() < length) return 0;
  if (!std::ranges::all_of(bytes.substr(1, length - 1), is_continuation)) return 0;
  const auto second = static_cast<uint8_t>(bytes[1]);
  const bool overlong = (lead == 0xE0 && second < 0xA0) || (lead == 0xF0 && second < 0x90);
  const bool no_character = (lead == 0xED && second >= 0xA0) || (lead == 0xF4 && second >= 0x90);
  return overlong || no_character ? 0 : length;
}

// Whether a well-formed character is one of U+0080 to U+009F, which terminals obey.
bool is_c1_control(std::string_view character) {
  return character.size() == 2 && character[0] == '\xC2' && static_cast<uint8_t>(character[1]) < 0xA0;
}

}  // namespace

char* write_hex(std::string_view bytes, char* out) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (const char c : bytes) {
    *out++ = kDigits[c >> 4 & 15];
    *out++ = kDigits[c & 15];
  }
  return out;
}

char* escape_for_json(std::string_view bytes, char* out, bool& lossy) {
  for (size_t at = 0; at < bytes.size(); ++at) {
    const auto c = static_cast<uint8_t>(bytes[at]);
    if (c >= 0x20 && c < 0x7F) {
      if (c == '"' || c == '\\') *out++ = '\\';
      *out++ = bytes[at];
    } else if (c == '\t') {
      out = write_text("\\t", out);
    } else if (c < 0x80) {
      out = write_hex(bytes.substr(at, 1), write_text("\\u00", out));
    } else if (const size_t length = multibyte_length(bytes.substr(at))) {
      const bool is_control = is_c1_control(bytes.substr(at, length));
      out = is_control ? write_hex(bytes.substr(at + 1, 1), write_text("\\u00", out))
                       : write_text(bytes.substr(at, length), out);
      at += length - 1;
    } else {
      out = write_text("\\ufffd", out);
      lossy = true;
    }
  }
  return out;
}

std::string escape_for_json(std::string_view bytes) {
  std::string text(kMaxEscapedBytes * bytes.size(), '\0');
  bool lossy = false;
  text.resize(escape_for_json(bytes, text.data(), lossy) - text.data());
  return text;
}

char* escape_for_terminal(std::string_view bytes, char* out) {
  for (size_t at = 0; at < bytes.size();) {
    const auto c = static_cast<uint8_t>(bytes[at]);
    size_t length = c >= 0x80 ? multibyte_length(bytes.substr(at)) : (c >= 0x20 && c != 0x7F) || c == '\t';
    if (is_c1_control(bytes.substr(at, length))) length = 0;
    out = length > 0 ? write_text(bytes.substr(at, length), out)
                     : write_hex(bytes.substr(at, 1), write_text("\\x", out));
    at += std::max<size_t>(length, 1);
  }
  return out;
}

std::string escape_for_terminal(std::string_view bytes) {
  std::string text(kMaxEscapedBytes * bytes.size(), '\0');
  text.resize(escape_for_terminal(bytes, text.data()) - text.data());
  return text;
}

bool is_utf8(std::string_view bytes) {
  for (size_t at = 0, length = 0; at < bytes.size(); at += length) {
    length = static_cast<uint8_t>(bytes[at]) < 0x80 ? 1 : multibyte_length(bytes.substr(at));
    if (length == 0) return false;
  }
  return true;
}

size_t whole_characters(std::string_view bytes) {
  for (size_t back = 1; back <= std::min<size_t>(3, bytes.size()); ++back) {
    if (!is_continuation(bytes[bytes.size() - back])) return bytes.size() - back;
  }
  return bytes.size();
}

}  // namespace bitsift
