#pragma once

// What a key does to a Bloom filter, for the host and the device. A filter is an array of cells, each a bit
// or a four-bit counter, and a layout is a rule that takes the hash of a key to some of them.

#include "kernels/bloom/kinds.hpp"
#include "kernels/cells.hpp"

namespace bitsift {

inline constexpr uint64_t kBlockCells = 256;
inline constexpr unsigned kBlockProbes = 8;  // one in each 32 cells
inline constexpr uint64_t kMostBlocks = uint64_t{1} << 32;
inline constexpr unsigned kMostHashWords = 3;

// The words in the hash of one key. In an array of hashes, those of a key lie together.
BITSIFT_HOST_DEVICE constexpr unsigned hash_words(BloomLayout layout) {
  return layout == BloomLayout::kBlock ? 1 : layout == BloomLayout::kClassic ? 2 : 3;
}

struct BloomShape {
  BloomLayout layout = BloomLayout::kBlock;
  bool counting = false;
  uint32_t probes = kBlockProbes;  // the cells of a key
  uint64_t cells = kBlockCells;    // a multiple of 64, and for blocks of kBlockCells

  BITSIFT_HOST_DEVICE uint64_t bytes() const { return cells / (counting ? 2 : 8); }
  BITSIFT_HOST_DEVICE uint64_t blocks() const { return cells / kBlockCells; }
  // The shape that has kernels of its own.
  BITSIFT_HOST_DEVICE bool is_bit_blocks() const { return layout == BloomLayout::kBlock && !counting; }
  bool operator==(const BloomShape&) const = default;
};

// No table, because a device would keep it in slow memory.
BITSIFT_HOST_DEVICE constexpr uint32_t block_salt(unsigned probe) {
  const uint64_t pair = probe < 4 ? (probe < 2 ? 0x44974D91'47B6137B : 0xA2B7289D'8824AD5B)
                                  : (probe < 6 ? 0x2DF1424B'705495C7 : 0x5C6BFB31'9EFC4947);
  return static_cast<uint32_t>(pair >> probe % 2 * 32);
}

BITSIFT_HOST_DEVICE constexpr uint64_t block_of(uint64_t hash, uint64_t blocks) {
  return (hash >> 32) * blocks >> 32;
}

BITSIFT_HOST_DEVICE constexpr unsigned cell_in_block(uint64_t hash, unsigned probe) {
  return 32 * probe + (static_cast<uint32_t>(hash) * block_salt(probe) >> 27);
}

// The bits of a key in one of the four 64-bit words of its block.
BITSIFT_HOST_DEVICE constexpr uint64_t block_mask(uint64_t hash, unsigned word) {
  return uint64_t{1} << cell_in_block(hash, 2 * word) % 64 | uint64_t{1}
                                                                 << cell_in_block(hash, 2 * word + 1) % 64;
}

// A filter that someone else owns. Bit i is bit i & 63 of word i >> 6, and counter i is bits 4i to 4i + 3.
class BloomView {
 public:
  static constexpr uint64_t kStuck = 15;  // a counter that reaches this never moves again

  BloomView() = default;
  // The words are aligned to 32 bytes.
  BloomView(const BloomShape& shape, void* words)
      : shape_(shape), words_(static_cast<uint64_t*>(words)), reciprocal_(~uint64_t{0} / shape.cells) {}

  BITSIFT_HOST_DEVICE const BloomShape& shape() const { return shape_; }
  BITSIFT_HOST_DEVICE uint64_t* words() const { return words_; }

  BITSIFT_HOST_DEVICE uint64_t cell_of(const uint64_t* hash, unsigned probe) const {
    if (shape_.layout == BloomLayout::kBlock) {
      return block_of(*hash, shape_.blocks()) * kBlockCells + cell_in_block(*hash, probe);
    }
    return modulo_cells(shape_.layout == BloomLayout::kClassic ? (hash[0] + probe * hash[1]) << 1 >> 1
                                                               : hash[probe]);
  }

  BITSIFT_HOST_DEVICE uint64_t& word_of(uint64_t cell) const {
    return words_[cell >> (shape_.counting ? 4 : 6)];
  }

  BITSIFT_HOST_DEVICE bool is_marked(uint64_t cell) const {
    const uint64_t word = AtomicRef<uint64_t>(word_of(cell)).load(kRelaxed);
    return (shape_.counting ? counter(word, cell) : word >> cell % 64 & 1) != 0;
  }

  // These two are for the only writer of the cell's word.
  BITSIFT_HOST_DEVICE void mark(uint64_t cell) const {
    const AtomicRef<uint64_t> word(word_of(cell));
    word.store(marked(word.load(kRelaxed), cell), kRelaxed);
  }
  BITSIFT_HOST_DEVICE void count_down(uint64_t cell) const {
    const AtomicRef<uint64_t> word(word_of(cell));
    const uint64_t seen = word.load(kRelaxed);
    if (counter(seen, cell) % kStuck != 0) word.store(seen - (uint64_t{1} << cell % 16 * 4), kRelaxed);
  }

  // These two are for any number of writers.
  BITSIFT_HOST_DEVICE void atomic_mark(uint64_t cell) const {
    const AtomicRef<uint64_t> word(word_of(cell));
    if (!shape_.counting) return static_cast<void>(word.fetch_or(marked(0, cell), kRelaxed));
    for (uint64_t seen = word.load(kRelaxed); counter(seen, cell) != kStuck;) {
      if (word.compare_exchange_weak(seen, marked(seen, cell), kRelaxed)) return;
    }
  }
  // For bit blocks: a quarter of the adding of a key.
  BITSIFT_HOST_DEVICE void atomic_mark_block_word(uint64_t hash, unsigned word) const {
    AtomicRef<uint64_t>(block(hash)[word]).fetch_or(block_mask(hash, word), kRelaxed);
  }

  BITSIFT_HOST_DEVICE uint64_t* block(uint64_t hash) const {
    return words_ + 4 * block_of(hash, shape_.blocks());
  }

  BITSIFT_HOST_DEVICE bool may_contain(const uint64_t* hash) const {
    for (unsigned probe = 0; probe < shape_.probes; ++probe) {
      if (!is_marked(cell_of(hash, probe))) return false;
    }
    return true;
  }

 private:
  BITSIFT_HOST_DEVICE static uint64_t counter(uint64_t word, uint64_t cell) {
    return word >> cell % 16 * 4 & 15;
  }

  BITSIFT_HOST_DEVICE uint64_t marked(uint64_t word, uint64_t cell) const {
    if (!shape_.counting) return word | uint64_t{1} << cell % 64;
    return word + (uint64_t{counter(word, cell) != kStuck} << cell % 16 * 4);
  }

  // The reciprocal gives a quotient that is at most one too small.
  BITSIFT_HOST_DEVICE uint64_t modulo_cells(uint64_t value) const {
#ifdef __CUDA_ARCH__
    const uint64_t quotient = __umul64hi(value, reciprocal_);
#else
    const auto quotient = static_cast<uint64_t>(__uint128_t{value} * reciprocal_ >> 64);
#endif
    const uint64_t rest = value - quotient * shape_.cells;
    return rest < shape_.cells ? rest : rest - shape_.cells;
  }

  BloomShape shape_;
  uint64_t* words_ = nullptr;
  uint64_t reciprocal_ = 0;
};

// The sums of 16 pairs of counters, stuck at 15.
BITSIFT_HOST_DEVICE constexpr uint64_t merge_bloom_counters(uint64_t a, uint64_t b) {
  constexpr uint64_t kHigh = 0x8888'8888'8888'8888;
  const uint64_t low_sums = (a & ~kHigh) + (b & ~kHigh);
  const uint64_t overflows = ((a & b) | ((a | b) & low_sums)) & kHigh;
  return low_sums | ((a | b) & kHigh) | (overflows >> 3) * 15;
}

}  // namespace bitsift
