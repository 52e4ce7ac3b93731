#include "pipelines/engine/ranking.hpp"

#include <algorithm>

namespace bitsift {
namespace {

constexpr size_t kRankBytes = sizeof(uint64_t) + sizeof(Lane);
static_assert(kRankBytes <= kMaxPrefixBytes);

using RankedSpace = std::array<char, kMaxRowKeyBytes + kPadding>;

std::string_view rank(const Rows& rows, size_t row, char* space) {
  store(space, __builtin_bswap64(~rows.payload_of(row)));
  store(space + sizeof(uint64_t), rows.lane);
  if (rows.lane != Lane::kBytes) {
    store(space + kRankBytes, __builtin_bswap64(rows.integers[row]));
    return {space, kRankBytes + sizeof(uint64_t)};
  }
  copy_padded(space + kRankBytes, rows.texts[row]);
  return {space, kRankBytes + rows.texts[row].size()};
}

uint64_t count_of(std::string_view ranked) { return ~__builtin_bswap64(load<uint64_t>(ranked.data())); }

Lane lane_of(std::string_view ranked) { return load<Lane>(ranked.data() + sizeof(uint64_t)); }

std::string_view padded(std::string_view ranked, RankedSpace& space) {
  std::fill_n(std::ranges::copy(ranked, space.data()).out, kPadding, 0);
  return {space.data(), ranked.size()};
}

}  // namespace

void unrank(const Rows& ranked, RowSink& sink) {
  for (const std::string_view row : std::span(ranked.texts, ranked.size)) {
    const std::string_view text = row.substr(kRankBytes);
    const uint64_t integer = __builtin_bswap64(load<uint64_t>(text.data()));
    sink.add({lane_of(row), 1, &integer, &text, nullptr, count_of(row)});
  }
}

Ranking::Heap::Heap(uint64_t k, std::span<char> memory)
    : arena(memory.data(), memory.size(), std::pmr::null_memory_resource()),
      pool({.max_blocks_per_chunk = 64, .largest_required_pool_block = kMaxRowKeyBytes + 1}, &arena),
      keys(&pool) {
  keys.reserve(k + 1);
}

Ranking::Ranking(uint64_t k, const Tails& tails, std::span<char> memory, RowSink& out)
    : k_(k), memory_(memory), tails_(tails), out_(out) {
  constexpr uint64_t kMostInHeap = 50'000;  // a larger one would leave the cache
  if (k <= std::min(kMostInHeap, memory.size() / 2 / sizeof(std::pmr::string))) heap_.emplace(k, memory);
}

void Ranking::add(const Rows& rows) {
  for (size_t row = 0; row < rows.size; ++row) {
    // Where most keys are seen once, nearly every row ties with the worst on its count, and ends here.
    const uint64_t start = rows.lane == Lane::kBytes ? sortable_word(rows.texts[row], 0) : rows.integers[row];
    const Standing standing{~rows.payload_of(row), rows.lane, start};
    if (standing > worst_) continue;

    if (heap_) {
      try {
        push(rank(rows, row, out_.room()));
        continue;
      } catch (const std::bad_alloc&) {
        give_up_heap();
      }
    }
    out_.add(rank(rows, row, out_.room()).size());
    if (!cutoff_) cutoff_.emplace(k_, memory_);
    worst_ = std::min(worst_, cutoff_->add(standing).value_or(worst_));
  }
}

void Ranking::push(std::string_view ranked) {
  auto& keys = heap_->keys;
  const auto better = [&](std::string_view a, std::string_view b) { return compare_keys(a, b, tails_) < 0; };
  if (keys.size() == k_ && better(keys.front(), ranked)) return;
  keys.emplace_back(ranked);
  std::ranges::push_heap(keys, better);
  if (keys.size() > k_) {
    std::ranges::pop_heap(keys, better);
    keys.pop_back();
  }
  if (keys.size() < k_) return;
  RankedSpace space;
  const std::string_view worst = padded(keys.front(), space);
  worst_ = {~count_of(worst), lane_of(worst), sortable_word(worst, kRankBytes)};
}

void Ranking::give_up_heap() {
  for (const std::pmr::string& kept : heap_->keys) out_.add(kept.copy(out_.room(), kept.size()));
  heap_.reset();
}

void Ranking::flush() {
  if (heap_) give_up_heap();
  out_.flush();
}

}  // namespace bitsift
