#include "cli/options.hpp"

#include "datagen/quantity.hpp"

namespace bitsift::cli {

Option& Options::value(std::string names, std::string value, std::string help, Option::Take take) {
  return all_.emplace_back(
      Option{std::move(names), std::move(value), std::move(help), group_, std::move(take)});
}

Option& Options::flag(std::string names, bool& into, std::string help) {
  return value(std::move(names), "", std::move(help), [&into](const std::string& /*word*/) { into = true; });
}

Option& Options::number(const std::string& names, uint64_t& into, std::string help) {
  return value(names, "N", std::move(help),
               [names, &into](const std::string& text) { into = datagen::parse_quantity(names, text); });
}

Option& Options::operand(std::string name, std::string& into, std::string help) {
  Option& option = value(std::move(name), "", std::move(help), [&into](auto& word) { into = word; });
  option.required = true;
  return option;
}

Option& Options::operands(std::string name, std::vector<std::string>& into, std::string help) {
  Option& option = value(std::move(name), "", std::move(help), [&into](auto& word) { into.push_back(word); });
  option.repeats = true;
  return option;
}

}  // namespace bitsift::cli
