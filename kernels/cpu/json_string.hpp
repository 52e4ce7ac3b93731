#pragma once

#include <string>
#include <string_view>

namespace bitsift::cpu {

// Decodes the inside of a JSON string, to no more bytes than it had. An escape that JSON does not know, such
// as nginx's \x22, stays as it is, and half a surrogate pair is encoded alone, so no two strings become one.
char* decode_json_string(std::string_view text, char* out);

inline std::string decode_json_string(std::string_view text) {
  std::string decoded(text);
  decoded.resize(decode_json_string(text, decoded.data()) - decoded.data());
  return decoded;
}

}  // namespace bitsift::cpu
