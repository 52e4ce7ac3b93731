#pragma once

// Questions about one saved bitmap. Each reads only the blocks that can change its answer.

#include <optional>

#include "host/bitmap/file.hpp"

namespace bitsift {

uint64_t count_values(const BitmapFile& file, ValueRange range = {});
std::optional<BitmapValue> first_present(const BitmapFile& file, ValueRange range = {});
std::optional<BitmapValue> first_absent(const BitmapFile& file, ValueRange range);
// From the least value to the greatest.
std::optional<ValueRange> extent_of(const BitmapFile& file);
// The longest run of consecutive values, and the first of equals.
std::optional<ValueRange> longest_streak(const BitmapFile& file, ValueRange range = {});

// Fails if any is damaged.
void check_every_block(const BitmapFile& file);
// Fails, saying that `purpose` needs it, unless all values are in `range`.
void require_within(const BitmapFile& file, ValueRange range, std::string_view purpose);

}  // namespace bitsift
