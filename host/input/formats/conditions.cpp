#include "host/input/formats/conditions.hpp"

#include "host/error.hpp"
#include "host/input/formats/pattern.hpp"
#include "kernels/address.hpp"
#include "kernels/groups.hpp"

namespace bitsift {
namespace {

template <typename Holds>
cpu::StepPtr take_where(FieldPtr field, bool is_negated, std::string missing, const Holds& holds) {
  return cpu::make_step([=, field = std::move(field), missing = std::move(missing)](cpu::Batch& batch) {
    field->read(batch.records, batch.values, batch.room);
    batch.keep_if([&](size_t row) {
      if (batch.values.is_missing(row)) return batch.reject_keyless(row, missing);
      return holds(batch.values[row]) != is_negated;
    });
    batch.room.clear();  // conditions come before all that is kept there
  });
}

// The group of the last time, which the next one nearly always shares.
class TimeGroups {
 public:
  TimeGroups(const TimeRule& rule, cpu::Batch& batch)
      : rule_(rule), out_(rule.group_size > 0 ? batch.room.take(batch.records.size * kMostBytes) : nullptr) {}

  std::string_view of(Microseconds time) {
    const Microseconds local = time + rule_.zone;
    if (group_.empty() || local < start_ || local >= start_ + rule_.group_size) {
      start_ = local - (local % rule_.group_size + rule_.group_size) % rule_.group_size;
      group_ = {out_, encode_group(format_day(local, rule_.group_size == kHour), out_)};
      out_ += group_.size();
    }
    return group_;
  }

 private:
  static constexpr size_t kMostBytes = 24;

  const TimeRule& rule_;
  char* out_;
  Microseconds start_ = 0;
  std::string_view group_;
};

}  // namespace

Condition Condition::parse(std::string_view text) {
  const size_t sign = text.find_first_of("=~");
  const bool is_negated = sign != std::string_view::npos && text.substr(0, sign).ends_with('!');
  const std::string_view name = trim_blanks(text.substr(0, sign - is_negated));
  if (sign == std::string_view::npos || name.empty() || name.ends_with('<') || name.ends_with('>') ||
      text.substr(sign).starts_with("==") || text.substr(sign).starts_with("=~")) {
    fail("--where '{}': write NAME=VALUE, NAME!=VALUE, NAME~REGEX or NAME!~REGEX", text);
  }
  std::string_view value = text.substr(sign + 1);
  if (text[sign - 1] == ' ' || text.substr(0, sign).ends_with(" !")) value = trim_blanks(value);
  return {std::string(name), is_negated, text[sign] == '~', std::string(value)};
}

cpu::StepPtr take_if(const Condition& condition, FieldPtr field, bool holds_addresses, std::string missing) {
  const auto where = [&](const auto& holds) {
    return take_where(field, condition.is_negated, missing, holds);
  };
  const std::string& value = condition.value;
  if (condition.is_pattern) {
    return where([pattern = Pattern(value)](std::string_view text) { return pattern.matches(text); });
  }
  const std::optional<AddressRange> range = parse_address_range(value);
  const bool has_slash = value.find('/') != std::string::npos;
  if (!range && has_slash && holds_addresses)
    fail("--where {}: '{}' is not a CIDR range", condition.name, value);
  if (!range || !(holds_addresses || has_slash)) {
    return where([value](std::string_view text) { return text == value; });
  }
  return where([value, range = *range](std::string_view text) {
    const std::optional<Address> address = parse_address(text);
    return address ? range.holds(*address) : text == value;
  });
}

TimeRule TimeRule::parse(const KeySpec& spec) {
  const std::optional<Microseconds> zone = parse_zone(spec.zone);
  if (!zone) fail("--tz '{}': give an offset from UTC, such as +02:00", spec.zone);
  const auto bound = [&](std::string_view option, const std::string& text) {
    const std::optional<Microseconds> time = parse_time(text, *zone);
    if (!time && !text.empty())
      fail("{} '{}': give a time such as 2025-03-03 or 2025-03-03T14:00:00Z", option, text);
    return time;
  };
  const TimeRule rule{*zone, *zone, bound("--since", spec.since), bound("--until", spec.until),
                      spec.by == "day"    ? kDay
                      : spec.by == "hour" ? kHour
                                          : 0};
  if (rule.since && rule.until && *rule.since > *rule.until)
    fail("--since is after --until, so no record could match");
  return rule;
}

cpu::StepPtr take_by_time(const TimeRule& rule, FieldPtr field, std::string missing) {
  return cpu::make_step([rule, field = std::move(field), missing = std::move(missing)](cpu::Batch& batch) {
    field->read(batch.records, batch.values, batch.room);
    TimeGroups groups(rule, batch);
    std::string_view last_text;  // a busy log has many lines in each second
    std::optional<Microseconds> time;
    bool is_wanted = false;
    std::string_view group;
    batch.keep_if([&](size_t row) {
      const std::string_view text = batch.values[row];
      if (!same_text(text, last_text)) {
        time = parse_time(last_text = text, rule.zone_of_records);
        is_wanted = time && time >= rule.since && (!rule.until || time < rule.until);
        if (is_wanted && rule.group_size > 0) group = groups.of(*time);
      }
      if (!time) [[unlikely]] {
        if (text.empty() || rule.may_be_damaged) return batch.reject_keyless(row, missing);
        return batch.reject_bad(row, text,
                                "is not a time that can be read in only one way, as 2025-03-03 14:00 can");
      }
      if (is_wanted && rule.group_size > 0) batch.groups[batch.ids[row]] = group;
      return is_wanted;
    });
  });
}

}  // namespace bitsift
