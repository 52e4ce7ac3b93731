#include <algorithm>
#include <utility>

#include "kernels/cpu/hashing.hpp"
#include "kernels/cpu/prefetch.hpp"
#include "kernels/cpu/reducers.hpp"
#include "kernels/cpu/sort.hpp"

namespace bitsift::cpu {
namespace {

struct BareKey {
  static constexpr uint64_t payload = 1;  // NOLINT(readability-identifier-naming): reads as the member does
  uint64_t key;
};

// Open addressing with linear probing. A key is stored as `stored_integer` has it, which is one XOR.
template <State kState>
class IntegerTable final : public Table {
  static constexpr bool kHasPayloads = kState != State::kSeen;
  using Slot = std::conditional_t<kHasPayloads, KeyedPayload, BareKey>;

 public:
  IntegerTable(const Context& context, const TableSpec& spec)
      : lane_(spec.lane),
        flip_(stored_integer(spec.lane, 0)),
        only_sorts_(spec.keys_are_distinct),
        hasher_(context.hasher),
        memory_(reinterpret_cast<Slot*>(spec.memory.data()), spec.memory.size() / sizeof(Slot)),
        max_slots_(std::min(std::bit_floor(memory_.size() / 3 * 2), size_t{1} << 31)) {
    if (!only_sorts_) place(std::min(std::bit_ceil(slots_for(spec.expected_keys + kBatchRows)), max_slots_));
  }

  bool add(const Rows& rows) override {
    if (only_sorts_) return append(rows);
    return insert(rows, [](size_t /*row*/, bool /*is_new*/) {});
  }

  bool add_new(const Rows& rows, bool* is_new) override {
    return insert(rows, [is_new](size_t row, bool was_empty) { is_new[row] = was_empty; });
  }

  void find(const Rows& rows, bool* found) const override {
    probe_all(rows, [&](size_t row, uint64_t key, const Slot& slot) {
      found[row] = slot.key == key;
      return (slot.key == key) | (slot.key == 0);
    });
  }

  void locate(const Rows& rows, uint64_t** payloads) const override {
    if constexpr (kHasPayloads) {
      probe_all(rows, [&](size_t row, uint64_t key, Slot& slot) {
        uint64_t* const choices[] = {nullptr, &slot.payload};  // which needs no branch
        payloads[row] = choices[slot.key == key];
        return (slot.key == key) | (slot.key == 0);
      });
    }
  }

  uint64_t size() const override { return size_; }
  size_t footprint() const override { return slots_.size_bytes() / 2 * 3; }

  uint64_t count(const Selection& selection) override {
    return selection.takes_all() ? size_ : gather(selection).size();
  }

  void drain(const Query& query, RowSink& sink) override {
    const std::span<Slot> chosen = gather(query.selection);
    if constexpr (kHasPayloads) {
      if (query.with_payloads) return drain_rows(chosen, query.sorted, sink);
    }
    const std::span keys(reinterpret_cast<uint64_t*>(chosen.data()), chosen.size());
    for (size_t i = 0; i < keys.size(); ++i) keys[i] = chosen[i].key ^ flip_;
    if (query.sorted) sort(keys);
    for (size_t first = 0; first < keys.size(); first += kBatchRows) {
      sink.add({.lane = lane_, .size = std::min(kBatchRows, keys.size() - first), .integers = &keys[first]});
    }
  }

 private:
  static size_t slots_for(size_t keys) { return keys * 5 / 2; }

  // Successive sizes alternate between the first two thirds of the memory and the last third, so that
  // growing needs no other space.
  void place(size_t count) {
    const bool first_part = std::countr_zero(max_slots_ / count) % 2 == 0;
    slots_ = memory_.subspan(first_part ? 0 : max_slots_, count);
    bits_ = std::countr_zero(count);
    std::memset(slots_.data(), 0, slots_.size_bytes());
  }

  void grow() {
    const size_t count = 2 * slots_.size();
    const std::span<const Slot> old = gather({});
    place(count);
    for (const Slot& slot : old) {
      size_t at = hasher_.of_integer(slot.key ^ flip_) >> (64 - bits_);
      while (slots_[at].key != 0) at = (at + 1) & (count - 1);
      slots_[at] = slot;
    }
  }

  // Probes for a whole batch in rounds: each row tries one slot, and those that `settles` refuses try the
  // next slot in the next round. No branch depends on a key, and all cache misses overlap.
  template <typename Settles>
  void probe_all(const Rows& rows, Settles settles) const {
    Slot* const slots = slots_.data();
    const uint64_t* const keys = rows.integers;
    const uint64_t flip = flip_;
    const size_t mask = slots_.size() - 1;
    uint32_t homes[kBatchRows];
    hash_keys(rows, hasher_, bits_, homes);

    uint32_t waiting[kBatchRows];
    size_t count = 0;
    const auto home_of = [&](size_t row) { return slots + homes[row]; };
    for_each_prefetched(rows.size, slots_.size_bytes() > cached_bytes, home_of, [&](size_t row) {
      waiting[count] = static_cast<uint32_t>(row);
      count += !settles(row, keys[row] ^ flip, *home_of(row));
    });
    for (size_t step = 1; count > 0; ++step) {
      for (const uint32_t row : std::span(waiting, std::exchange(count, 0))) {
        waiting[count] = row;
        count += !settles(row, keys[row] ^ flip, slots[(homes[row] + step) & mask]);
      }
    }
  }

  // The last call of `tell` for a row says whether its key was new.
  template <typename Tell>
  bool insert(const Rows& rows, Tell tell) {
    if (slots_for(size_ + rows.size) > slots_.size() && slots_.size() < max_slots_) grow();
    if (size_ + rows.size > slots_.size() / 8 * 5) return false;
    if (kHasPayloads && rows.payloads != nullptr) {
      insert_all(rows, tell, [payloads = rows.payloads](size_t row) { return payloads[row]; });
    } else {
      insert_all(rows, tell, [payload = rows.payload](size_t /*row*/) { return payload; });
    }
    return true;
  }

  template <typename Tell, typename PayloadOf>
  void insert_all(const Rows& rows, Tell tell, PayloadOf payload_of) {
    uint64_t added = 0;
    probe_all(rows, [&](size_t row, uint64_t key, Slot& slot) {
      const uint64_t empty = 0 - uint64_t{slot.key == 0};
      const bool mine = (slot.key |= key & empty) == key;
      added -= empty;
      tell(row, empty != 0);
      if constexpr (kState == State::kInputs) slot.payload |= payload_of(row) & (0 - uint64_t{mine});
      if constexpr (kState == State::kCount) slot.payload += payload_of(row) & (0 - uint64_t{mine});
      return mine;
    });
    size_ += added;
  }

  bool append(const Rows& rows) {
    if (size_ + rows.size > memory_.size()) return false;
    for (size_t i = 0; i < rows.size; ++i) {
      memory_[size_ + i].key = rows.integers[i] ^ flip_;
      if constexpr (kHasPayloads) memory_[size_ + i].payload = rows.payload_of(i);
    }
    size_ += rows.size;
    slots_ = memory_.first(size_);
    return true;
  }

  // Moves the chosen slots to the front, which ends the table's use as one.
  std::span<Slot> gather(Selection selection) {
    const auto gather_if = [slots = slots_](auto wanted) {
      size_t chosen = 0;
      for (const Slot slot : slots) {
        slots[chosen] = slot;
        chosen += wanted(slot);
      }
      return slots.first(chosen);
    };
    if (selection.takes_all()) return gather_if([](Slot slot) { return slot.key != 0; });
    return gather_if([selection](Slot slot) { return (slot.key != 0) & selection.takes(slot.payload); });
  }

  void drain_rows(std::span<Slot> chosen, bool sorted, RowSink& sink) const {
    if (sorted) sort(chosen);
    uint64_t keys[kBatchRows];
    uint64_t payloads[kBatchRows];
    for (size_t first = 0; first < chosen.size(); first += kBatchRows) {
      const size_t size = std::min(kBatchRows, chosen.size() - first);
      for (size_t i = 0; i < size; ++i) {
        keys[i] = chosen[first + i].key ^ flip_;
        payloads[i] = chosen[first + i].payload;
      }
      sink.add({.lane = lane_, .size = size, .integers = keys, .payloads = payloads});
    }
  }

  const Lane lane_;
  const uint64_t flip_;
  const bool only_sorts_;
  const Hasher hasher_;
  const std::span<Slot> memory_;
  const size_t max_slots_;
  std::span<Slot> slots_;
  unsigned bits_ = 0;
  uint64_t size_ = 0;
};

}  // namespace

std::unique_ptr<Table> make_integer_table(const Context& context, const TableSpec& spec) {
  switch (context.aggregate.state) {
    case State::kSeen:
      return std::make_unique<IntegerTable<State::kSeen>>(context, spec);
    case State::kInputs:
      return std::make_unique<IntegerTable<State::kInputs>>(context, spec);
    default:
      return std::make_unique<IntegerTable<State::kCount>>(context, spec);
  }
}

}  // namespace bitsift::cpu
