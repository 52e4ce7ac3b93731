#pragma once

// From the keys of a job's inputs to the hashes of a filter.

#include "host/bloom/owned.hpp"
#include "pipelines/engine/scan.hpp"

namespace bitsift {

// The type of key that the job's options ask for.
BloomKey bloom_key_of(const Job& job);
// The job, set to read its keys as those of the filter `name`. Fails if its options ask for another type.
Job reading_as(Job job, const BloomTerms& terms, std::string_view name);

// Whether a filter of such keys could hold the key of a row: not all integers fit 32 bits.
inline bool can_hold(BloomKey key, const Rows& rows, size_t row) {
  return key != BloomKey::kInt32 || rows.lane == Lane::kUnsigned32 ||
         (rows.lane == Lane::kNegative32 && static_cast<int64_t>(rows.integers[row]) >= INT32_MIN);
}

// Writes hash_words(layout) words for each row.
void hash_rows(const Rows& rows, BloomKey key, BloomLayout layout, uint64_t* hashes);

// Reads inputs `first` to `last`, exclusive, and gives every key as it comes, repeats too. Without
// `Context::tails`, long keys come whole. A text's keys go through `last_step`, if there is one.
void read_every_key(Engine& engine, Ledger& ledger, size_t first, size_t last, const Context& context,
                    const WorkerSink& sink, const cpu::StepPtr& last_step = {});

}  // namespace bitsift
