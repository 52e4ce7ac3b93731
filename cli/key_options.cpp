#include "cli/key_options.hpp"

#include <algorithm>

#include "host/input/files.hpp"
#include "host/input/formats/detect.hpp"
#include "host/input/formats/reading.hpp"

namespace bitsift::cli {
namespace {

constexpr Choices<KeyType, 4> kTypes = {
    {{"auto", KeyType::kAuto}, {"text", KeyType::kText}, {"int", KeyType::kInt}, {"ip", KeyType::kIp}}};

// Such as "ip,url". A name that holds a comma has a backslash before it.
std::vector<std::string> parse_names(std::string_view text) {
  std::vector<std::string> names(1);
  for (size_t at = 0; at < text.size(); ++at) {
    const bool is_escape = text.substr(at).starts_with("\\,");
    text[at] == ',' ? void(names.emplace_back()) : names.back().push_back(text[at += is_escape]);
  }
  for (std::string& name : names) {
    name = trim_blanks(name);
    if (name.empty()) fail("--key '{}': give names, such as ip or ip,url", text);
  }
  return names;
}

NetworkBits parse_prefix(std::string_view text) {
  const size_t comma = std::min(text.find(','), text.size());
  const Number ipv4 = parse_digits(text.begin() + text.starts_with('/'), text.begin() + comma, false);
  const Number ipv6 = comma < text.size() ? parse_digits(text.begin() + comma + 1, text.end(), false)
                                          : Number{Lane::kUnsigned32, 64};
  if (ipv4.lane == Lane::kBytes || ipv6.lane == Lane::kBytes || ipv4.value > 32 || ipv6.value > 128) {
    fail("--prefix '{}': give up to 32 bits for IPv4 and up to 128 for IPv6, such as 24,64", text);
  }
  return {static_cast<unsigned>(ipv4.value), static_cast<unsigned>(ipv6.value)};
}

Option& text_option(Options& options, const char* name, const char* value, std::string& into,
                    const char* help) {
  return options.value(name, value, help, [name, value, &into](const std::string& text) {
    if (text.empty()) fail("{} '': give {}", name, value);
    into = text;
  });
}

}  // namespace

void KeyOptions::define(Options& options, Job& job) {
  job_ = &job;
  options.group("What the key is (by default, the whole line)");
  options
      .value("--key", "NAME[,NAME...]", "Columns, JSON paths, or log fields: ip, url, path, status, agent...",
             [this](auto& text) { keys_.push_back({.names = parse_names(text)}); })
      .repeats = true;
  options
      .value("-f,--fields", "N[,M...]", "Fields, split at runs of blanks; several are joined by a tab",
             [this](auto& text) { keys_.push_back({parse_fields(text)}); })
      .repeats = true;
  options.value("-d,--delimiter", "C", "Split fields, or a table's cells, at each C",
                [this](auto& text) { common_.delimiter = parse_byte("-d", text); });
  text_option(options, "--extract", "REGEX", common_.extract,
              "The first group of REGEX, in the line or the field");
  options.choice("--type", common_.type, kTypes, "How keys compare and sort (default auto)");
  options.value("--prefix", "BITS[,BITS]", "The network of an IPv4 and of an IPv6 address (default 64)",
                [this](auto& text) { common_.prefix = parse_prefix(text); });
  options.value("--format", fmt::format("{}|counts", fmt::join(format_names(), "|")),
                "By default, each file's first records decide. counts reads the output of count",
                [this](auto& text) {
                  common_.counted = text == "counts";
                  if (!common_.counted) common_.format = text;
                });
  options.value("--split", "C", "C ends a record too",
                [this](auto& text) { common_.framing.split = parse_byte("--split", text); });
  options.flag("-z,--zero-terminated", zero_terminated_, "NUL ends records and rows, not newline");
  options.choice("--binary", common_.framing.binary, kBinaries, "Read raw little-endian integers");
  define_conditions(options);
  options.number("--skip", job.skip_lines, "Drop the first N lines of each file");
  options.flag("--strict", job.strict, "Fail on a record with no key");
  options.flag("--skip-bad", job.skip_bad, "Leave out a bad value or a broken row, and do not fail");
}

void KeyOptions::define_conditions(Options& options) {
  options.group("Which records count");
  options
      .value("--where", "NAME=VALUE", "Also !=, ~REGEX, !~REGEX and a CIDR range; NAME may be a field number",
             [this](auto& text) { common_.where.push_back(text); })
      .repeats = true;
  text_option(options, "--since", "TIME", common_.since, "From this time on, such as '2025-03-03 14:00'");
  text_option(options, "--until", "TIME", common_.until, "Before this time");
  text_option(options, "--time", "NAME", common_.time, "The field of a table or of JSON that has the time");
  text_option(options, "--tz", "OFFSET", common_.zone,
              "The zone of days, hours and times with none, such as +02:00");
}

void KeyOptions::define_groups(Options& options) {
  text_option(options, "--by", "GROUP", common_.by, "Answer for each day, hour, or value of a named field");
}

void KeyOptions::define_sum(Options& options) {
  text_option(options, "--sum", "NAME", common_.sum, "Weigh each key by this field, such as bytes");
}

std::vector<Input> KeyOptions::inputs(std::vector<std::string> paths, bool each_is_a_set) const {
  if (paths.empty()) paths.emplace_back(kStandardInput);
  if (std::ranges::count(paths, kStandardInput) > 1)
    fail("standard input can be read only once; give - once");
  check(paths.size(), each_is_a_set);
  KeySpec spec = common_;
  if (zero_terminated_) spec.framing.line_end = '\0';
  // An address is the same key in every input, also in one that has it by another name.
  const auto is_client = [&](const Key& key) {
    spec.names = key.names;
    return key_type(spec) == KeyType::kIpOrName;
  };
  if (std::ranges::any_of(keys_, is_client)) spec.type = KeyType::kIpOrName;
  std::vector<Input> inputs;
  inputs.reserve(paths.size());
  for (std::string& path : paths) {
    const Key key = keys_.empty() ? Key{} : keys_[inputs.size() % keys_.size()];
    spec.fields = key.fields;
    spec.names = key.names;
    if (inputs.size() < std::max<size_t>(keys_.size(), 1)) check_spec(spec);
    inputs.push_back({std::move(path), spec});
  }
  return inputs;
}

void KeyOptions::check(size_t inputs, bool each_is_a_set) const {
  const bool has_names = std::ranges::any_of(keys_, [](const Key& key) { return !key.names.empty(); });
  const char* const option = has_names ? "--key" : "-f";
  if (keys_.size() > 1 && !each_is_a_set) {
    fail("{0} is given {1} times; for a key of several fields, write {0} {2}", option, keys_.size(),
         has_names ? "ip,url" : "1,7");
  }
  if (keys_.size() > 1 && keys_.size() != inputs) {
    fail("{} is given {} times for {} inputs; give it once, or once for each", option, keys_.size(), inputs);
  }
  // Decoded fields are escaped as they are joined, and others are not.
  if (has_names && std::ranges::any_of(keys_, [](const Key& key) { return key.fields.size() > 1; })) {
    fail("give a key of several fields in the same way for all inputs, by -f or by --key");
  }
  if (common_.delimiter && keys_.empty() && common_.format.empty() && common_.where.empty()) {
    fail("--delimiter requires --fields or --key");
  }
  if (common_.framing.binary != Binary::kNone && job_->skip_lines > 0) fail("--binary excludes --skip");
}

}  // namespace bitsift::cli
