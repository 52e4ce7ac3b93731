#pragma once

// Every kernel of the GPU backend: a function of one index, which a Stream runs for each index of a range.

#include <variant>

#include "kernels/gpu/bloom_kernels.hpp"
#include "kernels/gpu/probes.hpp"
#include "kernels/gpu/views.hpp"

namespace bitsift::gpu {

inline constexpr int kLaneCount = kLanes.size();

// What a kernel found or did. Arrays are indexed only by constants, in unrolled loops, so that a thread's
// own copy stays in registers.
struct Findings {
  uint32_t lines = 0;
  uint32_t keyless = 0;
  uint32_t for_host = 0;  // records that only the host can parse
  uint32_t heap_bytes = 0;
  uint32_t chosen = 0;
  uint32_t keys[kLaneCount] = {};
  uint32_t low_bits[kLaneCount] = {};  // the OR of those of the keys
  uint32_t first_keyless_inverted = 0;

  BITSIFT_HOST_DEVICE void count_keys(Lane lane, uint32_t count, uint32_t bits) {
    for (int each = 0; each < kLaneCount; ++each) {
      const bool is_it = each == static_cast<int>(lane);
      keys[each] += is_it ? count : 0;
      low_bits[each] |= is_it ? bits : 0;
    }
  }

  // Thread-safe.
  BITSIFT_HOST_DEVICE void add_to(Findings& total) const {
    const auto add = [](uint32_t& to, uint32_t value) {
      if (value != 0) AtomicRef<uint32_t>(to).fetch_add(value, kRelaxed);
    };
    add(total.lines, lines);
    add(total.keyless, keyless);
    add(total.for_host, for_host);
    add(total.heap_bytes, heap_bytes);
    add(total.chosen, chosen);
    for (int each = 0; each < kLaneCount; ++each) {
      add(total.keys[each], keys[each]);
      if (low_bits[each] != 0) AtomicRef<uint32_t>(total.low_bits[each]).fetch_or(low_bits[each], kRelaxed);
    }
    if (keyless == 0) return;
    const AtomicRef<uint32_t> first(total.first_keyless_inverted);
    for (uint32_t seen = first.load(kRelaxed); seen < first_keyless_inverted;) {
      if (first.compare_exchange_weak(seen, first_keyless_inverted, kRelaxed)) break;
    }
  }
};

// Threads add their findings to one of many copies, which the host sums, so that they seldom meet.
struct FindingsView {
  static constexpr size_t kCopies = 64;

  Findings* copies = nullptr;

  BITSIFT_HOST_DEVICE void add(size_t index, const Findings& own) const {
    own.add_to(copies[index / 256 % kCopies]);
  }

  BITSIFT_HOST_DEVICE void add_chosen(size_t index, uint32_t count) const {
#ifdef __CUDA_ARCH__  // a warp adds once for all its threads
    const unsigned peers = __activemask();
    count = __reduce_add_sync(peers, count);
    if (!leads(peers)) return;
#endif
    add(index, {.chosen = count});
  }
};

// The first pass over a source. It changes no state, and says how much room the second may need.
template <typename Source>
struct Survey {
  Source source;
  FindingsView findings;

  struct Visitor {
    Findings found;

    BITSIFT_HOST_DEVICE void line() { ++found.lines; }
    BITSIFT_HOST_DEVICE void needs_host() { ++found.for_host; }
    BITSIFT_HOST_DEVICE void keyless(uint32_t offset) {
      if (found.keyless++ == 0) found.first_keyless_inverted = ~offset;
    }
    BITSIFT_HOST_DEVICE void key(const Key& key) {
      found.count_keys(key.number.lane, 1, static_cast<uint32_t>(key.number.value));
      if (key.number.lane == Lane::kBytes) found.heap_bytes += TextHeap::entry_bytes(key.size);
    }
  };

  BITSIFT_HOST_DEVICE void operator()(size_t item) const {
    Visitor visitor;
    source.visit(item, visitor);
    findings.add(item, visitor.found);
  }
};

struct Destination {
  StateView state;
  LaneView lanes[kLaneCount];
};

// The second pass. Parsing again is cheaper than keeping an array that must fit the shortest keys.
template <typename Source>
struct Insert {
  Source source;
  Destination destination;
  FindingsView findings;

  struct Visitor {
    const Destination& destination;
    Findings found;

    BITSIFT_HOST_DEVICE void line() {}
    BITSIFT_HOST_DEVICE void needs_host() {}
    BITSIFT_HOST_DEVICE void keyless(uint32_t /*offset*/) {}
    BITSIFT_HOST_DEVICE void key(const Key& key) {
      LaneView lane;
      for (int each = 0; each < kLaneCount; ++each) {
        if (each == static_cast<int>(key.number.lane)) lane = destination.lanes[each];
      }
      const Growth growth = destination.state.insert(lane, key);
      found.count_keys(key.number.lane, growth.keys, 0);
      found.heap_bytes += growth.heap_bytes;
    }
  };

  BITSIFT_HOST_DEVICE void operator()(size_t item) const {
    Visitor visitor{destination, {}};
    source.visit(item, visitor);
    findings.add(item, visitor.found);
  }
};

// Moves each slot of a table into a larger table, or into a plane.
struct Rehome {
  const Slot* from = nullptr;
  Lane lane = Lane::kBytes;
  StateView state;
  LaneView to;

  BITSIFT_HOST_DEVICE void operator()(size_t index) const {
    const Slot slot = from[index];
    if (slot.key == 0) return;
    if (lane != Lane::kBytes) {
      state.insert(to, {{lane, stored_integer(lane, slot.key)}, nullptr, 0, slot.payload});
      return;
    }
    for (uint64_t at = slot.key >> (64 - to.bits);; at = (at + 1) & ((uint64_t{1} << to.bits) - 1)) {
      uint64_t empty = 0;
      if (!AtomicRef<uint64_t>(to.slots()[at].key).compare_exchange_strong(empty, slot.key, kRelaxed)) {
        continue;
      }
      to.slots()[at].payload = slot.payload;
      return;
    }
  }
};

// Counts the selected slots and, if there is an `out`, packs their rows into it in no order: the payload,
// then the integer or the text's entry. `out_used` may pass the capacity, to say that they did not fit.
struct SelectSlots {
  const Slot* slots = nullptr;
  Lane lane = Lane::kBytes;
  TextHeap heap;
  Selection selection;
  uint64_t* out = nullptr;
  uint64_t out_words = 0;
  uint64_t* out_used = nullptr;
  FindingsView findings;

  BITSIFT_HOST_DEVICE void operator()(size_t index) const {
    const Slot slot = slots[index];
    if (slot.key == 0 || !selection.takes(slot.payload)) return;
    if (out == nullptr) return findings.add_chosen(index, 1);
    const uint64_t* const entry = lane == Lane::kBytes ? heap.entry(slot.key) : nullptr;
    const uint32_t key_words = entry != nullptr ? TextHeap::entry_bytes(TextHeap::size_of(entry)) / 8 : 1;
    const uint64_t at = AtomicRef<uint64_t>(*out_used).fetch_add(1 + key_words, kRelaxed);
    if (at + 1 + key_words > out_words) return;
    out[at] = slot.payload;
    for (uint32_t i = 0; i < key_words; ++i) {
      out[at + 1 + i] = entry != nullptr ? entry[i] : stored_integer(lane, slot.key);
    }
  }
};

// Selects from a word of a plane, which is the set algebra or a test of the counters, and counts the bits
// or writes them to `out`.
struct SelectWords {
  const uint64_t* words = nullptr;
  uint64_t words_per_input = 0;
  Aggregate aggregate;
  Selection selection;
  uint64_t* out = nullptr;
  FindingsView findings;

  BITSIFT_HOST_DEVICE void operator()(size_t index) const {
    uint64_t chosen = words[index];
    if (aggregate.state == State::kFewTimes) {
      chosen = select_counters(chosen, static_cast<unsigned>(selection.min),
                               selection.max < 3 ? static_cast<unsigned>(selection.max) : 3);
    }
    uint64_t in_several = 0;
    for (unsigned input = 1; input < aggregate.inputs; ++input) {
      const uint64_t word = words[input * words_per_input + index];
      if (selection.single_bit) {
        in_several |= chosen & word;
        chosen = (chosen | word) & ~in_several;
      } else {
        chosen &= (selection.min >> input & 1) != 0 ? word : ~word;
      }
    }
    if (out == nullptr) return findings.add_chosen(index, count_ones(chosen));
    out[index] = chosen;
  }
};

using Kernel = std::variant<Survey<TextSource>, Survey<BinarySource>, Survey<RowSource>, Insert<TextSource>,
                            Insert<BinarySource>, Insert<RowSource>, Rehome, SelectSlots, SelectWords,
                            AddToBlocks, ProbeBlocks, AddToCells, ProbeCells, FillWords, ReadInOrder,
                            ReadAtRandom, UpdateAtRandom, TestBits>;

}  // namespace bitsift::gpu
