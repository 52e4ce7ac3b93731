#include "cli/process.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <system_error>
#include <thread>

#include "host/machine.hpp"
#include "host/output/interruption.hpp"

namespace bitsift::cli {
namespace {

// A handler may do next to nothing, so it wakes a thread. That one then ends the process by the same signal.
void tidy_up_on_signals() {
  static sem_t arrived;
  static std::atomic<int> number;
  ::sem_init(&arrived, 0, 0);
  try {
    std::thread([] {
      while (::sem_wait(&arrived) != 0) continue;
      const int first = number;
      remove_unfinished_output();
      std::signal(first, SIG_DFL);
      std::raise(first);
      ::_exit(128 + first);  // the first process of a container cannot signal itself
    }).detach();
  } catch (const std::system_error&) {
    return;  // a job will say that it cannot have threads
  }
  struct sigaction action{};
  action.sa_flags = SA_RESTART;
  action.sa_handler = [](int given) {
    number = given;
    ::sem_post(&arrived);
  };
  for (const int each : {SIGHUP, SIGINT, SIGTERM}) {
    struct sigaction old{};
    if (::sigaction(each, nullptr, &old) == 0 && old.sa_handler == SIG_DFL)
      ::sigaction(each, &action, nullptr);
  }
}

}  // namespace

void prepare_process() {
  restore_affinity();
  std::signal(SIGPIPE, SIG_DFL);  // a closed pipe ends the run quietly, whatever the parent chose
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size is an error with a message
  tidy_up_on_signals();
  // Left to adapt, malloc would keep a freed decoder window in the arena of every thread.
  ::mallopt(M_MMAP_THRESHOLD, 128 << 10);
  ::mallopt(M_TRIM_THRESHOLD, 512 << 10);            // or it would give back the buffers of every small file
  ::setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);  // a hardware queue for each stream
  // A closed standard stream must stay unusable, not become the next file opened.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
  // Each worker has a few spill files, and `bitmap op` has all its inputs open.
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
