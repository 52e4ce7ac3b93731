#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "pipelines/jobs.hpp"

namespace bitsift::cli {

// All that goes to standard error: messages, figures, and progress while a job runs.
class Console {
 public:
  Console() = default;
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { stop_progress(); }

  void say(const std::string& message);
  void print_stats(const Stats& stats);

  // Progress starts after a second: as one changing line on a terminal, or as a line every few seconds if
  // `plain`. Returns what the job is to update.
  Progress& start_progress(bool plain);
  void stop_progress();

 private:
  void erase_progress();

  Progress progress_;
  std::mutex mutex_;
  std::condition_variable stopped_;
  bool is_stopping_ = false;
  bool progress_is_shown_ = false;
  std::thread meter_;
};

}  // namespace bitsift::cli
