#include "host/input/formats/pattern.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "host/error.hpp"
#include "host/input/formats/format.hpp"
#include "host/output/escape.hpp"

namespace bitsift {
namespace {

std::shared_ptr<const RE2> compile(const std::string& expression, RE2::Options::Encoding encoding) {
  RE2::Options options;
  options.set_log_errors(false);
  options.set_encoding(encoding);
  options.set_max_mem(int64_t{2} << 20);
  return std::make_shared<RE2>(expression, options);
}

bool is_ascii(std::string_view text) {
  uint8_t all = 0;
  for (const char c : text) all |= c;
  return all < 0x80;
}

}  // namespace

Pattern::Pattern(const std::string& expression)
    : for_utf8_(compile(expression, RE2::Options::EncodingUTF8)),
      for_bytes_(compile(expression, RE2::Options::EncodingLatin1)) {
  if (!for_utf8_->ok() && !for_bytes_->ok()) {
    fail("'{}' is not a pattern that RE2 can read: {}", expression, for_utf8_->error());
  }
  if (!for_utf8_->ok()) for_utf8_ = for_bytes_;
  if (!for_bytes_->ok()) for_bytes_ = for_utf8_;
}

const RE2& Pattern::for_text(std::string_view text) const {
  return is_ascii(text) || is_utf8(text) ? *for_utf8_ : *for_bytes_;
}

bool Pattern::matches(std::string_view text) const {
  return RE2::PartialMatch({text.data(), text.size()}, for_text(text));
}

std::string_view Pattern::extract(std::string_view text) const {
  const RE2& expression = for_text(text);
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
