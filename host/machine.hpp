#pragma once

#include <cstdint>
#include <cstdlib>
#include <functional>
#include <optional>
#include <string>

#include "host/machine/affinity.hpp"

namespace bitsift {

// `ulimit -v`, in bytes.
std::optional<uint64_t> address_space_limit();

// Where the defaults are read from: the real machine, unless a test substitutes parts.
struct Machine {
  // Put before /proc and /sys.
  std::string root;
  std::function<const char*(const char*)> environment = [](const char* name) { return std::getenv(name); };
  uint64_t allowed_cpus = count_allowed_cpus();
  std::optional<uint64_t> address_space = address_space_limit();
  // Of one job, which share the node's memory and the cgroup.
  unsigned processes = 1;
};

struct Limit {
  uint64_t value;
  // What set the value, such as "cgroup limit".
  std::string source;
};

// 80% of the least of available RAM, the cgroup limit and this process's share of the Slurm grant, and at
// most half of `ulimit -v`.
Limit default_memory(const Machine& machine = {});

// The least of the affinity, the cgroup quota, SLURM_CPUS_PER_TASK and OMP_NUM_THREADS.
Limit default_threads(const Machine& machine = {});

// $TMPDIR, else /var/tmp.
std::string default_temp_dir(const Machine& machine = {});

uint64_t peak_resident_bytes();

// Whether files there take RAM (tmpfs, ramfs).
bool is_in_memory(const std::string& directory);

}  // namespace bitsift
