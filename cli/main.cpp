#include <fcntl.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "cli/command_line.hpp"
#include "host/machine.hpp"

namespace bitsift::cli {
namespace {

constexpr int kFailure = 2;

void prepare_process() {
  restore_affinity();
  std::signal(SIGPIPE, SIG_DFL);  // a closed pipe ends the run quietly, whatever the parent chose
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size is an error with a message
  // Left to adapt, malloc would keep a freed decoder window in the arena of every thread.
  ::mallopt(M_MMAP_THRESHOLD, 128 << 10);
  ::setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);  // a hardware queue for each stream
  // A closed standard stream must stay unusable, not become the next file opened.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
  // Each worker has a few spill files.
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
}

}  // namespace
}  // namespace bitsift::cli

int main(int argc, char** argv) {
  using namespace bitsift::cli;
  Console console;
  try {
    prepare_process();
    if (const auto command = parse_command_line(all_commands(), argc, argv)) command->run(console);
    return 0;
  } catch (const std::bad_alloc&) {
    console.say("out of memory; give a smaller --memory");
  } catch (const std::exception& error) {
    console.say(error.what());
  }
  return kFailure;
}
