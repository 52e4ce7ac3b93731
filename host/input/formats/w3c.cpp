#include <algorithm>

#include "host/input/formats/log_parts.hpp"
#include "kernels/cpu/log_tokens.hpp"

namespace bitsift {
namespace {

using cpu::Room;
using cpu::Spans;

constexpr std::string_view kDirective = "#Fields:";

std::vector<std::string> columns_of(std::string_view directive) {
  std::vector<std::string> columns;
  for (const char* at = directive.begin() + kDirective.size();;) {
    const Text name = find_field({at, directive.end()}, 1, {});
    if (name.begin == name.end) return columns;
    columns.emplace_back(name.begin, at = name.end);
  }
}

FieldPtr with_query(FieldPtr stem, FieldPtr query) {
  if (!stem || !query) return stem;
  return cpu::make_field(
      [stem = std::move(stem), query = std::move(query)](const Spans& records, Spans& values, Room& room) {
        Spans queries;
        stem->read(records, values, room);
        query->read(records, queries, room);
        rewrite(values, values.bytes() + values.size + queries.bytes(), room, [&](size_t row, char* out) {
          out = copy_value(values, row, out);
          if (out == nullptr || queries.sizes[row] == 0 || queries[row] == "-") return out;
          *out = '?';
          return copy_value(queries, row, out + 1);
        });
      });
}

Format section(std::string_view directive, bool has_tabs) {
  const std::vector<std::string> columns = columns_of(directive);
  const auto column = [columns, has_tabs](std::string_view name) -> FieldPtr {
    const auto found = std::ranges::find_if(columns, [&](auto& known) { return same_name(known, name); });
    if (found == columns.end()) return nullptr;
    const auto index = static_cast<unsigned>(found - columns.begin());
    return has_tabs ? cpu::numbered_field(index + 1, '\t') : cpu::log_token({.skip = index});
  };
  const auto first_of = [&](std::initializer_list<std::string_view> names) {
    FieldPtr found;
    for (const std::string_view name : names) found = found ? found : column(name);
    return found;
  };
  const FieldPtr date = column("date");
  const FieldPtr clock = column("time");
  const FieldPtr client = column("c-ip");
  const auto unless_junk = [](std::string_view text) {
    return text.find_first_of(".:") != std::string_view::npos ? text : std::string_view();
  };
  const LogParts parts{
      .client = client ? part_of(client, unless_junk) : nullptr,
      .time = date && clock ? cpu::joined_fields({date, clock}, false, ' ') : either(date, clock),
      .status = column("sc-status"),
      .bytes = column("sc-bytes"),
      .referer = column("cs(Referer)"),
      .agent = column("cs(User-Agent)"),
      .forwarded_list = first_of({"x-forwarded-for", "cs(X-Forwarded-For)"}),
      .host = first_of({"x-host-header", "cs-host", "cs(Host)"}),
      .method = column("cs-method"),
      .url = either(with_query(column("cs-uri-stem"), column("cs-uri-query")), column("cs-uri"))};

  Format format{.noun = "w3c log field", .names = parts.names()};
  format.names.insert(format.names.end(), columns.begin(), columns.end());
  format.field = [parts, column](const std::string& name) {
    const FieldPtr part = parts.field(name);
    return part ? part : column(name);
  };
  format.first_step = cpu::make_step([](cpu::Batch& batch) {
    batch.keep_if([&](size_t row) {
      return !without_mark(batch.records[row]).starts_with('#') || batch.reject_as_no_record();
    });
  });
  format.header = directive;
  format.directive = kDirective;
  format.after_directive = [has_tabs](std::string_view line) { return section(line, has_tabs); };
  format.is_log = format.times_are_utc = true;
  return format;
}

}  // namespace

std::optional<Format> w3c_format(const Head& head, bool insists) {
  const auto directive =
      std::ranges::find_if(head.lines, [](auto line) { return line.starts_with(kDirective); });
  if (directive == head.lines.end()) {
    return insists ? std::optional(Format{.why_no_fields = "no #Fields: line comes first"}) : std::nullopt;
  }
  const auto record =
      std::find_if(directive, head.lines.end(), [](auto line) { return line.front() != '#'; });
  return section(*directive, record != head.lines.end() && record->find('\t') != std::string_view::npos);
}

}  // namespace bitsift
