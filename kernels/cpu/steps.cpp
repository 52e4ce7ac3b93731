#include "kernels/cpu/steps.hpp"

#include <charconv>
#include <cmath>

#include "kernels/cpu/records.hpp"
#include "kernels/groups.hpp"
#include "kernels/recipe.hpp"
#include "kernels/separators.hpp"

namespace bitsift::cpu {
namespace {

// Reads the field into the batch's values, and drops the records that have none.
void require(const Field& field, std::string_view missing, Batch& batch) {
  Spans& values = batch.values;
  field.read(batch.records, values, batch.room);
  uint32_t empty = 0;
  for (size_t row = 0, size = values.size; row < size; ++row) empty |= values.sizes[row] == 0;
  if (empty == 0) return;
  batch.keep_if([&](size_t row) { return values.sizes[row] > 0 || batch.reject_keyless(row, missing); });
}

// Also 10.0 and 1.0E+01, as programs export whole numbers, but not 2.000, which may be two thousand.
Number parse_weight(std::string_view text) {
  const Number integer = parse_any_integer(text.begin(), text.end());
  if (integer.lane != Lane::kBytes) return integer;
  text = trim_blanks(text);
  double value = -1;
  const bool is_real = std::from_chars(text.begin(), text.end(), value).ptr == text.end();
  const bool is_exact = value >= 0 && value < 0x1p53 && value == std::floor(value) && text.size() <= 22;
  return is_real && is_exact && !text.ends_with(".000")
             ? Number{Lane::kUnsigned64, static_cast<uint64_t>(value)}
             : Number{};
}

void join(std::span<const Spans> parts, bool escapes, char between, Spans& values, Room& room) {
  size_t bytes = 0;
  for (const Spans& part : parts) {
    bytes += part.bytes() + part.size;
    for (size_t row = 0; escapes && row < part.size; ++row) {
      bytes += std::ranges::count_if(part[row], needs_escape);
    }
  }
  values.size = parts.front().size;
  rewrite(values, bytes, room, [&](size_t row, char* const key) -> char* {
    char* out = key;
    for (const Spans& part : parts) {
      if (part.is_missing(row)) return nullptr;
      out = escapes ? escape_separators(part[row], out) : copy_value(part, row, out);
      *out++ = between;
    }
    return out == key + parts.size() ? key : out - 1;
  });
}

}  // namespace

FieldPtr whole_record() {
  return make_field([](const Spans& records, Spans& values, Room& /*room*/) { values = records; });
}

FieldPtr numbered_field(unsigned number, std::optional<char> delimiter) {
  return make_field([=](const Spans& records, Spans& values, Room& /*room*/) {
    find_fields(records, number, delimiter, values);
  });
}

FieldPtr joined_fields(std::vector<FieldPtr> fields, bool escapes, char between) {
  if (fields.size() == 1) return fields.front();
  return make_field(
      [fields = std::move(fields), escapes, between](const Spans& records, Spans& values, Room& room) {
        const auto parts = std::make_unique_for_overwrite<Spans[]>(fields.size());
        for (size_t i = 0; i < fields.size(); ++i) fields[i]->read(records, parts[i], room);
        join({parts.get(), fields.size()}, escapes, between, values, room);
      });
}

std::string describe_missing(const std::vector<unsigned>& fields) {
  std::string list;
  for (const unsigned number : fields) list.append(list.empty() ? 0 : 1, ',').append(std::to_string(number));
  if (fields.size() == 1) return std::string("field ").append(list).append(" is missing or empty");
  return std::string("one of fields ").append(list).append(" is missing, or all are empty");
}

StepPtr take_counts() {
  return make_step([](Batch& batch) {
    batch.keep_if([&](size_t row) {
      const std::string_view record = batch.records[row];
      const auto* digits = std::ranges::find_if_not(record, is_blank);
      const auto* gap = std::find_if(digits, record.end(), is_blank);
      const Number count = parse_digits(digits, gap, false);
      if (count.lane == Lane::kBytes || gap == record.end()) {
        return batch.reject_bad(row, record, "is not a count followed by a key");
      }
      if (gap + 1 == record.end()) return batch.reject_keyless(row, "no key follows the count");
      batch.records.set(row, {gap + 1, record.end()});
      batch.counts[batch.ids[row]] = count.value;
      return true;
    });
  });
}

StepPtr take_key(FieldPtr field, std::string missing) {
  return make_step([field = std::move(field), missing = std::move(missing)](Batch& batch) {
    require(*field, missing, batch);
    batch.has_keys = true;
  });
}

StepPtr take_group(FieldPtr field, std::string missing) {
  return make_step([field = std::move(field), missing = std::move(missing)](Batch& batch) {
    require(*field, missing, batch);
    const Spans& values = batch.values;
    const size_t bytes = std::min(values.bytes(), values.size * kMaxGroupBytes);
    char* out = batch.room.take(2 * bytes + values.size * kEncodedNumberBytes);
    std::string_view last_value;
    std::string_view group;
    batch.keep_if([&](size_t row) {
      if (!same_text(values[row], last_value)) {  // as it seldom is, in a log
        last_value = values[row];
        group = last_value.size() > kMaxGroupBytes ? last_value
                                                   : std::string_view(out, encode_group(last_value, out));
        if (group.size() <= kMaxGroupBytes) out += group.size();
      }
      if (group.size() > kMaxGroupBytes) {
        return batch.reject_bad(row, last_value, "is too long for a group, which may have 3,898 bytes");
      }
      batch.groups[batch.ids[row]] = group;
      return true;
    });
  });
}

StepPtr take_weight(FieldPtr field, std::string missing) {
  return make_step([field = std::move(field), missing = std::move(missing)](Batch& batch) {
    require(*field, missing, batch);
    batch.keep_if([&](size_t row) {
      const std::string_view text = batch.values[row];
      const Number weight = parse_weight(text);
      batch.counts[batch.ids[row]] = weight.value;
      if (weight.lane != Lane::kBytes && !is_negative(weight.lane)) return true;
      return batch.reject_bad(row, text, "is not a whole number from 0 up, as --sum needs");
    });
  });
}

}  // namespace bitsift::cpu

namespace bitsift {

Recipe::Recipe(const KeySpec& spec) : framing(spec.framing), type(spec.type), is_weighted(spec.counted) {
  const std::string missing = cpu::describe_missing(spec.fields);
  if (spec.is_plain()) plain = {spec.fields.empty() ? 0 : spec.fields.front(), spec.delimiter, missing};
  if (spec.counted) steps.push_back(cpu::take_counts());
  if (spec.fields.empty()) return;
  std::vector<cpu::FieldPtr> fields;
  fields.reserve(spec.fields.size());
  for (const unsigned number : spec.fields) fields.push_back(cpu::numbered_field(number, spec.delimiter));
  steps.push_back(cpu::take_key(cpu::joined_fields(std::move(fields), false), missing));
}

}  // namespace bitsift
