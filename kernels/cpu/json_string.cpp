#include "kernels/cpu/json_string.hpp"

#include <charconv>
#include <cstdint>
#include <optional>

namespace bitsift::cpu {
namespace {

constexpr size_t kUnitBytes = 6;

// Of a text that begins with \uXXXX.
std::optional<uint32_t> code_unit(std::string_view text) {
  if (text.size() < kUnitBytes || !text.starts_with("\\u")) return std::nullopt;
  uint32_t unit = 0;
  const char* const end = text.data() + kUnitBytes;
  return std::from_chars(text.data() + 2, end, unit, 16).ptr == end ? std::optional(unit) : std::nullopt;
}

char* write_utf8(uint32_t code, char* out) {
  const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  *out++ = static_cast<char>((more > 0 ? 0xFF80 >> more : 0) | code >> 6 * more);
  for (int left = more - 1; left >= 0; --left) *out++ = static_cast<char>(0x80 | (code >> 6 * left & 0x3F));
  return out;
}

}  // namespace

char* decode_json_string(std::string_view text, char* out) {
  constexpr std::string_view kLetters = "\"\\/bfnrt";
  constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
  while (!text.empty()) {
    size_t used = 1;
    if (text.front() != '\\' || text.size() == 1) {
      *out++ = text.front();
    } else if (const size_t letter = kLetters.find(text[1]); letter != std::string_view::npos) {
      *out++ = kMeanings[letter];
      used = 2;
    } else if (const std::optional<uint32_t> unit = code_unit(text)) {
      const uint32_t low = code_unit(text.substr(kUnitBytes)).value_or(0);
      const bool is_pair = *unit >> 10 == 0x36 && low >> 10 == 0x37;
      out = write_utf8(is_pair ? 0x10000 + ((*unit & 0x3FF) << 10 | (low & 0x3FF)) : *unit, out);
      used = is_pair ? 2 * kUnitBytes : kUnitBytes;
    } else {
      *out++ = '\\';
    }
    text.remove_prefix(used);
  }
  return out;
}

}  // namespace bitsift::cpu
