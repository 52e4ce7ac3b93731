#include "cli/command_line.hpp"
#include "cli/process.hpp"

int main(int argc, char** argv) {
  using namespace bitsift::cli;
  Console console;
  try {
    prepare_process();
    if (const auto command = parse_command_line(all_commands(), argc, argv)) command->run(console);
    return 0;
  } catch (const std::exception& failure) {
    console.say(describe_failure(failure));
  }
  return kFailure;
}
