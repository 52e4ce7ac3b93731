#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstddef>

namespace bitsift::cpu {

// A structure larger than this, the size of L2, is cold.
inline const size_t cached_bytes = std::max(::sysconf(_SC_LEVEL2_CACHE_SIZE), 256L << 10);

// Calls `body(i)` for each index. If the memory is `cold`, `address(i)` is fetched well ahead. The fetches
// are paced by the work: a processor drops most of a burst, and a short lead does not cover the latency.
template <typename Address, typename Body>
[[gnu::always_inline]] inline void for_each_prefetched(size_t size, bool cold, Address address, Body body) {
  constexpr size_t kLead = 96;
  size_t i = 0;
  if (cold) {
    for (size_t ahead = 0; ahead < std::min(kLead, size); ++ahead) __builtin_prefetch(address(ahead), 1);
    for (; i + kLead < size; ++i) {
      __builtin_prefetch(address(i + kLead), 1);
      body(i);
    }
  }
#pragma GCC unroll 4
  for (; i < size; ++i) body(i);
}

}  // namespace bitsift::cpu
