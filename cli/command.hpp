#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "cli/console.hpp"
#include "cli/options.hpp"

namespace bitsift::cli {

class Command {
 public:
  virtual ~Command() = default;
  virtual void define(Options& options) = 0;
  // Makes it one rank of a job. Only the questions can be.
  virtual void join(Cluster& /*cluster*/) { fail("this command runs in one process only; use bitsift"); }
  // Throws an Error, before anything is written, if the options make no sense together.
  virtual void run(Console& console) = 0;
};

// A row of the table of commands. A family such as "bloom" is a row with no `make`, followed by rows named
// "bloom build" and so on.
struct CommandInfo {
  std::string_view name;
  std::string_view summary;
  std::string_view example;  // without "bitsift"
  std::unique_ptr<Command> (*make)() = nullptr;
};

template <typename Type, auto... kArguments>
std::unique_ptr<Command> make_command() {
  return std::make_unique<Type>(kArguments...);
}

// Each file of commands offers its rows.
std::span<const CommandInfo> question_commands();
std::span<const CommandInfo> record_commands();
std::span<const CommandInfo> bloom_commands();
std::span<const CommandInfo> sharding_commands();
std::span<const CommandInfo> bitmap_commands();
std::span<const CommandInfo> gen_commands();
std::span<const CommandInfo> bench_commands();
std::span<const CommandInfo> doctor_commands();
std::span<const CommandInfo> manual_commands();

inline std::vector<CommandInfo> all_commands() {
  std::vector<CommandInfo> all;
  for (const auto rows : {
           question_commands(),
           record_commands(),
           bloom_commands(),
           sharding_commands(),
           bitmap_commands(),
           gen_commands(),
           bench_commands(),
           doctor_commands(),
           manual_commands(),
       }) {
    all.insert(all.end(), rows.begin(), rows.end());
  }
  return all;
}

}  // namespace bitsift::cli
