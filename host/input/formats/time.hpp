#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bitsift {

// Since 1970 in UTC, or, for a zone, ahead of UTC.
using Microseconds = int64_t;

inline constexpr Microseconds kHour = Microseconds{3600} * 1'000'000;
inline constexpr Microseconds kDay = 24 * kHour;

// A date with or without a time of day, or a number of seconds, milli-, micro- or nanoseconds since 1970.
// One with no zone of its own is in `zone`. 01/02/2025 is not read, since it may be either of two days.
std::optional<Microseconds> parse_time(std::string_view text, Microseconds zone);

// Such as +02:00, -0530, +2, Z or UTC.
std::optional<Microseconds> parse_zone(std::string_view text);

// 2025-03-03 or, `with_hour`, 2025-03-03T14.
std::string format_day(Microseconds local_time, bool with_hour);

}  // namespace bitsift
