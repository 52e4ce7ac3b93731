#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "cli/command.hpp"
#include "cli/job_options.hpp"
#include "host/machine.hpp"
#include "host/output/escape.hpp"
#include "host/output/output_file.hpp"
#include "host/size.hpp"
#include "host/temp_file.hpp"
#include "kernels/cpu/instruction_set.hpp"
#include "kernels/self_check.hpp"
#include "pipelines/backends.hpp"

namespace bitsift::cli {
namespace {

struct TempDir {
  std::string path;
  uint64_t free_bytes = 0;
  bool in_memory = false;
  std::string problem;
};

enum class Verdict : uint8_t { kPassed, kFailed, kUnavailable };

struct BackendCheck {
  BackendChoice choice;
  const char* name;
  Verdict verdict = Verdict::kPassed;
  unsigned workers = 0;
  std::string problem;
};

struct Report {
  Limit threads;
  Limit memory;
  TempDir temp_dir;
  gpu::GpuList gpus;
  std::vector<BackendCheck> backends;
};

const char* name_of(Verdict verdict) {
  return verdict == Verdict::kPassed ? "passed" : verdict == Verdict::kFailed ? "failed" : "unavailable";
}

Limit memory_limit(const Resources& given) {
  if (given.memory) return {*given.memory, "--memory"};
  const Limit found = default_memory();
  return found.value < kMinMemory ? Limit{kMinMemory, "the least budget, above " + found.source} : found;
}

TempDir examine_temp_dir(const std::string& path) {
  TempDir dir{.path = path, .in_memory = is_in_memory(path)};
  try {
    create_temp_file(path);
    dir.free_bytes = std::filesystem::space(path).available;
  } catch (const std::runtime_error& error) {
    dir.problem = error.what();
  }
  return dir;
}

BackendCheck check_backend(BackendChoice choice, const char* name, const Resources& resources) {
  try {
    const auto backend = open_backend(choice, resources);
    const Backend::Traits traits = backend->traits();
    const Plan plan = make_plan(*resources.memory, std::min(*resources.threads, traits.most_workers),
                                {.chunk_bytes = traits.chunk_bytes, .other_bytes = traits.host_bytes});
    const auto problem = check_known_answers(*backend);
    return {choice, name, problem ? Verdict::kFailed : Verdict::kPassed, plan.workers, problem.value_or("")};
  } catch (const Error& refusal) {  // not in this build or on this machine, or too large for the budget
    return {choice, name, Verdict::kUnavailable, 0, refusal.what()};
  } catch (const std::runtime_error& device_fault) {
    return {choice, name, Verdict::kFailed, 0, device_fault.what()};
  }
}

Report examine(const Resources& given) {
  Report report{.threads = given.threads ? Limit{*given.threads, "--threads"} : default_threads(),
                .memory = memory_limit(given),
                .temp_dir = examine_temp_dir(given.temp_dir.value_or(default_temp_dir())),
                .gpus = list_gpus()};
  Resources resources = given;
  resources.threads = static_cast<unsigned>(report.threads.value);
  resources.memory = report.memory.value;
  report.backends = {check_backend(BackendChoice::kCpu, "cpu", resources),
                     check_backend(BackendChoice::kThrustOmp, "thrust-omp", resources),
                     check_backend(BackendChoice::kGpu, "gpu", resources)};
  return report;
}

std::string describe(const TempDir& dir) {
  if (!dir.problem.empty()) return "unusable: " + dir.problem;
  return fmt::format("{}, {} free, {}", dir.path, format_size(dir.free_bytes),
                     dir.in_memory ? "in memory, so spilling there takes RAM" : "not in memory");
}

std::string describe(const BackendCheck& check) {
  if (check.verdict != Verdict::kPassed) return fmt::format("{}: {}", name_of(check.verdict), check.problem);
  return fmt::format("passed its known-answer check; runs {} worker{}", check.workers,
                     check.workers == 1 ? "" : "s");
}

std::string as_text(const Report& report) {
  std::string text;
  const auto line = [&](std::string_view label, std::string_view value) {
    text += fmt::format("{:<20}{}\n", label, escape_for_terminal(value));
  };
  line("version", BITSIFT_VERSION);
  line("instruction set", cpu::instruction_set());
  line("threads", fmt::format("{} (from {})", report.threads.value, report.threads.source));
  line("memory budget", fmt::format("{} (from {})", format_size(report.memory.value), report.memory.source));
  line("temp dir", describe(report.temp_dir));
  for (size_t index = 0; const gpu::GpuInfo& gpu : report.gpus.gpus) {
    line(fmt::format("GPU {}", index++), fmt::format("{}, {}, compute capability {}.{}", gpu.name,
                                                     format_size(gpu.memory_bytes), gpu.major, gpu.minor));
  }
  if (!report.gpus.problem.empty()) line("GPU", "none usable: " + report.gpus.problem);
  for (const BackendCheck& check : report.backends) {
    line(fmt::format("backend {}", check.name), describe(check));
  }
  return text;
}

std::string string_or_null(std::string_view text) {
  return text.empty() ? "null" : fmt::format(R"("{}")", escape_for_json(text));
}

std::string as_json(const Report& report) {
  std::vector<std::string> gpus;
  gpus.reserve(report.gpus.gpus.size());
  for (const gpu::GpuInfo& gpu : report.gpus.gpus) {
    gpus.push_back(fmt::format(R"({{"name":"{}","memory":{},"compute_capability":"{}.{}"}})",
                               escape_for_json(gpu.name), gpu.memory_bytes, gpu.major, gpu.minor));
  }
  std::vector<std::string> backends;
  backends.reserve(report.backends.size());
  for (const BackendCheck& check : report.backends) {
    backends.push_back(fmt::format(R"({{"name":"{}","check":"{}","workers":{},"problem":{}}})", check.name,
                                   name_of(check.verdict), check.workers, string_or_null(check.problem)));
  }
  const TempDir& dir = report.temp_dir;
  return fmt::format(R"({{"version":"{}","instruction_set":"{}","threads":{},"threads_source":"{}",)"
                     R"("memory_budget":{},"memory_budget_source":"{}",)"
                     R"("temp_dir":{{"path":"{}","free":{},"in_memory":{},"problem":{}}},)"
                     R"("gpus":[{}],"gpu_problem":{},"backends":[{}]}})"
                     "\n",
                     BITSIFT_VERSION, cpu::instruction_set(), report.threads.value, report.threads.source,
                     report.memory.value, report.memory.source, escape_for_json(dir.path), dir.free_bytes,
                     dir.in_memory, string_or_null(dir.problem), fmt::join(gpus, ","),
                     string_or_null(report.gpus.problem), fmt::join(backends, ","));
}

void fail_if_unfit(const Report& report, const Resources& given) {
  const BackendChoice needed = given.backend == BackendChoice::kAuto ? BackendChoice::kCpu : given.backend;
  for (const BackendCheck& check : report.backends) {
    if (check.verdict == Verdict::kFailed) {
      fail("the {} backend failed its known-answer check ({}); do not use it here", check.name,
           check.problem);
    }
    if (check.verdict == Verdict::kUnavailable && check.choice == needed) fail("{}", check.problem);
  }
  if (given.temp_dir && !report.temp_dir.problem.empty()) fail("{}", report.temp_dir.problem);
}

class Doctor final : public Command {
 public:
  void define(Options& options) override {
    options.flag("--json", json_, "Print one JSON object");
    define_output(options, output_path_);
    define_resources(options, given_);
  }

  void run(Console& /*console*/) override {
    OutputFile out(output_path_);
    const Report report = examine(given_);
    out.write(json_ ? as_json(report) : as_text(report));
    out.commit();
    fail_if_unfit(report, given_);
  }

 private:
  Resources given_;
  std::string output_path_;
  bool json_ = false;
};

constexpr CommandInfo kDoctorCommand{"doctor", "This machine's limits and GPUs, and a check of each backend",
                                     "doctor --backend gpu", make_command<Doctor>};

}  // namespace

std::span<const CommandInfo> doctor_commands() { return {&kDoctorCommand, 1}; }

}  // namespace bitsift::cli
