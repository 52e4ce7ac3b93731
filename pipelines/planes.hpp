#pragma once

// Dense sets and counters over the integers from 0 up to a size. Memory is taken only where it is written, in
// pages of up to 2 MiB.
//
// As with a standard container, const calls may overlap each other. The `_shared` calls may overlap each
// other too. A value must be below the size; the bulk calls check that and throw Error, and the single ones,
// like operator[], do not. Passes over a whole plane run on OpenMP threads.

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "kernels/cells.hpp"

namespace bitsift {

namespace cpu {
enum class BitOp;
}

// The words of either kind, all 0 at first.
class PlaneWords {
 public:
  PlaneWords(uint64_t cells, unsigned cells_per_word);
  PlaneWords(PlaneWords&&) = default;
  PlaneWords& operator=(PlaneWords&&) = default;

  uint64_t size() const { return size_; }
  std::span<const uint64_t> words() const { return words_; }

 protected:
  std::span<uint64_t> words_to_change() const { return words_; }
  void require_size_of(const PlaneWords& other) const;

 private:
  std::shared_ptr<void> memory_;
  std::span<uint64_t> words_;
  uint64_t size_;
};

// A bit for each value: 512 MiB for all of 32 bits.
class Bitset : public PlaneWords {
 public:
  explicit Bitset(uint64_t size) : PlaneWords(size, 64) {}

  bool test(uint64_t value) const { return view().test(value); }
  void set(uint64_t value) { view().set(value); }
  void reset(uint64_t value) { view().reset(value); }
  // Returns the bit as it was.
  bool set_shared(uint64_t value) { return view().atomic_set(value); }
  // Several times as fast as single calls, where the set is larger than the cache.
  void set_all(std::span<const uint32_t> values);
  void set_all(std::span<const uint64_t> values);

  uint64_t count() const;
  // In ascending order.
  void for_each(const std::function<void(uint64_t)>& visit) const;

  // Both must have the same size.
  Bitset& operator&=(const Bitset& other);
  Bitset& operator|=(const Bitset& other);
  Bitset& operator^=(const Bitset& other);
  Bitset& operator-=(const Bitset& other);

 private:
  Bitset& combine(cpu::BitOp operation, const Bitset& other);
  BitsetView view() const { return {words_to_change().data()}; }
};

// Two bits for each value, which count 0, 1, 2, and 3 for three or more.
class Counters : public PlaneWords {
 public:
  explicit Counters(uint64_t size) : PlaneWords(size, 32) {}

  unsigned get(uint64_t value) const { return view().get(value); }
  void add(uint64_t value) { view().add(value); }
  void add_shared(uint64_t value) { view().atomic_add(value); }
  void add_all(std::span<const uint32_t> values);
  void add_all(std::span<const uint64_t> values);

  // Of the values whose counter is from `min` to `max`.
  uint64_t count(unsigned min, unsigned max) const;
  void for_each(unsigned min, unsigned max, const std::function<void(uint64_t)>& visit) const;

  // Both must have the same size.
  Counters& operator+=(const Counters& other);

 private:
  CounterView view() const { return {words_to_change().data()}; }
};

}  // namespace bitsift
