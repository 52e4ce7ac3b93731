#include "host/input/formats/detect.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "host/error.hpp"
#include "host/input/formats/conditions.hpp"
#include "host/input/formats/reading.hpp"

namespace bitsift {
namespace {

constexpr size_t kLinesToDecide = 100;
constexpr size_t kMostTitleRows = 20;

bool needs_named_time(const KeySpec& spec) { return needs_time(spec) && !field_number(spec.time); }

std::vector<std::string> wanted_names(const KeySpec& spec) {
  std::vector<std::string> names = spec.names;
  for (const std::string& text : spec.where) names.push_back(Condition::parse(text).name);
  names.insert(names.end(), {spec.time, spec.sum, groups_by_time(spec) ? "" : spec.by});
  std::erase_if(names, [](const std::string& name) { return name.empty() || field_number(name); });
  return names;
}

std::vector<std::string_view> first_lines(std::string_view text, char line_end) {
  std::vector<std::string_view> lines;
  while (!text.empty() && lines.size() < kLinesToDecide) {
    std::string_view line = text.substr(0, text.find(line_end));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    line = without_returns(line);
    if (!trim_blanks(line).empty()) lines.push_back(line);
  }
  return lines;
}

Format given_format(const KeySpec& spec, Head& head) {
  if (spec.format == "jsonl") return *json_format(head, true, true);
  if (spec.format == "w3c") return *w3c_format(head, true);
  if (auto log = access_log_format(head, spec.format)) return *log;
  if (spec.format == "tsv") head.delimiter = head.delimiter.value_or('\t');
  if (auto table = table_format(head, kMostTitleRows)) return *table;
  return *guess_table_format(head, spec.fields.empty() || !head.wanted.empty() || needs_named_time(spec),
                             true);
}

std::optional<Format> evident_format(const Head& head) {
  if (auto format = w3c_format(head, false)) return format;
  if (auto format = json_format(head, false, false)) return format;
  if (auto format = table_format(head, 1)) return format;
  if (auto format = access_log_format(head, {})) return format;
  if (auto format = table_format(head, kMostTitleRows)) return format;
  if (auto format = json_format(head, true, false)) return format;
  return error_log_format(head);
}

}  // namespace

std::vector<std::string_view> format_names() {
  std::vector<std::string_view> names = access_log_names();
  names.insert(names.begin(), {"csv", "tsv", "jsonl", "w3c"});
  return names;
}

bool needs_format(const KeySpec& spec) {
  return !spec.format.empty() || !spec.names.empty() || needs_named_time(spec) || !wanted_names(spec).empty();
}

std::optional<Format> detect_format(const KeySpec& spec, std::string_view text, bool is_all,
                                    std::string_view file_name) {
  const char line_end = spec.framing.line_end;
  if (!is_all) text = text.substr(0, text.rfind(line_end) + 1);
  const std::string padded = std::string(text).append(kPadding, '\0');
  Head head{{padded.data(), text.size()}, {}, file_name, wanted_names(spec), spec.delimiter};
  head.lines = first_lines(head.text, line_end);
  is_all |= head.lines.size() == kLinesToDecide;
  if (head.lines.empty())
    return is_all ? std::optional(Format{.why_no_fields = "it is blank"}) : std::nullopt;

  if (!spec.format.empty()) {
    const bool is_table = spec.format == "csv" || spec.format == "tsv";
    if (is_table && !is_all && !head.wanted.empty() && !table_format(head, kMostTitleRows))
      return std::nullopt;
    return given_format(spec, head);
  }
  if (auto format = evident_format(head)) return format;
  if (!is_all) return std::nullopt;
  if (auto format = guess_table_format(head, true, false)) return format;
  constexpr size_t kShown = 60;
  return Format{
      .why_no_fields = fmt::format(
          "\"{}\" begins no known log, no JSON Lines, and no table with the column {}",
          head.lines.front().substr(0, kShown),
          head.wanted.empty() ? "asked for" : fmt::format("\"{}\"", fmt::join(head.wanted, "\" and \"")))};
}

}  // namespace bitsift
