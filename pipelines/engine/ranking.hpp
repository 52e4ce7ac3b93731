#pragma once

#include <memory_resource>
#include <optional>
#include <string>
#include <vector>

#include "kernels/long_keys.hpp"
#include "kernels/rows.hpp"
#include "pipelines/engine/cutoff.hpp"
#include "pipelines/engine/text_batcher.hpp"

namespace bitsift {

// A ranked key is a text whose byte order is the order of `top`: the count inverted, the lane, then the
// key. So the winners are sorted like any other keys, however many they are.

// Turns ranked keys back into rows with counts.
void unrank(const Rows& ranked, RowSink& sink);

// Narrows the rows that one worker sees to those that may be among the `k` best, and gives them to `out`
// as ranked keys. A heap keeps exactly the best while it fits `memory`; a larger `k` gets a cutoff, which
// lets more through.
class Ranking final : public RowSink {
 public:
  Ranking(uint64_t k, const Tails& tails, std::span<char> memory, RowSink& out);

  // No row with a lower count can win.
  uint64_t least_count() const { return ~worst_.inverted_count; }
  void add(const Rows& rows) override;
  void flush();

 private:
  // Throws std::bad_alloc when it outgrows its memory.
  struct Heap {
    Heap(uint64_t k, std::span<char> memory);

    std::pmr::monotonic_buffer_resource arena;
    std::pmr::unsynchronized_pool_resource pool;
    std::pmr::vector<std::pmr::string> keys;  // the worst on top
  };

  void push(std::string_view ranked);
  void give_up_heap();

  const uint64_t k_;
  const std::span<char> memory_;
  const Tails& tails_;
  TextBatcher out_;
  // One of the two has the memory.
  std::optional<Heap> heap_;
  std::optional<Cutoff> cutoff_;
  Standing worst_;  // that can still win
};

}  // namespace bitsift
