#pragma once

#include <cstdint>

namespace bitsift {

enum class Style : uint8_t {
  kPlain,     // keys as they were read
  kTerminal,  // with control bytes escaped
  kJson,      // JSON Lines
  kTagged,    // for `for_each_row`: as kPlain, but each field is a letter, its size in four bytes, and its
              // bytes
};

struct RowFormat {
  Style style = Style::kPlain;
  char row_end = '\n';  // not of JSON

  // The engine sets these.
  bool has_groups = false;    // each key is a group, and then the key unless the row only counts the group
  bool escapes_keys = false;  // their backslashes, tabs and line ends
  bool escapes_groups = false;
};

}  // namespace bitsift
