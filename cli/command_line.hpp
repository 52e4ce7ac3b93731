#pragma once

#include "cli/command.hpp"

namespace bitsift::cli {

// The command, with its options taken. Throws an Error for a bad command line. Null if it only asked for
// help or the version, which is then printed.
std::unique_ptr<Command> parse_command_line(std::span<const CommandInfo> commands, int argc,
                                            const char* const* argv);

}  // namespace bitsift::cli
