#include "kernels/cpu/bloom.hpp"

#include <xxhash.h>

#include <algorithm>
#include <numeric>
#include <thread>

#include "kernels/bloom/hashes.hpp"
#include "kernels/bytes.hpp"
#include "kernels/cpu/bloom_vectors.hpp"
#include "kernels/cpu/prefetch.hpp"

namespace bitsift::cpu {
namespace {

template <typename WordAt>
void hash_scattered(BloomLayout layout, size_t size, WordAt word_at, uint64_t* hash) {
  layout == BloomLayout::kClassic ? murmur3(size, word_at, hash) : textbook_hashes(size, word_at, hash);
}

bool is_cold(const BloomView& filter) { return filter.shape().bytes() > kCachedBytes; }

// Calls `visit(key, cell)` for each cell of each key, in order.
template <typename Visit>
void for_each_cell(const BloomView filter, const uint64_t* hashes, size_t keys, Visit visit) {
  constexpr size_t kCellsAtOnce = 2048;
  const unsigned probes = filter.shape().probes;
  const unsigned words = hash_words(filter.shape().layout);
  uint64_t cells[kCellsAtOnce];
  size_t owners[kCellsAtOnce];
  for (size_t key = 0; key < keys;) {
    size_t count = 0;
    for (; key < keys && count + probes <= kCellsAtOnce; ++key) {
      for (unsigned probe = 0; probe < probes; ++probe, ++count) {
        cells[count] = filter.cell_of(hashes + key * words, probe);
        owners[count] = key;
      }
    }
    for_each_prefetched(
        count, is_cold(filter), [&](size_t i) { return &filter.word_of(cells[i]); },
        [&](size_t i) { visit(owners[i], cells[i]); });
  }
}

// In rounds, each of which drops about half of the absent keys, with no branch for the processor to guess.
void probe_in_rounds(const BloomView filter, const uint64_t* hashes, size_t keys, bool* found) {
  uint32_t left[Bloom::kBatchKeys];
  uint64_t cells[Bloom::kBatchKeys];
  const unsigned words = hash_words(filter.shape().layout);
  std::iota(left, left + keys, 0);
  std::fill_n(found, keys, false);
  for (unsigned probe = 0; probe < filter.shape().probes && keys > 0; ++probe) {
    for (size_t i = 0; i < keys; ++i) cells[i] = filter.cell_of(hashes + left[i] * words, probe);
    size_t kept = 0;
    for_each_prefetched(
        keys, is_cold(filter), [&](size_t i) { return &filter.word_of(cells[i]); },
        [&](size_t i) {
          left[kept] = left[i];
          kept += filter.is_marked(cells[i]);
        });
    keys = kept;
  }
  for (size_t i = 0; i < keys; ++i) found[left[i]] = true;
}

}  // namespace

void hash_for_bloom(BloomLayout layout, std::span<const uint64_t> keys, unsigned bytes, uint64_t* hashes) {
  if (layout == BloomLayout::kBlock) return xxh64_integers(keys, bytes, hashes);
  for (const uint64_t key : keys) {
    const uint64_t value = bytes == 8 ? key : key & 0xFFFFFFFF;
    hash_scattered(layout, bytes, [&](size_t at) { return at < 8 ? value >> 8 * at : 0; }, hashes);
    hashes += hash_words(layout);
  }
}

void hash_for_bloom(BloomLayout layout, std::span<const std::string_view> keys, bool padded,
                    uint64_t* hashes) {
  if (layout == BloomLayout::kBlock && padded) return xxh64_padded_texts(keys, hashes);
  for (const std::string_view key : keys) {
    const auto word_at = [&](size_t at) {
      const size_t left = std::min<size_t>(key.size() - std::min(at, key.size()), 8);
      if (padded || left == 8)
        return load<uint64_t>(key.data() + at) & ~(~uint64_t{0} << 4 * left << 4 * left);
      uint64_t word = 0;
      if (left > 0) std::memcpy(&word, key.data() + at, left);
      return word;
    };
    if (layout == BloomLayout::kBlock) {
      *hashes = XXH64(key.data(), key.size(), 0);
    } else {
      hash_scattered(layout, key.size(), word_at, hashes);
    }
    hashes += hash_words(layout);
  }
}

// A writer's part in one batch. Plain stores are several times faster than atomic ones, so a writer that
// finds no other takes the filter for itself. One that does waits for that batch to end, and then all share
// the filter until they have left. Readers never wait: whatever a writer stores keeps every bit that was
// there.
class Bloom::Turn {
 public:
  explicit Turn(std::atomic<uint32_t>& writers) : writers_(writers) {
    uint32_t nobody = 0;
    if (writers_.compare_exchange_strong(nobody, kAlone, std::memory_order_acquire)) return;
    writers_.fetch_add(share_ = 1, std::memory_order_acquire);
    while (writers_.load(std::memory_order_acquire) >= kAlone) std::this_thread::yield();
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { writers_.fetch_sub(share_, std::memory_order_release); }

  bool is_alone() const { return share_ == kAlone; }

 private:
  static constexpr uint32_t kAlone = uint32_t{1} << 31;

  std::atomic<uint32_t>& writers_;
  uint32_t share_ = kAlone;
};

void Bloom::add(const uint64_t* hashes, size_t keys) {
  const BloomView filter = filter_;
  const Turn turn(writers_);
  if (filter.shape().is_bit_blocks()) {
    if (turn.is_alone()) return add_to_blocks(filter, {hashes, keys});
    for_each_prefetched(
        keys, is_cold(filter), [&](size_t i) { return filter.block(hashes[i]); },
        [&](size_t i) {
          for (unsigned word = 0; word < 4; ++word) filter.mark_block_word(hashes[i], word);
        });
  } else if (turn.is_alone() && !filter.shape().counting) {
    for_each_cell(filter, hashes, keys, [&](size_t, uint64_t cell) { BitsetView{filter.words()}.set(cell); });
  } else {
    for_each_cell(filter, hashes, keys, [&](size_t, uint64_t cell) { filter.mark(cell); });
  }
}

void Bloom::probe(const uint64_t* hashes, size_t keys, bool* found) const {
  if (filter_.shape().is_bit_blocks()) return probe_blocks(filter_, {hashes, keys}, found);
  for (size_t first = 0; first < keys; first += kBatchKeys) {
    probe_in_rounds(filter_, hashes + first * hash_words(filter_.shape().layout),
                    std::min(kBatchKeys, keys - first), found + first);
  }
}

void Bloom::probe_and_add(const uint64_t* hashes, size_t keys, bool* found) {
  if (filter_.shape().is_bit_blocks()) return probe_and_add_to_blocks(filter_, {hashes, keys}, found);
  std::fill_n(found, keys, true);
  for_each_cell(filter_, hashes, keys, [&, filter = filter_](size_t key, uint64_t cell) {
    found[key] &= filter.is_marked(cell);
    filter.shape().counting ? filter.mark(cell) : BitsetView{filter.words()}.set(cell);
  });
}

void Bloom::clear() { std::memset(filter_.words(), 0, filter_.shape().bytes()); }

size_t Bloom::remove(const uint64_t* hashes, size_t keys) {
  const std::lock_guard lock(removing_);
  const Turn turn(writers_);
  size_t absent = 0;
  size_t current = keys;
  bool is_there = false;
  for_each_cell(filter_, hashes, keys, [&](size_t key, uint64_t cell) {
    if (key != current) {
      current = key;
      is_there = filter_.may_contain(hashes + key * hash_words(filter_.shape().layout));
      absent += !is_there;
    }
    if (is_there) filter_.count_down(cell);
  });
  return absent;
}

void Bloom::merge(uint64_t first, std::span<const uint64_t> words) {
  const Turn turn(writers_);
  const bool counting = filter_.shape().counting;
  const auto merged = [&](uint64_t a, uint64_t b) { return counting ? merge_bloom_counters(a, b) : a | b; };
  uint64_t* const own = filter_.words() + first;
  if (turn.is_alone()) {
    std::transform(words.begin(), words.end(), own, own, merged);
    return;
  }
  for (size_t i = 0; i < words.size(); ++i) {
    const std::atomic_ref word(own[i]);
    for (uint64_t seen = word.load(kRelaxed);
         !word.compare_exchange_weak(seen, merged(seen, words[i]), kRelaxed);) {
    }
  }
}

}  // namespace bitsift::cpu
