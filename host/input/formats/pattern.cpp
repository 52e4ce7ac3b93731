#include "host/input/formats/pattern.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <deque>

#include "host/error.hpp"
#include "host/input/formats/format.hpp"
#include "host/output/escape.hpp"

namespace bitsift {
namespace {

RE2::Options options_for(RE2::Options::Encoding encoding) {
  RE2::Options options;
  options.set_log_errors(false);
  options.set_encoding(encoding);
  options.set_max_mem(int64_t{2} << 20);
  return options;
}

bool is_ascii(std::string_view text) {
  uint64_t all = 0;
  if (text.size() < sizeof all) return std::ranges::all_of(text, [](uint8_t c) { return c < 0x80; });
  for (size_t at = 0; at < text.size(); at += sizeof all)
    all |= load<uint64_t>(&text[std::min(at, text.size() - sizeof all)]);
  return (all & 0x8080808080808080) == 0;
}

struct Compiled {
  explicit Compiled(const std::string& expression)
      : for_utf8(expression, options_for(RE2::Options::EncodingUTF8)),
        for_bytes(expression, options_for(RE2::Options::EncodingLatin1)) {}

  const RE2& for_text(std::string_view text) const {
    return !for_bytes.ok() || (for_utf8.ok() && (is_ascii(text) || is_utf8(text))) ? for_utf8 : for_bytes;
  }

  RE2 for_utf8;
  RE2 for_bytes;
};

// Threads that share an RE2 take its lock at every match, and two are then no faster than one.
const Compiled& compiled_for_this_thread(const std::string& expression) {
  constexpr size_t kMostKept = 16;
  thread_local std::deque<Compiled> kept;
  for (const Compiled& known : kept) {
    if (known.for_utf8.pattern() == expression) return known;
  }
  if (kept.size() == kMostKept) kept.pop_front();
  return kept.emplace_back(expression);
}

}  // namespace

Pattern::Pattern(const std::string& expression) : expression_(expression) {
  if (const RE2& compiled = compiled_for_this_thread(expression).for_text(""); !compiled.ok()) {
    fail("'{}' is not a pattern that RE2 can read: {}", expression, compiled.error());
  }
  static const RE2 only_text(R"((\^?)((?:[^\\^$.|?*+()[\]{}]|\\[[:punct:]])*)(\$?))", RE2::Latin1);
  if (std::string start, text, end; RE2::FullMatch(expression, only_text, &start, &text, &end)) {
    RE2::GlobalReplace(&text, R"(\\(.))", R"(\1)");
    literal_ = {text, !start.empty(), !end.empty()};
  }
}

bool Pattern::matches(std::string_view text) const {
  if (!literal_)
    return RE2::PartialMatch({text.data(), text.size()},
                             compiled_for_this_thread(expression_).for_text(text));
  const auto& [wanted, is_at_start, is_at_end] = *literal_;
  if (is_at_start) return is_at_end ? text == wanted : text.starts_with(wanted);
  return is_at_end ? text.ends_with(wanted) : text.find(wanted) != std::string_view::npos;
}

std::string_view Pattern::extract(std::string_view text) const {
  const RE2& expression = compiled_for_this_thread(expression_).for_text(text);
  re2::StringPiece groups[2];
  const int wanted = std::min(expression.NumberOfCapturingGroups(), 1);
  if (!expression.Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, groups, wanted + 1))
    return {};
  return {groups[wanted].data(), groups[wanted].size()};
}

bool same_name(std::string_view a, std::string_view b) {
  if (is_ascii(a) || is_ascii(b)) {
    return std::ranges::equal(a, b, [](uint8_t x, uint8_t y) { return std::tolower(x) == std::tolower(y); });
  }
  return a == b || Pattern(fmt::format("(?i)^{}$", RE2::QuoteMeta({a.data(), a.size()}))).matches(b);
}

}  // namespace bitsift
