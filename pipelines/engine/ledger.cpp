#include "pipelines/engine/ledger.hpp"

#include <fmt/format.h>

#include <utility>

#include "host/error.hpp"

namespace bitsift {
namespace {

// A file with no key in it passes among good files only if it is this short, such as a README.
constexpr uint64_t kFewJunkRecords = 100;

}  // namespace

void Ledger::begin_file(const FileStart& file) {
  end_file();
  start_ = file;
  if (file.is_sequel) {
    sequel_.ends_file = !file.is_unfinished;
    return;
  }
  file_.lines = file.skipped_lines;
  if (file.skipped_nuls > 0) {
    engine_.notify(fmt::format("{}: skipped {} NUL bytes at the start", file.name, file.skipped_nuls));
  }
  engine_.row_format().escapes_keys |= file.reading->decodes_keys();
  engine_.row_format().escapes_groups |= file.reading->decodes_groups();
}

bool Ledger::would_fail(const ScanReport& report) const {
  return (report.keyless.count > 0 && engine_.job().strict) ||
         (report.bad.count > 0 && !engine_.job().skip_bad);
}

void Ledger::add(const ScanReport& report) {
  if (start_.is_sequel) {
    if (sequel_.fault.empty()) sequel_.report.append(report);
    return;
  }
  file_.append(report);
  const auto& [keyless, bad] = std::tie(file_.keyless, file_.bad);
  if (would_fail(file_)) {
    const bool bad_fails = bad.count > 0 && !engine_.job().skip_bad;
    if (bad_fails &&
        (!would_fail({.keyless = keyless}) || bad.lines_before_first <= keyless.lines_before_first)) {
      fail("{}: {}; --skip-bad leaves such records out", place(bad.lines_before_first), bad.cause);
    }
    fail("{}: {}; without --strict, such records are {}", place(keyless.lines_before_first), keyless.cause,
         keeps_keyless_ ? "kept" : "left out");
  }
  if (file_.records > kFewJunkRecords) {  // no later record could have a key
    const Format& format = start_.reading->format();
    if (!format.why_no_fields.empty()) throw Error(describe_junk_file());
  }
  weight_ += report.weight;
  if (weight_ > kUnbounded)
    fail("{}: the counts add up to more than 2^64 - 1, which is the limit", start_.name);
}

void Ledger::fail_here(const std::string& cause) {
  if (start_.is_sequel) {
    if (sequel_.fault.empty()) sequel_.fault = cause;
    return;
  }
  fail("{}: {}", start_.reading->recipe().framing.binary == Binary::kNone ? place(file_.lines) : start_.name,
       cause);
}

void Ledger::end_file() {
  if (std::exchange(start_.is_unfinished, false) && !start_.is_sequel) {
    unfinished_.emplace(start_, std::exchange(file_, {}));
  }
  if (file_.records == 0) {
    file_ = {};
    return;
  }
  const auto summarise = [&](Summary& summary, const Rejects& rejects, uint64_t count) {
    if (summary.count == 0 && count > 0)
      summary.first = fmt::format("{}: {}", place(rejects.lines_before_first), rejects.cause);
    summary.count += count;
  };
  const bool stands_aside = start_.reading->format().may_stand_aside && file_.keyless.count == file_.records;
  summarise(stands_aside ? aside_ : keyless_, file_.keyless, stands_aside ? 1 : file_.keyless.count);
  summarise(bad_, file_.bad, file_.bad.count);

  const uint64_t skipped = file_.keyless.count + file_.bad.count;
  engine_.stats().records += file_.records;
  engine_.stats().skipped += skipped;
  if (file_.records > skipped) {
    group_has_keys_ = true;
  } else if (file_.records > kFewJunkRecords && !stands_aside) {
    throw Error(describe_junk_file());
  } else if (junk_file_error_.empty()) {
    junk_file_error_ = describe_junk_file();
  }
  file_ = {};
}

void Ledger::end_group() {
  end_file();
  if (!group_has_keys_ && !junk_file_error_.empty()) throw Error(junk_file_error_);
  group_has_keys_ = false;
  junk_file_error_.clear();
}

void Ledger::close() const {
  const auto tell = [&](const Summary& summary, std::string_view verb, std::string_view noun,
                        std::string_view kind) {
    if (summary.count == 0) return;
    engine_.notify(fmt::format("{} {} {}{} {}; the first is {}", verb, summary.count, noun,
                               summary.count == 1 ? "" : "s", kind, summary.first));
  };
  const std::string_view keyless_fate = keeps_keyless_ ? "kept" : "left out";
  tell(aside_, keyless_fate, "file", "with no requests");
  tell(keyless_, keyless_fate, "record", "with no key");
  tell(bad_, "left out", "record", "with a bad value");
}

std::string Ledger::place(uint64_t lines_before) const {
  return fmt::format("{}:{}", start_.name, lines_before + 1);
}

std::string Ledger::describe_junk_file() const {
  const bool is_bad = file_.bad.count > 0;
  const Rejects& first = is_bad ? file_.bad : file_.keyless;
  const bool has_fields = start_.reading->format().why_no_fields.empty();
  return fmt::format("{}: {}{}; {}", place(first.lines_before_first), first.cause,
                     has_fields ? ", and no other record of the file has a key" : "",
                     is_bad ? "check --type and --format" : start_.reading->remedy());
}

}  // namespace bitsift
