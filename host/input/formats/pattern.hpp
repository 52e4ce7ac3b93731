#pragma once

#include <optional>
#include <string>
#include <string_view>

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
  // An expression that is only text, which is several times as fast to look for.
  struct Literal {
    std::string text;
    bool is_at_start = false;
    bool is_at_end = false;
  };

  std::optional<Literal> literal_;
  std::string expression_;
};

}  // namespace bitsift
