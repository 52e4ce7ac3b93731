#include "pipelines/backends.hpp"

#include <algorithm>

#include "host/error.hpp"
#include "host/memory/plan.hpp"
#include "host/size.hpp"
#include "kernels/cpu/backend.hpp"
#include "kernels/gpu/backend.hpp"
#include "kernels/self_check.hpp"
#include "pipelines/cluster/cluster.hpp"

namespace bitsift {
namespace {

// What the NVIDIA driver and a context make resident in the process.
constexpr uint64_t kDriverBytes = 512 * kMiB;
constexpr uint64_t kLeastMemoryForAutoGpu = 2 * kDriverBytes;

std::unique_ptr<Backend> open_gpu(const Resources& resources) {
  const uint64_t memory = resources.memory_or_default();
  if (const uint64_t least = kDriverBytes + 2 * kMinMemory; memory < least && list_gpus().problem.empty()) {
    fail("the GPU's driver counts against --memory; give at least {}M", least / kMiB);
  }
  auto device = open_device(BackendChoice::kGpu, 0);
  const unsigned users = resources.cluster != nullptr ? resources.cluster->node_share().processes_on_gpu : 1;
  const uint64_t usable = device->free_bytes() / 10 * 9 / users;
  if (usable < gpu::kMinDeviceBytes) fail("the GPU has no free memory; free some, or use --backend cpu");
  const unsigned workers = resources.threads_or_default();
  // A worker has up to seven buffers of a chunk's size; all of them stay within half of the budget.
  const size_t chunk_bytes = std::clamp<size_t>((memory - kDriverBytes) / 16 / workers, 256 * kKiB, 8 * kMiB);
  return gpu::make_backend(std::move(device),
                           {.name = "gpu",
                            .device_bytes = std::min(usable, resources.gpu_memory.value_or(usable)),
                            .most_chunk_bytes = chunk_bytes,
                            .workers = workers,
                            .other_host_bytes = kDriverBytes});
}

// Its "device" memory is the process's own. Its threads are shared out so that, as on a GPU, several
// streams run at once and so do the threads of one kernel.
std::unique_ptr<Backend> open_thrust_omp(const Resources& resources) {
  const uint64_t device_bytes = resources.gpu_memory.value_or(resources.memory_or_default() / 8);
  const unsigned threads = resources.threads_or_default();
  const unsigned workers = std::clamp(threads / 2, std::min(threads, 2U), 4U);
  return gpu::make_backend(open_device(BackendChoice::kThrustOmp, threads / workers),
                           {.name = "thrust-omp",
                            .device_bytes = device_bytes,
                            .most_chunk_bytes = 256 * kKiB,
                            .workers = workers,
                            .other_host_bytes = device_bytes + threads * 64 * kKiB});
}

std::unique_ptr<Backend> open_checked_gpu(const Resources& resources) {
  auto backend = open_gpu(resources);
  if (const auto problem = check_known_answers(*backend)) {
    fail("the GPU failed its known-answer check ({}); use --backend cpu", *problem);
  }
  return backend;
}

}  // namespace

gpu::GpuList list_gpus() {
#ifdef BITSIFT_HAS_CUDA
  return gpu::list_cuda_gpus();
#else
  return {{}, "this build was made without CUDA"};
#endif
}

std::unique_ptr<gpu::Device> open_device(BackendChoice choice, [[maybe_unused]] unsigned omp_threads) {
  if (choice == BackendChoice::kThrustOmp) {
#ifdef BITSIFT_HAS_THRUST_OMP
    return gpu::open_omp_device(omp_threads);
#else
    fail("this build was made without Thrust; use --backend cpu");
#endif
  }
  const std::string problem = list_gpus().problem;
#ifdef BITSIFT_HAS_CUDA
  if (problem.empty()) return gpu::open_cuda_device();
#endif
  fail("no usable GPU: {}; use --backend cpu", problem);
}

std::unique_ptr<Backend> open_backend(BackendChoice choice, const Resources& resources) {
  if (resources.gpu_memory && *resources.gpu_memory < gpu::kMinDeviceBytes) {
    fail("give --gpu-memory of at least {}M", gpu::kMinDeviceBytes / kMiB);
  }
  if (choice == BackendChoice::kGpu) return open_gpu(resources);
  if (choice == BackendChoice::kThrustOmp) return open_thrust_omp(resources);
  return cpu::make_backend();
}

// The cores also feed the GPU, so it wins only where they parse much more slowly than they read, and are
// too few to outrun the link. The CPU's rates are measured on many keys; the GPU's are its design targets.
bool gpu_would_pay(const Job& job, uint64_t input_bytes, unsigned threads) {
  constexpr double kStartSeconds = 1;
  constexpr double kGpuBytesPerSecond = 25e9;
  constexpr double kFedBytesPerCoreSecond = 6e9;
  const KeySpec& key = job.inputs.front().key;
  if (!key.is_plain()) return false;  // the host parses these either way
  const double cpu_bytes_per_core_second = key.framing.binary != Binary::kNone ? 0.6e9
                                           : key.fields.empty()                ? 1.2e9
                                                                               : 4e9;

  const auto bytes = static_cast<double>(input_bytes);
  const double on_gpu =
      kStartSeconds + bytes / std::min(kGpuBytesPerSecond, threads * kFedBytesPerCoreSecond);
  return on_gpu < 0.9 * bytes / (threads * cpu_bytes_per_core_second);
}

ChosenBackend choose_backend(const Job& job, std::optional<uint64_t> input_bytes) {
  const Resources& resources = job.resources;
  if (resources.backend == BackendChoice::kGpu) return {open_checked_gpu(resources), "asked for"};
  if (resources.backend == BackendChoice::kCpu)
    return {cpu::make_backend(), "asked for, or the only one for this job"};
  if (resources.backend != BackendChoice::kAuto) {
    return {open_backend(resources.backend, resources), "asked for"};
  }

  if (!input_bytes) return {cpu::make_backend(), "a pipe is slower than the cores"};
  if (*input_bytes == 0 || !gpu_would_pay(job, *input_bytes, resources.threads_or_default())) {
    return {cpu::make_backend(), "a GPU would not repay its start-up"};
  }
  if (resources.memory_or_default() < kLeastMemoryForAutoGpu) {
    return {cpu::make_backend(), "the budget leaves no room for a GPU's driver"};
  }
  try {
    return {open_checked_gpu(resources), "the input is large enough to repay the GPU's start-up"};
  } catch (const std::runtime_error& error) {
    const std::string_view problem = error.what();
    return {cpu::make_backend(), std::string(problem.substr(0, problem.find("; ")))};
  }
}

}  // namespace bitsift
