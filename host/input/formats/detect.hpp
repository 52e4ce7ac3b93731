#pragma once

#include "host/input/formats/format.hpp"

namespace bitsift {

// What KeySpec::format may be.
std::vector<std::string_view> format_names();

// Whether the spec can be followed only by knowing each file's format.
bool needs_format(const KeySpec& spec);

// The format of a file that begins with `text`. Unless that `is_all` there is to go by, it returns nothing
// where more might decide.
std::optional<Format> detect_format(const KeySpec& spec, std::string_view text, bool is_all,
                                    std::string_view file_name);

}  // namespace bitsift
