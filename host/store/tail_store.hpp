#pragma once

#include <mutex>
#include <vector>

#include "host/memory/pages.hpp"
#include "host/store/spill_area.hpp"
#include "kernels/hash.hpp"
#include "kernels/long_keys.hpp"

namespace bitsift {

// Keeps the tails of long keys: the first in memory, the rest in a temporary file.
class TailStore final : public Tails {
 public:
  TailStore(SpillArea& area, Hasher hasher, size_t memory_bytes);

  Tail keep(std::string_view bytes) override;
  void read(const Tail& tail, uint64_t from, std::span<char> into) const override;
  int compare(const Tail& a, const Tail& b) const override;

  // These two keep a tail that comes in pieces, from a store with the same hasher.
  Tail make_room(Tail foreign);
  void fill(const Tail& tail, uint64_t from, std::string_view piece);

 private:
  uint64_t allocate(uint64_t bytes);
  bool holds(const Tail& tail, std::string_view bytes) const;

  const Hasher hasher_;
  const Pages memory_;  // offsets past its size are in the file
  std::mutex mutex_;
  size_t memory_used_ = 0;
  SpillFile file_;
  std::vector<Tail> recent_;  // by hash, so that a frequent key is kept once
};

}  // namespace bitsift
