#include "host/input/formats/reading.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "host/error.hpp"
#include "host/input/formats/addresses.hpp"
#include "host/input/formats/conditions.hpp"
#include "host/input/formats/detect.hpp"
#include "host/input/formats/pattern.hpp"

namespace bitsift {
namespace {

bool names_a_client(std::string_view name) { return same_name(name, "ip") || same_name(name, "forwarded"); }

size_t key_fields(const KeySpec& spec) { return spec.names.size() + spec.fields.size(); }

}  // namespace

void check_spec(const KeySpec& spec) {
  for (const std::string& text : spec.where) {
    const Condition condition = Condition::parse(text);
    take_if(condition, nullptr, names_a_client(condition.name), {});
  }
  TimeRule::parse(spec);
  if (!spec.extract.empty()) Pattern{spec.extract};
  const std::vector<std::string_view> formats = format_names();
  if (!spec.format.empty() && std::ranges::count(formats, spec.format) == 0) {
    fail("--format '{}': use one of {}|counts", spec.format, fmt::join(formats, "|"));
  }
  if (!spec.names.empty() && !spec.fields.empty()) fail("give -f or --key, not both");
  const bool is_typed =
      spec.type == KeyType::kInt || spec.type == KeyType::kIp || spec.type == KeyType::kIpv4;
  if (is_typed && key_fields(spec) > 1 && spec.extract.empty()) {
    fail("--type {} needs a key of one field", spec.type == KeyType::kInt ? "int" : "ip");
  }
  if (spec.prefix && (spec.type == KeyType::kInt ||
                      (key_fields(spec) > 1 && std::ranges::none_of(spec.names, names_a_client)))) {
    fail("--prefix needs a key that is an address, or that has the field ip");
  }
  if (spec.counted && !spec.sum.empty()) fail("--format counts already weighs each key; leave out --sum");
  if (spec.counted && needs_format(spec))
    fail("the fields of --format counts have numbers, not names or times");
  if (spec.framing.binary == Binary::kNone) return;
  if (spec.type != KeyType::kAuto && spec.type != KeyType::kInt)
    fail("--binary reads integers; leave out --type");
  if (!spec.is_plain() || !spec.fields.empty() || spec.framing.split) {
    fail("--binary excludes the options that describe text, such as -f, --key, --format and --split");
  }
}

KeyType key_type(const KeySpec& spec) {
  if (spec.prefix) return spec.type == KeyType::kText ? KeyType::kText : KeyType::kAuto;
  const bool is_client = spec.names.size() == 1 && names_a_client(spec.names.front()) && spec.extract.empty();
  return is_client && spec.type == KeyType::kAuto ? KeyType::kIpOrName : spec.type;
}

bool groups_by_time(const KeySpec& spec) { return spec.by == "day" || spec.by == "hour"; }

bool needs_time(const KeySpec& spec) {
  return groups_by_time(spec) || !spec.since.empty() || !spec.until.empty();
}

std::optional<unsigned> field_number(std::string_view name) {
  unsigned number = 0;
  const bool is_number = std::from_chars(name.begin(), name.end(), number).ptr == name.end();
  return is_number && number > 0 ? std::optional(number) : std::nullopt;
}

Reading::Reading(const KeySpec& spec, Format format, std::string file_name)
    : spec_(spec), format_(std::move(format)), file_name_(std::move(file_name)) {
  if (spec.is_plain() && !format_.first_step) {
    recipe_ = spec;
    return;
  }
  recipe_.framing = spec.framing;
  recipe_.framing.cell_separator = format_.cell_separator;
  if (format_.cell_separator && (spec.framing.split || spec.framing.line_end != '\n')) {
    fail("{}: the rows of a table end with newlines; leave out --split and -z", file_name_);
  }
  recipe_.type = key_type(spec);
  recipe_.is_weighted = spec.is_weighted();
  recipe_.is_grouped = !spec.by.empty();
  auto& steps = recipe_.steps;
  if (!format_.why_no_fields.empty()) {
    steps.push_back(cpu::make_step([why = format_.why_no_fields](cpu::Batch& batch) {
      batch.keep_if([&](size_t row) { return batch.reject_keyless(row, why); });
    }));
    return;
  }

  if (format_.first_step) steps.push_back(format_.first_step);
  if (spec.counted) steps.push_back(cpu::take_counts());
  for (const std::string& text : spec.where) {
    const Condition condition = Condition::parse(text);
    const std::string& name = condition.name;
    steps.push_back(take_if(condition, require(name), names_a_client(name), describe_missing(name)));
  }
  add_time_and_group();
  if (!spec.sum.empty()) steps.push_back(cpu::take_weight(require(spec.sum), describe_missing(spec.sum)));
  add_key();
}

void Reading::add_time_and_group() {
  TimeRule rule = TimeRule::parse(spec_);
  std::string name = spec_.time;
  if (name.empty() && needs_time(spec_)) {
    // A name that is surely there comes first. After those, "time" may be a log's under another name.
    for (const char* usual : {"time", "timestamp", "@timestamp", "datetime", "ts", "date"}) {
      const auto is_it = [&](const std::string& known) { return same_name(known, usual); };
      if (name.empty() && std::ranges::any_of(format_.names, is_it)) name = usual;
    }
    if (name.empty() && find("time")) name = "time";
    if (name.empty() && groups_by_time(spec_) && find(spec_.by)) rule.group_size = 0;  // a column so called
  }
  if (rule.since || rule.until || rule.group_size > 0) {
    if (name.empty())
      fail("{}: no {} is called time; name one with --time: {}", file_name_, format_.noun, known_names());
    if (format_.times_are_utc) rule.zone_of_records = 0;
    rule.may_be_damaged = format_.is_log;
    recipe_.steps.push_back(take_by_time(rule, require(name), describe_missing(name)));
  }
  if (spec_.by.empty() || rule.group_size > 0) return;
  const FieldPtr field = require(spec_.by);
  recipe_.steps.push_back(cpu::take_group(names_a_client(spec_.by) ? as_addresses(field, {}) : field,
                                          describe_missing(spec_.by)));
}

void Reading::add_key() {
  const bool is_one_value = key_fields(spec_) <= 1 || !spec_.extract.empty();
  std::vector<FieldPtr> fields;
  fields.reserve(key_fields(spec_));
  for (const unsigned number : spec_.fields) fields.push_back(numbered(number));
  for (const std::string& name : spec_.names) {
    fields.push_back(require(name));
    // One value is left to the parser, or to the step below.
    if (!names_a_client(name) || is_one_value || (recipe_.type == KeyType::kText && !spec_.prefix)) continue;
    fields.back() = as_addresses(fields.back(), spec_.prefix);
  }
  has_key_field_ = !fields.empty();
  key_is_joined_ = fields.size() > 1;
  if (!has_key_field_ && spec_.extract.empty() && !spec_.prefix) return;

  std::string missing = spec_.names.size() == 1 ? describe_missing(spec_.names.front())
                        : spec_.names.empty()   ? cpu::describe_missing(spec_.fields)
                                                : fmt::format("one of {} is missing, or all are empty",
                                                              fmt::join(spec_.names, ","));
  FieldPtr key =
      has_key_field_ ? cpu::joined_fields(std::move(fields), format_.decodes) : cpu::whole_record();
  if (!spec_.extract.empty()) {
    key = part_of(
        key, [pattern = Pattern(spec_.extract)](std::string_view text) { return pattern.extract(text); });
    missing = "the pattern finds nothing";
  }
  if (spec_.prefix && is_one_value) {
    if (spec_.type == KeyType::kIp) recipe_.steps.push_back(require_address(key));
    key = as_addresses(key, spec_.prefix);
  }
  recipe_.steps.push_back(cpu::take_key(key, missing));
}

FieldPtr Reading::numbered(unsigned number) const {
  return format_.numbered ? format_.numbered(number) : cpu::numbered_field(number, spec_.delimiter);
}

FieldPtr Reading::find(const std::string& name) const {
  const std::optional<unsigned> number = field_number(name);
  return number && std::ranges::count(format_.names, name) == 0 ? numbered(*number) : format_.field(name);
}

FieldPtr Reading::require(const std::string& name) const {
  if (FieldPtr field = find(name)) return field;
  fail("{}: there is no {} \"{}\"; use one of: {}{}", file_name_, format_.noun, name, known_names(),
       format_.cell_separator ? " (if that is not the header, --skip the lines above it)" : "");
}

std::string Reading::describe_missing(const std::string& name) const {
  return fmt::format("{} {} is missing or empty", field_number(name) ? "field" : format_.noun, name);
}

std::string Reading::known_names() const {
  constexpr size_t kMostListed = 60;
  const std::span listed(format_.names.data(), std::min(format_.names.size(), kMostListed));
  return fmt::format("{}{}", fmt::join(listed, ", "), format_.names.size() > kMostListed ? ", ..." : "");
}

std::string Reading::remedy() const {
  if (!format_.why_no_fields.empty())
    return "check the name, give --format, or take fields by number with -f";
  if (!spec_.extract.empty()) return "check --extract";
  return format_.names.empty() ? "check -f and -d" : "the first records have: " + known_names();
}

std::shared_ptr<const Reading> Reading::for_each_section(
    std::string_view chunk, const std::function<void(std::string_view, const Reading&)>& visit) const {
  std::shared_ptr<const Reading> reading = shared_from_this();
  const char line_end = spec_.framing.line_end;
  size_t start = 0;
  for (size_t at = 0;
       !format_.directive.empty() && (at = chunk.find(format_.directive, at)) != std::string_view::npos;
       ++at) {
    if (at > 0 && chunk[at - 1] != line_end) continue;
    std::string_view line = chunk.substr(at, chunk.find(line_end, at) - at);
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line == reading->format_.header) continue;
    if (at > start) visit(chunk.substr(start, at - start), *reading);
    reading = std::make_shared<Reading>(spec_, format_.after_directive(line), file_name_);
    start = at;
  }
  visit(chunk.substr(start), *reading);
  return reading;
}

}  // namespace bitsift
