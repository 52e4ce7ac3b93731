#pragma once

// Vector kernels that find records and fields in padded text.

#include <optional>
#include <string_view>

#include "kernels/cpu/spans.hpp"
#include "kernels/key_spec.hpp"

namespace bitsift::cpu {

// So little text stays in cache for the steps that follow.
inline constexpr size_t kBatchBytes = size_t{96} << 10;

// Progress through a chunk.
struct RecordCursor {
  std::string_view text;
  size_t searched = 0;      // the ends before here are found
  size_t record_start = 0;  // of the first record not yet given
  uint64_t ends = 0;        // of records so far, blank ones too

  bool done() const { return searched >= text.size(); }
  // From the records so far or, at the start, from a glance ahead.
  size_t usual_size(char line_end) const;
};

// Not for a table. Finds up to kBatchRows further records that are not empty, each without its end or the CR
// before its LF.
void find_records(RecordCursor& cursor, const Framing& framing, Spans& records);

// Finds field `number`, counted from 1, of each record, none of which is empty.
void find_fields(const Spans& records, unsigned number, std::optional<char> delimiter, Spans& fields);

uint64_t count_bytes(std::string_view text, char byte);

}  // namespace bitsift::cpu
