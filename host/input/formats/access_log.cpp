#include <algorithm>
#include <utility>

#include "host/input/formats/log_parts.hpp"
#include "host/input/formats/pattern.hpp"
#include "host/input/formats/time.hpp"
#include "kernels/address.hpp"
#include "kernels/cpu/log_tokens.hpp"

namespace bitsift {
namespace {

using cpu::Room;
using cpu::Spans;
using cpu::TokenPlace;

enum Trait : uint8_t {
  kBracketedTime = 1,
  kClientHasPort = 2,  // always, and after an IPv6 address without brackets too
  kAbsoluteUrl = 4,
  kRawQuotes = 8,
  kSyslogPrefix = 16,  // of any length; and captures, which hold spaces, come before the request
};

// The number of each token, from 1; 0 where there is none. Of two that fit a file as well, the first is
// taken.
struct Layout {
  std::string_view name;
  unsigned client, time, request, status, bytes, referer, agent, forwarded, host;
  unsigned traits;
};

// clang-format off
constexpr auto kLayouts = std::to_array<Layout>({
    //        client  time  request  status  bytes  referer  agent  forwarded  host
    {"vhost",      2,    5,       6,      7,     8,       9,    10,        11,    1, kBracketedTime},
    {"clf",        1,    4,       5,      6,     7,       8,     9,        10,    0, kBracketedTime},
    {"alb",        4,    2,      13,      9,    12,       0,    14,         0,    0, kClientHasPort | kAbsoluteUrl},
    {"elb",        3,    1,      12,      8,    11,       0,    13,         0,    0, kClientHasPort | kAbsoluteUrl},
    {"s3",         4,    3,       9,     10,    12,      16,    17,         0,   23, kBracketedTime | kRawQuotes},
    {"haproxy",    1,    2,      13,      6,     7,       0,     0,         0,    0, kBracketedTime | kClientHasPort | kSyslogPrefix},
});
// clang-format on

FieldPtr token(const Layout& layout, unsigned number) {
  if (number == 0) return nullptr;
  const bool has_prefix = (layout.traits & kSyslogPrefix) != 0;
  TokenPlace place{TokenPlace::kStart, number - 1, number == layout.request};
  if (has_prefix && (place.is_request || number < layout.time)) {
    place = {place.is_request ? TokenPlace::kFirstQuote : TokenPlace::kBeforeTime, 0, place.is_request};
  } else if ((layout.traits & kBracketedTime) != 0 && number < layout.time) {
    place = {number == layout.client ? TokenPlace::kClient : TokenPlace::kHost};
  } else if ((layout.traits & kBracketedTime) != 0) {
    place = {TokenPlace::kTime, number - layout.time, place.is_request};
  }
  if ((layout.traits & kRawQuotes) != 0) place.before_raw_request = layout.request - layout.time;
  return log_token(place);
}

std::string_view without_port(std::string_view client) {
  const size_t colon = client.rfind(':');
  return colon != std::string_view::npos ? client.substr(0, colon) : std::string_view();
}

// With a port and no quotes, it is more likely the upstream server, which often comes in the same place.
std::string_view unless_upstream(std::string_view list) {
  const bool has_port = list.find('.') != std::string_view::npos && list.find(':') != std::string_view::npos;
  return has_port && list.data()[-1] != '"' ? std::string_view() : list;
}

bool may_be_client(std::string_view text) {
  const auto is_in_name = [](uint8_t c) { return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_'; };
  return !text.empty() && text != "-" &&
         (parse_address(text) || text == "unix:" || std::ranges::all_of(text, is_in_name));
}

// HAProxy's lines on connections have other numbers where those on requests have these.
FieldPtr if_present(FieldPtr witness, FieldPtr field) {
  return cpu::make_field([witness = std::move(witness), field = std::move(field)](const Spans& records,
                                                                                  Spans& values, Room& room) {
    Spans witnesses;
    witness->read(records, witnesses, room);
    field->read(records, values, room);
    for (size_t row = 0; row < values.size; ++row) {
      if (witnesses.is_missing(row)) values.set(row, {});
    }
  });
}

LogParts parts_of(const Layout& layout) {
  const auto at = [&](unsigned number) { return token(layout, number); };
  LogParts parts{at(layout.client), at(layout.time),      at(layout.request),
                 at(layout.status), at(layout.bytes),     at(layout.referer),
                 at(layout.agent),  at(layout.forwarded), at(layout.host)};
  if ((layout.traits & kClientHasPort) != 0) parts.client = part_of(parts.client, without_port);
  if (parts.forwarded_list) parts.forwarded_list = part_of(parts.forwarded_list, unless_upstream);
  if ((layout.traits & kAbsoluteUrl) != 0) parts.host = host_of(parts.field("url"));
  if ((layout.traits & kSyslogPrefix) != 0) {
    parts.status = if_present(parts.request, parts.status);
    parts.bytes = if_present(parts.request, parts.bytes);
  }
  return parts;
}

// The lines whose client, time and status are where the layout has them.
size_t lines_that_fit(const Layout& layout, const Spans& lines) {
  const LogParts parts = parts_of(layout);
  Room room;
  const auto read = [&](const FieldPtr& field) {
    auto values = std::make_unique<Spans>();
    field->read(lines, *values, room);
    return values;
  };
  const auto clients = read(parts.client);
  const auto times = read(parts.time);
  const auto statuses = read(parts.field("status"));
  const auto requests = read(parts.request);
  const auto hosts = read(layout.host == 1 ? parts.host : parts.client);
  size_t count = 0;
  for (size_t row = 0; row < lines.size; ++row) {
    const bool has_all = !statuses->is_missing(row) && !requests->is_missing(row) && !hosts->is_missing(row);
    count += has_all && may_be_client((*clients)[row]) && parse_time((*times)[row], 0);
  }
  return count;
}

}  // namespace

std::vector<std::string_view> access_log_names() {
  std::vector<std::string_view> names(kLayouts.size());
  std::ranges::transform(kLayouts, names.begin(), &Layout::name);
  return names;
}

std::optional<Format> access_log_format(const Head& head, std::string_view insists) {
  const Layout* best = std::ranges::find(kLayouts, insists, &Layout::name);
  if (insists.empty()) {
    Spans lines{.text = head.text.data()};
    for (const std::string_view line : head.lines) lines.set(lines.size++, line);
    // The first few lines nearly always agree, which spares thousands of small files the rest.
    constexpr size_t kFew = 4;
    const size_t all = std::exchange(lines.size, std::min(lines.size, kFew));
    best = std::ranges::find_if(
        kLayouts, [&](const Layout& layout) { return lines_that_fit(layout, lines) == lines.size; });
    lines.size = best == kLayouts.end() ? all : 0;
    size_t most = 0;
    for (const Layout& layout : kLayouts) {
      const size_t fit = most < lines.size ? lines_that_fit(layout, lines) : 0;
      if (fit > most) std::tie(best, most) = std::pair(&layout, fit);
    }
  }
  if (best == kLayouts.end()) return std::nullopt;
  const LogParts parts = parts_of(*best);
  return Format{.noun = std::string(best->name) + " log field",
                .names = parts.names(),
                .field = [parts](const std::string& name) { return parts.field(name); },
                .is_log = true};
}

// These lie in the same folder as access logs. In a container's output, requests may follow.
std::optional<Format> error_log_format(const Head& head) {
  static const Pattern nginx_or_apache(
      R"(^(\d{4}/\d\d/\d\d \d\d:\d\d:\d\d \[[a-z]+\] |\[\w{3} \w{3} [ \d]\d \d\d:\d\d:[\d.]+ \d{4}\] \[))");
  if (std::ranges::none_of(head.lines, [](auto line) { return nginx_or_apache.matches(line); }))
    return std::nullopt;
  Format format = *access_log_format(head, "vhost");
  format.field = [known = format.field](const std::string& name) {
    const FieldPtr field = known(name);
    return field ? field
                 : part_of(cpu::whole_record(), [](std::string_view /*line*/) { return std::string_view(); });
  };
  format.noun = "access log field";
  format.may_stand_aside = true;
  return format;
}

}  // namespace bitsift
