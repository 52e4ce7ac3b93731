#pragma once

#include "cli/console.hpp"
#include "cli/key_options.hpp"

namespace bitsift::cli {

// -m and -j.
void define_limits(Options& options, Resources& resources);
// Those, and -T, --backend and --gpu-memory.
void define_resources(Options& options, Resources& resources);
Option& define_output(Options& options, std::string& path);

// What the commands that run a job have in common. Each defines the groups of options that it takes.
class JobOptions {
 public:
  void define_files(Options& options);
  // Two or more, each of which may have its own key.
  void define_sets(Options& options, std::string_view command);
  void define_keys(Options& options) { keys_.define(options, job); }
  void define_sum(Options& options) { keys_.define_sum(options); }
  // --by, --count, --json and -o.
  void define_records(Options& options);
  // Those, and --unordered.
  void define_rows(Options& options);
  // --stats, --progress and the resources.
  void define_running(Options& options);

  // Throws an Error if what is printed would replace this saved file.
  void refuse_output_over(const std::string& saved) const;

  // Completes the job and runs it, with its progress and messages on the console. What `answer` writes goes
  // to `output_path`, which appears only if it returns.
  void run(Console& console, const std::function<Stats(const Job&, ByteSink&)>& answer);

  Job job;
  std::vector<std::string> paths;
  std::string output_path;
  bool json = false;

 private:
  KeyOptions keys_;
  std::string set_command_;
  bool stats_ = false;
  bool plain_progress_ = false;
};

}  // namespace bitsift::cli
