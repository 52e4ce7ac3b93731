#include "host/machine.hpp"

#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>

#include "host/machine/cgroup.hpp"
#include "host/machine/settings.hpp"

namespace bitsift {
namespace {

constexpr uint64_t kKibibyte = 1024;
constexpr uint64_t kMebibyte = 1024 * kKibibyte;

std::string_view variable(const Machine& machine, const char* name) {
  const char* value = machine.environment(name);
  return value == nullptr ? "" : value;
}

void lower(Limit& limit, std::optional<uint64_t> value, const char* source) {
  if (value && *value < limit.value) limit = {*value, source};
}

std::optional<uint64_t> times(std::optional<uint64_t> amount, uint64_t factor) {
  uint64_t product = 0;
  if (!amount || __builtin_mul_overflow(*amount, factor, &product)) return {};
  return product;
}

// srun lists its tasks node by node: "2(x3),1" is 2, 2, 2, 1. A batch script has no such list and is alone
// on its node; the SLURM_TASKS_PER_NODE that it sees only says what it may start.
uint64_t slurm_tasks_on_node(const Machine& machine) {
  uint64_t node = parse_number(variable(machine, "SLURM_NODEID")).value_or(0);
  for (std::string_view list = variable(machine, "SLURM_STEP_TASKS_PER_NODE"); !list.empty();) {
    std::string_view entry = take_until(list, ',');
    const uint64_t tasks = parse_positive(take_until(entry, '(')).value_or(1);
    take_until(entry, 'x');
    const uint64_t nodes = parse_positive(take_until(entry, ')')).value_or(1);
    if (node < nodes) return tasks;
    node -= nodes;
  }
  return 1;
}

// Slurm counts in MiB, and 0 grants the whole node.
void lower_to_slurm_share(Limit& limit, const Machine& machine) {
  const auto number = [&](const char* name) { return parse_positive(variable(machine, name)); };
  const uint64_t tasks = std::max<uint64_t>(slurm_tasks_on_node(machine), machine.processes);
  if (const std::optional<uint64_t> per_node = times(number("SLURM_MEM_PER_NODE"), kMebibyte)) {
    lower(limit, *per_node / tasks, "SLURM_MEM_PER_NODE");
  }
  const uint64_t even_share = std::max<uint64_t>(1, number("SLURM_CPUS_ON_NODE").value_or(1) / tasks);
  const uint64_t cpus = number("SLURM_CPUS_PER_TASK").value_or(even_share);
  lower(limit, times(times(number("SLURM_MEM_PER_CPU"), kMebibyte), cpus), "SLURM_MEM_PER_CPU");
}

}  // namespace

std::optional<uint64_t> address_space_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return {};
  return limit.rlim_cur;
}

Limit default_memory(const Machine& machine) {
  const std::optional<uint64_t> available =
      times(read_labelled_number(machine.root + "/proc/meminfo", "MemAvailable:"), kKibibyte);
  Limit limit = available
                    ? Limit{*available, "available RAM"}
                    : Limit{static_cast<uint64_t>(::sysconf(_SC_PHYS_PAGES)) * ::getpagesize(), "total RAM"};
  lower(limit, cgroup_memory_bytes(machine.root), "cgroup limit");
  limit.value /= machine.processes;
  lower_to_slurm_share(limit, machine);
  limit.value -= limit.value / 5;
  // Stacks, libraries and allocator arenas take far more address space than memory.
  if (machine.address_space) lower(limit, *machine.address_space / 2, "ulimit -v");
  return limit;
}

Limit default_threads(const Machine& machine) {
  Limit limit{machine.allowed_cpus, "CPU affinity"};
  if (const std::optional<uint64_t> quota = cgroup_cpus(machine.root)) {
    lower(limit, std::max<uint64_t>(1, *quota / machine.processes), "cgroup quota");
  }
  lower(limit, parse_positive(variable(machine, "SLURM_CPUS_PER_TASK")), "SLURM_CPUS_PER_TASK");
  std::string_view per_nesting_level = variable(machine, "OMP_NUM_THREADS");
  lower(limit, parse_positive(take_until(per_nesting_level, ',')), "OMP_NUM_THREADS");
  return limit;
}

std::string default_temp_dir(const Machine& machine) {
  const std::string_view chosen = variable(machine, "TMPDIR");
  return std::string(chosen.empty() ? "/var/tmp" : chosen);
}

uint64_t peak_resident_bytes() {
  if (const auto peak = read_labelled_number("/proc/self/status", "VmHWM:")) return *peak * kKibibyte;
  // Second best, because it includes the peak of the program that forked this one.
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * kKibibyte;
}

bool is_in_memory(const std::string& directory) {
  struct statfs system{};
  if (::statfs(directory.c_str(), &system) != 0) return false;
  return system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC;
}

}  // namespace bitsift
