#pragma once

// Output that has no name until it is whole, so that even a kill leaves nothing.

#include <sys/types.h>

#include "host/file.hpp"

namespace bitsift {

// Returns a descriptor, which is negative where the file system lacks O_TMPFILE, or there is no /proc through
// which to name the file later.
int open_unnamed(const File& folder, mode_t mode);

// `name` is new, and relative to the descriptor `folder`.
void give_name(const File& unnamed, int folder, const std::string& name);

}  // namespace bitsift
