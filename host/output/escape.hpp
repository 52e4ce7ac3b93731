#pragma once

// Escapes that keep users' bytes from being taken for anything but text. Each writes to `out`, which has
// room for kMaxEscapedBytes for each byte, and returns the end of what it wrote.

#include <string>
#include <string_view>

namespace bitsift {

inline constexpr size_t kMaxEscapedBytes = 6;

// The inside of a JSON string. A byte that is not UTF-8 becomes U+FFFD and sets `lossy`.
char* escape_for_json(std::string_view bytes, char* out, bool& lossy);
std::string escape_for_json(std::string_view bytes);
// Control characters other than tab, and bytes that are not UTF-8, become \xNN.
char* escape_for_terminal(std::string_view bytes, char* out);
std::string escape_for_terminal(std::string_view bytes);
inline char* write_text(std::string_view text, char* out) {
  std::char_traits<char>::copy(out, text.data(), text.size());
  return out + text.size();
}
char* write_hex(std::string_view bytes, char* out);

bool is_utf8(std::string_view bytes);
// Where to cut `bytes`, which more follow, so that no UTF-8 character is divided.
size_t whole_characters(std::string_view bytes);

}  // namespace bitsift
