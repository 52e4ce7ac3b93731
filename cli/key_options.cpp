#include "cli/key_options.hpp"

#include <algorithm>

#include "host/input/files.hpp"

namespace bitsift::cli {
namespace {

constexpr Choices<KeyType, 3> kTypes = {
    {{"auto", KeyType::kAuto}, {"text", KeyType::kText}, {"int", KeyType::kInt}}};
constexpr Choices<bool, 1> kFormats = {{{"counts", true}}};

}  // namespace

void KeyOptions::define(Options& options, Job& job) {
  job_ = &job;
  options.group("What the key is (by default, the whole line)");
  options
      .value("-f,--fields", "N[,M...]", "Fields, split at runs of blanks; several are joined by a tab",
             [this](auto& text) { fields_.push_back(parse_fields(text)); })
      .repeats = true;
  options.value("-d,--delimiter", "C", "Split fields at each C",
                [this](auto& text) { common_.delimiter = parse_byte("-d", text); });
  options.choice("--type", common_.type, kTypes, "How keys compare and sort (default auto)");
  options.choice("--format", common_.counted, kFormats,
                 "Read the output of count, or of uniq -c, as weighted keys");
  options.value("--split", "C", "C ends a record too",
                [this](auto& text) { common_.framing.split = parse_byte("--split", text); });
  options.flag("-z,--zero-terminated", zero_terminated_, "NUL ends records and rows, not newline");
  options.number("--skip", job.skip_lines, "Drop the first N lines of each file");
  options.choice("--binary", common_.framing.binary, kBinaries, "Read raw little-endian integers");
  options.flag("--strict", job.strict, "Fail on a record with no key");
  options.flag("--skip-bad", job.skip_bad, "Leave out a value of the wrong type, and do not fail");
}

std::vector<Input> KeyOptions::inputs(std::vector<std::string> paths, bool each_is_a_set) const {
  if (paths.empty()) paths.emplace_back(kStandardInput);
  if (std::ranges::count(paths, kStandardInput) > 1)
    fail("standard input can be read only once; give - once");
  if (fields_.size() > 1 && !each_is_a_set) {
    fail("-f is given {} times; for a key of several fields, write -f 1,7", fields_.size());
  }
  if (fields_.size() > 1 && fields_.size() != paths.size()) {
    fail("-f is given {} times for {} inputs; give it once, or once for each", fields_.size(), paths.size());
  }
  KeySpec key = common_;
  if (zero_terminated_) key.framing.line_end = '\0';
  std::vector<Input> inputs;
  inputs.reserve(paths.size());
  for (std::string& path : paths) {
    if (!fields_.empty()) key.fields = fields_[inputs.size() % fields_.size()];
    check(key);
    inputs.push_back({std::move(path), key});
  }
  return inputs;
}

void KeyOptions::check(const KeySpec& key) const {
  if (key.delimiter && key.fields.empty()) fail("--delimiter requires --fields");
  if (key.type == KeyType::kInt && key.fields.size() > 1) fail("--type int needs a key of one field");
  if (key.framing.binary == Binary::kNone) return;
  if (key.type == KeyType::kText) fail("--binary reads integers; leave out --type text");
  if (!key.fields.empty() || key.counted || key.framing.split || job_->skip_lines > 0) {
    fail("--binary excludes the options that describe text, such as -f, --format, --split and --skip");
  }
}

}  // namespace bitsift::cli
