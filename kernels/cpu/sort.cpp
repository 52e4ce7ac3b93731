#include "kernels/cpu/sort.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>

#include "kernels/cpu/instruction_set.hpp"

namespace bitsift::cpu {
namespace {

const hwy::Sorter& vector_sorter() {
  thread_local const hwy::Sorter sorter;
  return sorter;
}

// Sorts texts as integers: the next few bytes of each key go into the bits above its id, the vector sort
// orders those, and each run that still ties goes round again.
class TextSorter {
 public:
  TextSorter(const TextArena& arena, const Tails& tails)
      : arena_(arena),
        tails_(tails),
        step_(std::min(7U, (64 - arena.id_bits) / 8)),
        id_mask_(~uint64_t{0} >> 8 * step_) {}

  // The keys agree in their first `depth` bytes, with zeros standing for bytes past the end.
  void sort(std::span<uint64_t> items, size_t depth) const {
    if (items.size() <= kFewItems) return sort_by_comparing(items);
    depth = skip_shared_bytes(items, depth);
    if (depth == kAllShared) return sort_by_comparing(items);

    for (uint64_t& item : items) item = (sortable_word(head(item), depth) & ~id_mask_) | (item & id_mask_);
    cpu::sort(items);
    for (size_t first = 0, last = 1; first < items.size(); first = last++) {
      while (last < items.size() && (items[first] ^ items[last]) <= id_mask_) ++last;
      if (last - first > 1) sort(items.subspan(first, last - first), depth + step_);
    }
  }

  uint64_t id(uint64_t item) const { return item & id_mask_; }

 private:
  static constexpr size_t kFewItems = 3;
  static constexpr size_t kAllShared = ~size_t{0};

  std::string_view head(uint64_t item) const { return head_of(arena_.key(id(item))); }

  size_t skip_shared_bytes(std::span<const uint64_t> items, size_t depth) const {
    for (;; depth += 8) {
      const uint64_t first = sortable_word(head(items.front()), depth);
      uint64_t differences = 0;
      size_t longest = 0;
      for (const uint64_t item : items) {
        differences |= first ^ sortable_word(head(item), depth);
        if (differences >> 56 != 0) return depth;
        longest = std::max(longest, head(item).size());
      }
      if (differences != 0) return depth + std::countl_zero(differences) / 8;
      if (longest <= depth + 8) return kAllShared;
    }
  }

  void sort_by_comparing(std::span<uint64_t> items) const {
    std::ranges::sort(items, [&](uint64_t a, uint64_t b) {
      return compare_keys(arena_.key(id(a)), arena_.key(id(b)), tails_) < 0;
    });
  }

  TextArena arena_;
  const Tails& tails_;
  unsigned step_;
  uint64_t id_mask_;
};

}  // namespace

void sort(std::span<uint64_t> keys) { vector_sorter()(keys.data(), keys.size(), hwy::SortAscending()); }

void sort(std::span<KeyedPayload> rows) {
  // With no vector unit, Highway 1.0 aborts on 128-bit keys.
  if (!has_vector_unit()) {
    std::ranges::sort(rows, {}, [](const KeyedPayload& row) { return std::pair(row.key, row.payload); });
    return;
  }
  vector_sorter()(reinterpret_cast<hwy::uint128_t*>(rows.data()), rows.size(), hwy::SortAscending());
}

void sort(std::span<uint64_t> ids, const TextArena& arena, const Tails& tails) {
  const TextSorter sorter(arena, tails);
  sorter.sort(ids, 0);
  for (uint64_t& item : ids) item = sorter.id(item);
}

}  // namespace bitsift::cpu
