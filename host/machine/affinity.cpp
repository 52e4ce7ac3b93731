#include "host/machine/affinity.hpp"

#include <omp.h>

#include <algorithm>
#include <thread>
#include <vector>

namespace bitsift {

CpuMask allowed_cpus() {
  CpuMask mask{};
  if (::sched_getaffinity(0, sizeof mask, mask.data()) != 0) {
    const unsigned cpus = std::max(1U, std::thread::hardware_concurrency());
    for (unsigned cpu = 0; cpu < cpus; ++cpu) CPU_SET_S(cpu, sizeof mask, mask.data());
  }
  return mask;
}

uint64_t count_allowed_cpus() { return CPU_COUNT_S(sizeof(CpuMask), allowed_cpus().data()); }

void restore_affinity() {
  const int places = omp_get_num_places();
  if (places == 0) return;
  CpuMask mask{};
  for (int place = 0; place < places; ++place) {
    std::vector<int> cpus(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, cpus.data());
    for (const int cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
  }
  // A refusal costs only speed.
  ::sched_setaffinity(0, sizeof mask, mask.data());
}

}  // namespace bitsift
