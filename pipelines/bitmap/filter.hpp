#pragma once

#include "pipelines/jobs.hpp"

namespace bitsift {

// Does what `filter` does, for the bitmap in a regular file. Returns nothing, having read no input, where it
// is better to take the bitmap as a list of keys like any other.
std::optional<Stats> filter_by_bitmap(const Job& job, const std::string& path, bool inverts, ByteSink& out);

}  // namespace bitsift
