#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>

namespace bitsift::cli {
namespace {

void add_option(CLI::App& command, const Option& option) {
  if (!option.is_operand() && option.value.empty()) {
    command.add_flag_callback(option.names, [&option] { option.take({}); }, option.help)->group(option.group);
    return;
  }
  const auto take_all = [&option](const CLI::results_t& words) {
    for (const std::string& word : words) option.take(word);
    return true;
  };
  CLI::Option* const added = command.add_option(option.names, take_all, option.help);
  added->type_name(option.value)->required(option.required)->envname(option.environment);
  if (!option.is_operand()) {
    added->group(option.group)->type_size(option.words)->trigger_on_parse(option.repeats);
  } else if (option.repeats) {
    added->expected(1, -1)->allow_extra_args();
  }
}

}  // namespace

std::unique_ptr<Command> parse_command_line(std::span<const CommandInfo> commands, int argc,
                                            const char* const* argv) {
  CLI::App app("Exact answers about the keys in files far larger than memory.", "bitsift");
  app.set_version_flag("--version", "bitsift " BITSIFT_VERSION);
  app.require_subcommand(1);
  app.footer("Run bitsift COMMAND --help for its options.");
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");

  std::unique_ptr<Command> command;
  Options options;
  CLI::App* parent = &app;
  std::string known;  // the leading words that name a family or a command, each followed by a space
  int next = 1;
  const auto next_word = [&] { return std::string_view(next < argc ? argv[next] : ""); };
  // Defining more than what the words lead to would slow every start.
  for (CLI::App* listed = nullptr; listed != parent && !command;) {
    listed = parent;
    const std::string family = known;
    const std::string_view wanted = next_word();
    for (const CommandInfo& info : commands) {
      if (!info.name.starts_with(family) || info.name.find(' ', family.size()) != std::string::npos) continue;
      const std::string name(info.name.substr(family.size()));
      CLI::App& added = *listed->add_subcommand(name, std::string(info.summary))->group("Commands");
      if (name != wanted) continue;
      added.footer(fmt::format("Example: bitsift {}", info.example));
      known += name + " ";
      ++next;
      parent = &added;
      if (info.make == nullptr) continue;
      command = info.make();
      command->define(options);
      for (const Option& option : options.all()) add_option(added, option);
    }
    if (!command) parent->require_subcommand(1);
  }
  if (!command && !next_word().starts_with('-')) {
    fail("{}; see bitsift {}--help",
         next_word().empty() ? "give a command" : fmt::format("'{}{}' is not a command", known, next_word()),
         known);
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request_for_text) {
    app.exit(request_for_text);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    if (command) fail("{}; see bitsift {}--help", error.what(), known);
  }
  if (!command) {
    fail("the command comes first, as in bitsift {}{} {}; see bitsift {}--help", known,
         known.empty() ? "top" : "COMMAND", next_word(), known);
  }
  return command;
}

}  // namespace bitsift::cli
