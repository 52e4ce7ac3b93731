#include "host/machine/neighbours.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "host/error.hpp"
#include "host/machine/settings.hpp"

namespace bitsift {
namespace {

// Asking CUDA would start it, after which the choice could no longer be changed.
std::vector<std::string> visible_gpus(const Machine& machine) {
  std::vector<std::string> gpus;
  if (const char* chosen = machine.environment("CUDA_VISIBLE_DEVICES")) {
    for (std::string_view list = chosen; !list.empty();) gpus.emplace_back(take_until(list, ','));
    return gpus;
  }
  constexpr std::string_view kPrefix = "nvidia";
  std::error_code no_devices;
  for (const auto& device : std::filesystem::directory_iterator(machine.root + "/dev", no_devices)) {
    const std::string name = device.path().filename();
    if (name.starts_with(kPrefix) && parse_number(name.substr(kPrefix.size())) &&
        ::access(device.path().c_str(), R_OK | W_OK) == 0) {
      gpus.push_back(std::to_string(gpus.size()));
    }
  }
  return gpus;
}

}  // namespace

// Each CPU goes to the process with the fewest so far, among those that may run on it.
uint64_t share_cpus(std::span<const CpuMask> masks, size_t own) {
  std::vector<uint64_t> shares(masks.size());
  for (size_t cpu = 0; cpu < 8 * sizeof(CpuMask); ++cpu) {
    uint64_t* poorest = nullptr;
    for (size_t process = 0; process < masks.size(); ++process) {
      if (!CPU_ISSET_S(cpu, sizeof(CpuMask), masks[process].data())) continue;
      if (poorest == nullptr || shares[process] < *poorest) poorest = &shares[process];
    }
    if (poorest != nullptr) ++*poorest;
  }
  return std::max<uint64_t>(1, shares[own]);
}

GpuShare share_gpus(unsigned own, unsigned processes, const Machine& machine) {
  if (processes == 1 || machine.environment("SLURM_GPUS_PER_TASK") != nullptr) return {};
  const std::vector<std::string> gpus = visible_gpus(machine);
  if (gpus.empty()) return {};
  const size_t gpu = own % gpus.size();
  return {gpus[gpu], static_cast<unsigned>((processes - gpu + gpus.size() - 1) / gpus.size())};
}

void check_launch(unsigned ranks, const Machine& machine) {
  // The nearest launcher counts: under mpirun, Slurm's tasks are only mpirun's helpers.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* value = machine.environment(name);
    if (value == nullptr) continue;
    if (const uint64_t tasks = parse_number(value).value_or(1); ranks == 1 && tasks > 1) {
      fail(
          "{} tasks were started ({}), but they do not form one MPI job; use srun --mpi=pmix, or the mpirun "
          "of the MPI that bitsift-mpi was built with",
          tasks, name);
    }
    return;
  }
}

}  // namespace bitsift
