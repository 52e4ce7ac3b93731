#pragma once

// Values of JSON Lines, found by skipping to them. A validating parser would refuse what logs are full of:
// invalid UTF-8, lines cut short, and a prefix before the object.

#include <string>
#include <string_view>
#include <vector>

#include "kernels/cpu/steps.hpp"

namespace bitsift::cpu {

// The value at a path such as "request.uri" or "tags.0". A name may hold dots itself. Strings are decoded,
// null is empty, and all else is as written.
FieldPtr json_value(std::string path);

// Rejects a record in which another object follows the first, as that one would go unseen.
StepPtr require_single_objects();

// The paths in one padded record, as far as it can be read and to a few levels.
std::vector<std::string> json_paths(std::string_view record);

}  // namespace bitsift::cpu
