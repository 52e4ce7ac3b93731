#pragma once

// The steps and fields that need no knowledge of a file's format.

#include <vector>

#include "kernels/cpu/batch.hpp"
#include "kernels/cpu/field.hpp"

namespace bitsift::cpu {

using StepPtr = std::shared_ptr<const Step>;

template <typename Apply>
StepPtr make_step(Apply apply) {
  struct Made final : Step {
    explicit Made(Apply given) : function(std::move(given)) {}
    void apply(Batch& batch) const override { function(batch); }
    Apply function;
  };
  return std::make_shared<Made>(std::move(apply));
}

FieldPtr whole_record();
FieldPtr numbered_field(unsigned number, std::optional<char> delimiter);
// The values with a tab between them. It is missing if one is, and empty if all are. With `escapes`, they
// are written as `escape_separators` does, so that a tab inside one does not look like the next.
FieldPtr joined_fields(std::vector<FieldPtr> fields, bool escapes, char between = '\t');

// Why a record has no key in these fields.
std::string describe_missing(const std::vector<unsigned>& fields);

// Reads what `count` prints, and also what `uniq -c` does, and leaves what follows the count as the record.
StepPtr take_counts();
// `missing` is the cause given for a record whose value is missing or empty.
StepPtr take_key(FieldPtr field, std::string missing);
StepPtr take_group(FieldPtr field, std::string missing);
StepPtr take_weight(FieldPtr field, std::string missing);

}  // namespace bitsift::cpu
