#include "cli/job_options.hpp"

#include <algorithm>

#include "datagen/quantity.hpp"
#include "host/input/files.hpp"
#include "host/memory/plan.hpp"
#include "host/output/output_file.hpp"
#include "host/size.hpp"
#include "pipelines/cluster/cluster.hpp"

namespace bitsift::cli {
namespace {

constexpr Choices<BackendChoice, 4> kBackends = {{{"auto", BackendChoice::kAuto},
                                                  {"cpu", BackendChoice::kCpu},
                                                  {"gpu", BackendChoice::kGpu},
                                                  {"thrust-omp", BackendChoice::kThrustOmp}}};

uint64_t parse_memory(const std::string& text) {
  const uint64_t bytes = parse_size(text);
  if (bytes < kMinMemory) fail("--memory '{}': give at least {}M", text, kMinMemory / kMiB);
  return bytes;
}

unsigned parse_threads(const std::string& text) {
  constexpr uint64_t kMostThreads = 1024;
  const uint64_t threads = datagen::parse_quantity("--threads", text);
  if (threads == 0) fail("--threads 0: give at least 1");
  return static_cast<unsigned>(std::min(threads, kMostThreads));
}

// Ends the progress line before the first of the answer, which may be going to the same terminal.
class AnswerSink final : public ByteSink {
 public:
  AnswerSink(OutputFile& file, Console& console, bool keeps_progress)
      : file_(file), console_(console), keeps_progress_(keeps_progress) {}

  void write(std::string_view bytes) override {
    if (!keeps_progress_) console_.stop_progress();
    file_.write(bytes);
  }

 private:
  OutputFile& file_;
  Console& console_;
  bool keeps_progress_;
};

}  // namespace

void define_limits(Options& options, Resources& resources) {
  options.group("Resources");
  options.value("-m,--memory", "SIZE",
                "Peak resident memory, such as 1G (default: 80% of what is free to use)",
                [&resources](auto& text) { resources.memory = parse_memory(text); });
  options.value("-j,--threads", "N", "The most threads (default: all that are free to use)",
                [&resources](auto& text) { resources.threads = parse_threads(text); });
}

void define_resources(Options& options, Resources& resources) {
  define_limits(options, resources);
  options.value("-T,--temp-dir", "DIR", "Where to spill (default: $TMPDIR, else /var/tmp)",
                [&resources](auto& text) { resources.temp_dir = text; });
  options.choice("--backend", resources.backend, kBackends, "Where to compute (default auto)").environment =
      "BITSIFT_BACKEND";
  options.value("--gpu-memory", "SIZE", "The most memory to use on the GPU (default: 90% of what is free)",
                [&resources](auto& text) { resources.gpu_memory = parse_size(text); });
}

Option& define_output(Options& options, std::string& path) {
  return options.value("-o,--output", "FILE", "Write to FILE, which appears whole or not at all",
                       [&path](auto& text) { path = text; });
}

void JobOptions::define_files(Options& options) {
  options.operands("FILE", paths, "Files or directories; none, or -, is standard input");
}

void JobOptions::define_sets(Options& options, std::string_view command) {
  set_command_ = command;
  options.operands("FILE", paths, "Two or more files or directories, each one set; - is standard input");
}

void JobOptions::define_records(Options& options) {
  options.group("The answer");
  keys_.define_groups(options);
  options.flag("--count", job.only_count, "Print only the number of rows");
  options.flag("--json", json, "Print JSON Lines");
  define_output(options, output_path);
}

void JobOptions::define_rows(Options& options) {
  define_records(options);
  options.flag("--unordered", job.unordered, "Give up key order, for speed");
}

void JobOptions::define_running(Options& options) {
  if (std::ranges::count(options.all(), "--json", &Option::names) == 0) {
    options.flag("--json", json, "Taken as by other commands; this one prints no rows");
  }
  define_resources(options, job.resources);
  options.flag("--stats", stats_, "Print figures on the run to standard error, as JSON");
  options.flag("--progress", plain_progress_, "Print progress lines even when not on a terminal");
}

void JobOptions::refuse_output_over(const std::string& saved) const {
  if (is_among(output_path, {saved})) fail("-o is for what is printed, which would replace {}", saved);
}

void JobOptions::run(Console& console, const std::function<Stats(const Job&, ByteSink&)>& answer) {
  if (!set_command_.empty() && paths.size() < 2) {
    fail("{} needs two or more inputs; - is standard input", set_command_);
  }
  job.inputs = keys_.inputs(std::move(paths), !set_command_.empty());
  const Cluster* const cluster = job.resources.cluster;
  if (cluster != nullptr && cluster->rank() != 0) {
    output_path = "/dev/null";
    stats_ = plain_progress_ = false;
  }
  OutputFile file(output_path);
  // A launcher gives its ranks a terminal, wherever their output ends up.
  const bool is_terminal = cluster == nullptr && file.is_terminal();
  job.format = {.style = json          ? Style::kJson
                         : is_terminal ? Style::kTerminal
                                       : Style::kPlain,
                .row_end = job.inputs.front().key.framing.line_end};
  job.notify = [&](const std::string& message) { console.say(message); };
  job.progress = &console.start_progress(plain_progress_);
  AnswerSink out(file, console, plain_progress_ || !output_path.empty());
  const Stats stats = answer(job, out);
  file.commit();
  console.stop_progress();
  if (stats_) console.print_stats(stats);
}

}  // namespace bitsift::cli
