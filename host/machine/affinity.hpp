#pragma once

#include <sched.h>

#include <array>
#include <cstdint>

namespace bitsift {

// One cpu_set_t ends at 1,024 CPUs. This holds 32,768, four times what Linux can be built for.
using CpuMask = std::array<cpu_set_t, 32>;

// The CPUs that the calling thread may run on, and how many they are.
CpuMask allowed_cpus();
uint64_t count_allowed_cpus();

// Under OMP_PROC_BIND or OMP_PLACES, the OpenMP runtime pins the main thread to one place before main()
// starts, and every other library's threads would inherit that. This widens it to all of OpenMP's places.
// Call it first in main(), before CPUs are counted or threads started.
void restore_affinity();

}  // namespace bitsift
