#pragma once

// The keys of a job's inputs as the values of a bitmap.

#include "pipelines/bitmap/parts.hpp"

namespace bitsift {

// What a new bitmap of these keys holds.
BitmapType type_of_keys(const Job& job);
// The job with every key read as a value of the type.
Job with_keys_of(BitmapType type, Job job);

using TakeValues = std::function<void(std::span<const BitmapValue>)>;
// Passes on the keys in input order. `own_bytes` of the job's memory are in other use.
Stats read_values(const Job& job, BitmapType type, uint64_t own_bytes, const TakeValues& take);

}  // namespace bitsift
