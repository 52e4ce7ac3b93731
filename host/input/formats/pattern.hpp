#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace bitsift {

// A regular expression, as RE2 reads it. Text is UTF-8 where it is valid as that, and else bytes.
// Thread-safe.
class Pattern {
 public:
  // Throws an Error if it is not valid.
  explicit Pattern(const std::string& expression);

  bool matches(std::string_view text) const;
  // Its first group, or all that it matched if it has none. No data if it does not match.
  std::string_view extract(std::string_view text) const;

 private:
  const re2::RE2& for_text(std::string_view text) const;

  std::shared_ptr<const re2::RE2> for_utf8_;
  std::shared_ptr<const re2::RE2> for_bytes_;
};

}  // namespace bitsift
