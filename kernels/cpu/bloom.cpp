#include "kernels/cpu/bloom.hpp"

#include <xxhash.h>

#include <algorithm>
#include <mutex>
#include <numeric>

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

// Calls `take(first_key, cells)` with the cells of one run of keys after another.
template <typename Take>
void list_cells(const BloomView filter, const uint64_t* hashes, size_t keys, Take take) {
  const unsigned probes = filter.shape().probes;
  const unsigned words = hash_words(filter.shape().layout);
  uint64_t cells[Bloom::kBatchKeys];
  for (size_t first = 0, key = 0; key < keys; first = key) {
    size_t count = 0;
    for (; key < keys && count + probes <= std::size(cells); ++key) {
      for (unsigned probe = 0; probe < probes; ++probe)
        cells[count++] = filter.cell_of(hashes + key * words, probe);
    }
    take(first, std::span<const uint64_t>(cells, count));
  }
}

template <typename Visit>
void for_each_cell(const BloomView filter, std::span<const uint64_t> cells, Visit visit) {
  for_each_prefetched(
      cells.size(), filter.shape().bytes() > cached_bytes,
      [&](size_t i) { return &filter.word_of(cells[i]); }, visit);
}

// Calls `visit(key, probe, cell)` in order.
template <typename Visit>
void for_each_cell_of_each_key(const BloomView filter, const uint64_t* hashes, size_t keys, Visit visit) {
  list_cells(filter, hashes, keys, [&](size_t key, std::span<const uint64_t> cells) {
    unsigned probe = 0;
    for_each_cell(filter, cells, [&](size_t i) {
      visit(key, probe, cells[i]);
      if (++probe < filter.shape().probes) return;
      probe = 0;
      ++key;
    });
  });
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
    for_each_cell(filter, {cells, keys}, [&](size_t i) {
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

void Bloom::add(const uint64_t* hashes, size_t keys) {
  const BloomView filter = filter_;
  if (filter.shape().is_bit_blocks()) {
    const auto cell_of = [blocks = filter.shape().blocks()](uint64_t hash) {
      return block_of(hash, blocks) * kBlockCells;
    };
    return locks_.write({hashes, keys}, cell_of,
                        [&](std::span<const uint64_t> some) { add_to_blocks(filter, some); });
  }
  list_cells(filter, hashes, keys, [&](size_t /*first_key*/, std::span<const uint64_t> cells) {
    locks_.write(cells, std::identity(), [&](std::span<const uint64_t> some) {
      for_each_cell(filter, some, [&](size_t i) { filter.mark(some[i]); });
    });
  });
}

void Bloom::probe(const uint64_t* hashes, size_t keys, bool* found) const {
  if (filter_.shape().is_bit_blocks()) return probe_blocks(filter_, {hashes, keys}, found);
  if (keys == 1) {
    *found = filter_.may_contain(hashes);
    return;
  }
  for (size_t first = 0; first < keys; first += kBatchKeys) {
    probe_in_rounds(filter_, hashes + first * hash_words(filter_.shape().layout),
                    std::min(kBatchKeys, keys - first), found + first);
  }
}

void Bloom::probe_and_add(const uint64_t* hashes, size_t keys, bool* found) {
  if (filter_.shape().is_bit_blocks()) return probe_and_add_to_blocks(filter_, {hashes, keys}, found);
  std::fill_n(found, keys, true);
  for_each_cell_of_each_key(filter_, hashes, keys,
                            [&, filter = filter_](size_t key, unsigned /*probe*/, uint64_t cell) {
                              found[key] &= filter.is_marked(cell);
                              filter.mark(cell);
                            });
}

void Bloom::clear() { std::memset(filter_.words(), 0, filter_.shape().bytes()); }

size_t Bloom::remove(const uint64_t* hashes, size_t keys) {
  const std::lock_guard all_regions(locks_);
  size_t absent = 0;
  bool is_there = false;
  for_each_cell_of_each_key(filter_, hashes, keys, [&](size_t key, unsigned probe, uint64_t cell) {
    if (probe == 0) {
      is_there = filter_.may_contain(hashes + key * hash_words(filter_.shape().layout));
      absent += !is_there;
    }
    if (is_there) filter_.count_down(cell);
  });
  return absent;
}

void Bloom::merge(uint64_t first, std::span<const uint64_t> words) {
  const std::lock_guard all_regions(locks_);
  const bool counting = filter_.shape().counting;
  uint64_t* const own = filter_.words() + first;
  std::transform(words.begin(), words.end(), own, own,
                 [&](uint64_t a, uint64_t b) { return counting ? merge_bloom_counters(a, b) : a | b; });
}

}  // namespace bitsift::cpu
