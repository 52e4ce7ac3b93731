#pragma once

// The steps that choose records, and put them in groups by time.

#include "host/input/formats/format.hpp"
#include "host/input/formats/time.hpp"

namespace bitsift {

// NAME=VALUE, NAME!=VALUE, NAME~REGEX or NAME!~REGEX.
struct Condition {
  std::string name;
  bool is_negated = false;
  bool is_pattern = false;
  std::string value;

  // Throws an Error if it is none of those.
  static Condition parse(std::string_view text);
};

// A record that lacks the field has no key, for the cause `missing`. A value that is a CIDR range, or an
// address where the field `holds_addresses`, is compared by address.
cpu::StepPtr take_if(const Condition& condition, FieldPtr field, bool holds_addresses, std::string missing);

struct TimeRule {
  Microseconds zone = 0;  // in which days and hours are counted
  Microseconds zone_of_records = 0;
  std::optional<Microseconds> since;
  std::optional<Microseconds> until;
  Microseconds group_size = 0;  // kDay, kHour, or 0 for no groups
  bool may_be_damaged = false;  // then a time that cannot be read is only missing

  // Throws an Error that names the option at fault.
  static TimeRule parse(const KeySpec& spec);
};

cpu::StepPtr take_by_time(const TimeRule& rule, FieldPtr field, std::string missing);

}  // namespace bitsift
