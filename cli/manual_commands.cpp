// The manual page and the shells' completions, made from the table of commands.

#include <algorithm>

#include "cli/command.hpp"
#include "host/output/output_file.hpp"

namespace bitsift::cli {
namespace {

// Visits each command with its options, and each family with none.
void for_each_command(const std::function<void(const CommandInfo&, const std::deque<Option>&)>& visit) {
  for (const CommandInfo& info : all_commands()) {
    Options options;
    const std::unique_ptr<Command> command = info.make != nullptr ? info.make() : nullptr;
    if (command) command->define(options);
    visit(info, options.all());
  }
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = 0; (at = text.find(from)) != std::string_view::npos;
       text.remove_prefix(at + from.size())) {
    result.append(text.substr(0, at)).append(to);
  }
  return result.append(text);
}

// Empty if its value is not one of a few words.
std::string choices_of(const Option& option) {
  const bool has_choices = option.value.find('|') != std::string::npos;
  return has_choices ? replaced(option.value, "|", " ") : "";
}

std::string roff(std::string_view text) {
  return fmt::format("\\&{}", replaced(replaced(replaced(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq"));
}

std::string describe(const Option& option) {
  const std::string value = option.value.empty() ? "" : fmt::format(" \\fI{}\\fR", roff(option.value));
  return fmt::format(".TP\n\\fB{}\\fR{}\n{}\n", roff(replaced(option.names, ",", ", ")), value,
                     roff(option.help));
}

// An option that several commands share is described once, under its group's heading.
std::string manual_page() {
  std::string commands;
  std::vector<std::pair<std::string, std::string>> groups;
  for_each_command([&](const CommandInfo& info, const std::deque<Option>& options) {
    if (info.make == nullptr) return;
    std::string operands;
    std::string own;
    std::vector<std::string> shared;
    for (const Option& option : options) {
      if (option.is_operand()) operands += fmt::format(" {}{}", option.names, option.repeats ? "..." : "");
      if (option.is_operand() || option.group == Options::kOwnGroup) {
        own += describe(option);
        continue;
      }
      auto group = std::ranges::find(groups, option.group, &decltype(groups)::value_type::first);
      if (group == groups.end()) group = groups.insert(group, {option.group, ""});
      if (const std::string text = describe(option); group->second.find(text) == std::string::npos)
        group->second += text;
      shared.push_back(option.names.substr(0, option.names.find(',')));
    }
    commands += fmt::format(".SS {}\n{}.\n{}.PP\n", roff(fmt::format("bitsift {}{}", info.name, operands)),
                            roff(info.summary), own);
    if (!shared.empty())
      commands += fmt::format("Also: {}\n.PP\n", roff(fmt::to_string(fmt::join(shared, " "))));
    commands += fmt::format("Example: \\fBbitsift {}\\fR\n", roff(info.example));
  });
  std::string page = fmt::format(R"(.TH BITSIFT 1 "" "bitsift {}"
.ad l
.nh
.SH NAME
bitsift \- exact answers about the keys in files far larger than memory
.SH SYNOPSIS
.B bitsift
.I COMMAND
.RI [ OPTIONS ]
.RI [ FILE ...]
.SH COMMANDS
{}.SH SHARED OPTIONS
)",
                                 BITSIFT_VERSION, commands);
  for (const auto& [heading, options] : groups) page += fmt::format(".SS {}\n{}", roff(heading), options);
  return page +=
         ".SH EXIT STATUS\n0 on success, an empty answer included; 2 on any error.\n"
         ".SH SEE ALSO\nThe full manual, which is installed in share/doc/bitsift.\n";
}

// The last words of the commands of a family; of the empty one, all first words.
std::vector<std::pair<std::string_view, std::string_view>> members_of(std::string_view family) {
  const std::string start = family.empty() ? "" : fmt::format("{} ", family);
  std::vector<std::pair<std::string_view, std::string_view>> members;
  for (const CommandInfo& info : all_commands()) {
    if (!info.name.starts_with(start) || info.name.find(' ', start.size()) != std::string_view::npos)
      continue;
    members.emplace_back(info.name.substr(start.size()), info.summary);
  }
  return members;
}

std::string bash_completions() {
  const auto names_in = [](std::string_view family) {
    return fmt::to_string(fmt::join(std::views::keys(members_of(family)), " "));
  };
  std::string cases;
  std::string families;
  for_each_command([&](const CommandInfo& info, const std::deque<Option>& options) {
    if (info.make == nullptr) {
      families += fmt::format("    '{} ') words='{}' ;;\n", info.name, names_in(info.name));
      return;
    }
    std::string all;
    std::string values;
    for (const Option& option : options) {
      if (!option.is_operand()) all += replaced(option.names, ",", " ") + " ";
      if (choices_of(option).empty()) continue;
      const std::string after =
          option.is_operand() ? std::string(info.name.substr(info.name.rfind(' ') + 1)) : option.names;
      values += fmt::format("{}) words='{}' ;; ", replaced(after, ",", "|"), choices_of(option));
    }
    cases +=
        fmt::format("    '{} '*)\n      case $3 in {}esac\n      [[ $2 != -* ]] || words='{}--help' ;;\n",
                    info.name, values, all);
  });
  return fmt::format(R"(_bitsift() {{
  local words= before
  printf -v before '%s ' "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"
  case $before in
    ' ') words='{}' ;;
{}{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _bitsift bitsift bitsift-mpi
)",
                     names_in(""), families, cases);
}

std::string zsh_completions() {
  const auto quoted = [](std::string_view text) {
    return fmt::format("'{}'", replaced(text, "'", R"('\'')"));
  };
  const auto describe_members = [&](std::string_view family) {
    std::string members;
    for (const auto& [name, summary] : members_of(family))
      members += quoted(fmt::format("{}:{}", name, summary)) + " ";
    return fmt::format("commands=({}); _describe command commands", members);
  };
  std::string cases;
  for_each_command([&](const CommandInfo& info, const std::deque<Option>& options) {
    if (info.make == nullptr) {
      cases += fmt::format("  '{} ') {} ;;\n", info.name, describe_members(info.name));
      return;
    }
    cases += fmt::format("  '{0} '*) shift {1} words; ((CURRENT -= {1})); _arguments", info.name,
                         std::ranges::count(info.name, ' ') + 1);
    for (const Option& option : options) {
      const std::string action =
          choices_of(option).empty() ? "_files" : fmt::format("({})", choices_of(option));
      const std::string_view many = option.repeats ? "*" : "";
      if (option.is_operand())
        cases += fmt::format(" \\\n    {}", quoted(fmt::format("{}:{}:{}", many, option.names, action)));
      const std::string help = replaced(replaced(option.help, "[", "\\["), "]", "\\]");
      for (std::string_view names = option.is_operand() ? "" : std::string_view(option.names);
           !names.empty();) {
        const std::string_view name = names.substr(0, names.find(','));
        names.remove_prefix(std::min(name.size() + 1, names.size()));
        const std::string value = option.value.empty() ? "" : fmt::format(":{}:{}", option.value, action);
        cases += fmt::format(" \\\n    {}", quoted(fmt::format("{}{}[{}]{}", many, name, help, value)));
      }
    }
    cases += " ;;\n";
  });
  return fmt::format(
      "#compdef bitsift bitsift-mpi\nlocal -a commands\ncase \"${{words[2,CURRENT-1]}} \" in\n  ' ') {} "
      ";;\n{}esac\n",
      describe_members(""), cases);
}

class Completions final : public Command {
 public:
  void define(Options& options) override {
    static constexpr Choices<std::string (*)(), 2> kShells = {
        {{"bash", bash_completions}, {"zsh", zsh_completions}}};
    options
        .value("SHELL", names(kShells), "Whose",
               [this](auto& text) { make_ = choose("completions", text, kShells); })
        .required = true;
  }
  void run(Console& /*console*/) override { OutputFile("").write(make_()); }

 private:
  std::string (*make_)() = nullptr;
};

class Manual final : public Command {
 public:
  void define(Options& /*options*/) override {}
  void run(Console& /*console*/) override { OutputFile("").write(manual_page()); }
};

constexpr auto kManualCommands = std::to_array<CommandInfo>({
    {"completions", "A script with which a shell completes commands and options",
     "completions bash > ~/.bitsift.bash", make_command<Completions>},
    {"manual", "The manual page", "manual | man -l -", make_command<Manual>},
});

}  // namespace

std::span<const CommandInfo> manual_commands() { return kManualCommands; }

}  // namespace bitsift::cli
