#include "cli/process.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "host/machine.hpp"

namespace bitsift::cli {

void prepare_process() {
  restore_affinity();
  std::signal(SIGPIPE, SIG_DFL);  // a closed pipe ends the run quietly, whatever the parent chose
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size is an error with a message
  // Left to adapt, malloc would keep a freed decoder window in the arena of every thread.
  ::mallopt(M_MMAP_THRESHOLD, 128 << 10);
  ::mallopt(M_TRIM_THRESHOLD, 512 << 10);            // or it would give back the buffers of every small file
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

std::string describe_failure(const std::exception& failure) {
  const bool is_memory = dynamic_cast<const std::bad_alloc*>(&failure) != nullptr;
  return is_memory ? "out of memory; give a smaller --memory" : failure.what();
}

}  // namespace bitsift::cli
