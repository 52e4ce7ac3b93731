#pragma once

// Options as plain data. The parser, the help, the manual page and the completions all derive from it.

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "cli/values.hpp"

namespace bitsift::cli {

struct Option {
  using Take = std::function<void(const std::string&)>;

  std::string names;  // "-k", "-o,--output", or "FILE" for an operand
  std::string value;  // "N", or the choices as "a|b"; empty for a flag
  std::string help;
  std::string group;
  Take take;  // called for each word given; for a flag, with an empty one

  bool required = false;
  bool repeats = false;  // such options are taken in the order of the command line
  int words = 1;         // that follow it each time
  std::string environment;

  bool is_operand() const { return !names.starts_with('-'); }
};

// The options of one command. What they write to must outlive the parsing.
class Options {
 public:
  static constexpr std::string_view kOwnGroup = "Options";

  const std::deque<Option>& all() const { return all_; }
  // The heading of the options that follow.
  void group(std::string heading) { group_ = std::move(heading); }

  Option& value(std::string names, std::string value, std::string help, Option::Take take);
  Option& flag(std::string names, bool& into, std::string help);
  Option& number(const std::string& names, uint64_t& into, std::string help);
  // A required word.
  Option& operand(std::string name, std::string& into, std::string help);
  // All the words that are left.
  Option& operands(std::string name, std::vector<std::string>& into, std::string help);

  template <typename Into, typename Value, size_t Size>
  Option& choice(const std::string& name, Into& into, const Choices<Value, Size>& choices, std::string help) {
    return value(name, cli::names(choices), std::move(help),
                 [name, &into, choices](const std::string& text) { into = choose(name, text, choices); });
  }

 private:
  std::deque<Option> all_;
  std::string group_{kOwnGroup};
};

}  // namespace bitsift::cli
