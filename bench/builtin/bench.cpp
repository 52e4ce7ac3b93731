#include "bench/builtin/bench.hpp"

#include <exception>

#include "bench/builtin/setup.hpp"
#include "host/error.hpp"
#include "host/machine.hpp"
#include "host/memory/plan.hpp"
#include "host/size.hpp"
#include "host/temp_file.hpp"
#include "kernels/cpu/instruction_set.hpp"
#include "pipelines/backends.hpp"

namespace bitsift::bench {
namespace {

// Code, libraries and heap, with what the allocator keeps from earlier measurements.
constexpr uint64_t kProcessBytes = 24 * kMiB;
// A thread's stack and parser, and its least share of a table. Threads get an eighth of the budget at most.
constexpr uint64_t kThreadBytes = kMiB;
constexpr unsigned kMostWorkScale = 8;

// Null, with a note that says why, for a backend that is missing and was not asked for.
std::unique_ptr<Backend> open_if_present(const Contender& backend, BackendChoice asked, Report& report) {
  if (asked != BackendChoice::kAuto && asked != backend.choice) return nullptr;
  try {
    return open_backend(backend.choice, backend.resources);
  } catch (const std::runtime_error& error) {
    if (asked == backend.choice) throw;
    const std::string_view problem = error.what();
    report.notes.push_back(
        fmt::format("Not measured: {} ({}).", backend.name, problem.substr(0, problem.find("; "))));
    return nullptr;
  }
}

Setup set_up(const Resources& given, double scale, Report& report) {
  const BackendChoice asked = given.backend;
  const uint64_t memory = given.memory_or_default();
  Setup setup{
      .threads = std::min(given.threads_or_default(), static_cast<unsigned>(memory / 8 / kThreadBytes)),
      .temp_dir = given.temp_dir.value_or(default_temp_dir()),
      .room = given.gpu_memory.value_or(memory),
      .scale = scale};
  create_temp_file(setup.temp_dir);  // fails now, not after the kernels
  setup.work_scale = scale * std::clamp(setup.threads / 2, 1U, kMostWorkScale);
  Resources resources{memory, setup.threads, given.temp_dir, given.gpu_memory};
  report.machine = fmt::format("CPU: {}, threads {}, memory budget {}, scale {}.", cpu::instruction_set(),
                               setup.threads, format_size(memory), scale);

  const Contender gpu{"gpu", BackendChoice::kGpu, resources};
  const Stopwatch starting;
  const auto gpu_backend = open_if_present(gpu, asked, report);
  if (gpu_backend) {
    setup.driver_seconds = starting.seconds();
    const gpu::GpuInfo info = list_gpus().gpus.front();
    report.machine += fmt::format(" GPU: {}, {}; its driver starts in {}.", info.name,
                                  format_size(info.memory_bytes), format_seconds(setup.driver_seconds));
    setup.room = std::min(setup.room, open_device(gpu.choice, 0)->free_bytes() / 10 * 9);
    // The driver stays resident while the other backends run.
    resources.memory = std::max(kMinMemory, memory - std::min(memory, gpu_backend->traits().host_bytes));
  }
  setup.room = std::min(setup.room, *resources.memory - kProcessBytes -
                                        std::min(setup.threads * kThreadBytes, *resources.memory / 8));

  setup.backends.push_back({"cpu", BackendChoice::kCpu, resources});
  Contender omp{"thrust-omp", BackendChoice::kThrustOmp, resources};
  // Its device is the host, so a size meant for a GPU must not take the whole budget.
  if (resources.gpu_memory) omp.resources.gpu_memory = std::min(*resources.gpu_memory, *resources.memory / 8);
  if (open_if_present(omp, asked, report)) setup.backends.push_back(omp);
  if (gpu_backend) setup.backends.push_back(gpu);
  if (asked == BackendChoice::kAuto || gpu_backend) {
    setup.automatic = {"auto", BackendChoice::kAuto, resources};
  }
  return setup;
}

}  // namespace

uint64_t sum_over_threads(unsigned threads, const std::function<uint64_t(unsigned)>& body) {
  uint64_t sum = 0;
  std::exception_ptr failure;
#pragma omp parallel for schedule(static) num_threads(threads) reduction(+ : sum)
  for (unsigned thread = 0; thread < threads; ++thread) {
    try {
      sum += body(thread);
    } catch (...) {
#pragma omp critical(bitsift_bench_failure)
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
  return sum;
}

Report run(const Resources& resources, double scale,
           const std::function<void(const std::string&)>& announce) {
  Report report;
  const Setup setup = set_up(resources, scale, report);
  announce("timing the kernels and their ceilings");
  measure_kernels(setup, report);
  announce("timing hash set, byte array and bitset");
  measure_membership(setup, report);
  announce("timing whole jobs");
  measure_jobs(setup, report);
  if (setup.backends.size() > 1) report.notes.emplace_back("All backends gave the same answers.");
  return report;
}

}  // namespace bitsift::bench
