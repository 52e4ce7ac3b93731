#include "pipelines/engine/group_ranking.hpp"

#include <algorithm>
#include <memory_resource>
#include <queue>
#include <unordered_map>

#include "kernels/groups.hpp"
#include "pipelines/engine/sorter.hpp"
#include "pipelines/engine/text_batcher.hpp"

namespace bitsift {
namespace {

// A ranked key has its inverted count between the group and the key, so its byte order is the answer's.
static_assert(sizeof(uint64_t) <= kMaxPrefixBytes);

// Returns its size.
size_t rank_in_group(std::string_view grouped, size_t group_size, uint64_t count, char* out) {
  copy_padded(out, grouped.substr(0, group_size));
  store(out + group_size, __builtin_bswap64(~count));
  copy_padded(out + group_size + sizeof count, grouped.substr(group_size));
  return grouped.size() + sizeof count;
}

// The best standings that one worker has seen in each group, for as many groups as stay in the cache.
class Bars {
 public:
  Bars(uint64_t k, std::span<char> memory)
      : k_(k),
        arena_(memory.data(), std::min(memory.size(), 2 * kMiB), std::pmr::null_memory_resource()),
        best_(&arena_) {}

  // Whether a key may be among the best of its group, as far as can be told.
  bool admits(std::string_view group, uint64_t count, std::string_view key) {
    const Standing standing{~count, sortable_word(key, 0)};
    try {
      auto found = best_.find(group);
      if (found == best_.end()) {
        if (is_full_) return true;
        auto* const name = static_cast<char*>(arena_.allocate(group.size(), 1));
        found = best_.try_emplace({name, group.copy(name, group.size())}).first;
      }
      std::pmr::vector<Standing>& heap = found->second;  // the worst on top
      if (heap.size() == k_) {
        if (standing >= heap.front()) return standing == heap.front();
        std::ranges::pop_heap(heap);
        heap.pop_back();
      }
      if (is_full_ && heap.size() == heap.capacity()) return true;
      heap.push_back(standing);
      std::ranges::push_heap(heap);
    } catch (const std::bad_alloc&) {
      is_full_ = true;
    }
    return true;
  }

 private:
  using Standing = std::pair<uint64_t, uint64_t>;  // the inverted count, and the start of the key

  const uint64_t k_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<std::string_view, std::pmr::vector<Standing>> best_;
  bool is_full_ = false;
};

void shortlist(Engine& engine, Totals& totals, uint64_t k, Sorter& sorter) {
  std::vector<std::optional<Bars>> all_bars(engine.plan().workers);
  const auto offer = [&](Worker& worker, Reduced& keys) {
    std::optional<Bars>& bars = all_bars[worker.index];
    if (!bars) bars.emplace(k, worker.output_memory.span());
    SinkOf to_sorter([&](const Rows& ranked) { sorter.add(worker, ranked); });
    TextBatcher batcher(to_sorter);
    SinkOf sift([&](const Rows& rows) {
      for (size_t row = 0; row < rows.size; ++row) {
        const std::string_view grouped = rows.texts[row];
        const std::string_view group = group_of(grouped);
        if (!bars->admits(group, rows.payload_of(row), grouped.substr(group.size()))) continue;
        batcher.add(rank_in_group(grouped, group.size(), rows.payload_of(row), batcher.room()));
      }
    });
    keys.drain({.with_payloads = true}, sift);
    batcher.flush();
  };
  totals.reduce_all(engine, [](Worker& /*worker*/) { return 0; }, offer);
}

}  // namespace

void print_top_of_groups(Engine& engine, Totals& totals, uint64_t k, ByteSink& out) {
  Sorter sorter(engine, Lane::kBytes, false);
  if (k > 0) shortlist(engine, totals, k, sorter);
  sorter.collect_on_first_rank();

  // A group may span ranges, so one worker takes them all.
  Worker& worker = engine.workers().front();
  RowWriter writer(engine.row_format(), true, engine.tails(), worker.output_memory.span(), out);
  std::string current;
  uint64_t printed = 0;
  SinkOf print([&](const Rows& rows) {
    std::array<char, kMaxRowKeyBytes + kPadding> space;
    for (const std::string_view ranked : std::span(rows.texts, rows.size)) {
      const std::string_view group = group_of(ranked);
      if (group != current) std::tie(current, printed) = std::pair(group, 0);
      if (printed++ >= k) continue;
      const uint64_t count = ~__builtin_bswap64(load<uint64_t>(ranked.data() + group.size()));
      char* const after_group = std::ranges::copy(group, space.data()).out;
      const std::string_view grouped(
          space.data(), std::ranges::copy(ranked.substr(group.size() + sizeof count), after_group).out);
      writer.add({.size = 1, .texts = &grouped, .payload = count});
    }
  });
  const size_t ranges = sorter.close();
  engine.enter(Stage::kSort, ranges);
  for (size_t range = 0; range < ranges; ++range, ++engine.progress().partitions_done)
    sorter.drain(worker, range, print);
  writer.flush();
}

}  // namespace bitsift
