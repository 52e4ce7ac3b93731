#pragma once

#include <string_view>

namespace bitsift {

constexpr bool needs_escape(char c) { return c == '\\' || c == '\t' || c == '\r' || c == '\n'; }

// Writes those four as \\, \t, \r and \n, so that a decoded value stays one field of one row.
inline char* escape_separators(std::string_view text, char* out) {
  for (const char c : text) {
    if (needs_escape(c)) *out++ = '\\';
    *out++ = c == '\t' ? 't' : c == '\r' ? 'r' : c == '\n' ? 'n' : c;
  }
  return out;
}

}  // namespace bitsift
