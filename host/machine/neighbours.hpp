#pragma once

// How the processes of one job, which a launcher such as mpirun or srun has started, share a node.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "host/machine.hpp"

namespace bitsift {

struct NodeShare {
  unsigned processes = 1;
  uint64_t cpus = count_allowed_cpus();  // this one's
  unsigned processes_on_gpu = 1;

  // For the defaults of this process.
  Machine machine() const { return {.allowed_cpus = cpus, .processes = processes}; }
};

// The CPUs that fall to process `own`, given the affinity of each. It has at least one.
uint64_t share_cpus(std::span<const CpuMask> masks, size_t own);

struct GpuShare {
  std::string visible_devices;  // for CUDA_VISIBLE_DEVICES; empty to leave that as it is
  unsigned processes = 1;       // that use the same GPU
};

// The processes take the node's GPUs in turn, unless Slurm has already given each its own.
GpuShare share_gpus(unsigned own, unsigned processes, const Machine& machine = {});

// Throws if a launcher started several tasks, and this one has not joined them. Each would otherwise answer
// the whole question by itself.
void check_launch(unsigned ranks, const Machine& machine = {});

}  // namespace bitsift
