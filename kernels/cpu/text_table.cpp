#include <algorithm>
#include <cstddef>
#include <utility>

#include "kernels/cpu/hashing.hpp"
#include "kernels/cpu/prefetch.hpp"
#include "kernels/cpu/reducers.hpp"
#include "kernels/cpu/sort.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/text_table.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bitsift::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// With no branch on the size, for most keys.
HWY_INLINE bool padded_keys_equal(std::string_view a, std::string_view b, const Tails& tails) {
  if (b.size() > 64) [[unlikely]] {
    return keys_equal(a, b, tails);
  }
  const hn::CappedTag<int8_t, 64> d;
  auto differs = hn::FirstN(d, 0);
  for (size_t at = 0; at < 64; at += hn::Lanes(d)) {
    const auto bytes = [&](std::string_view key) HWY_ATTR {
      return hn::LoadU(d, reinterpret_cast<const int8_t*>(key.data()) + at);
    };
    const auto inside =
        hn::Lt(hn::Iota(d, static_cast<int8_t>(at)), hn::Set(d, static_cast<int8_t>(b.size())));
    differs = hn::Or(differs, hn::AndNot(hn::Eq(bytes(a), bytes(b)), inside));
  }
  return hn::AllFalse(d, differs) && a.size() == b.size();
}

// As copy_padded, which the compiler would make of the narrowest vectors.
HWY_INLINE void copy_key(char* to, std::string_view key) {
  const hn::CappedTag<uint8_t, 64> d;
  size_t done = 0;
  do {
    for (size_t part = 0; part < 64; part += hn::Lanes(d), done += hn::Lanes(d)) {
      hn::StoreU(hn::LoadU(d, reinterpret_cast<const uint8_t*>(key.data()) + done), d,
                 reinterpret_cast<uint8_t*>(to) + done);
    }
  } while (HWY_UNLIKELY(done < key.size()));
}

// Entries grow from the bottom of the memory and the slots that index them from the top. An entry is known
// by its offset in 8-byte units; a slot holds 32 bits of the hash above that id, or zero. Keys with equal
// hashes are always compared in full.
class TextTable final : public Table {
 public:
  TextTable(const Context& context, const TableSpec& spec)
      : combines_by_or_(context.aggregate.state == State::kInputs),
        only_sorts_(spec.keys_are_distinct),
        hasher_(context.hasher),
        tails_(*context.tails),
        memory_(spec.memory.first(std::min(spec.memory.size() & ~size_t{7}, kMaxBytes))) {
    if (only_sorts_) return;
    const size_t roomy = std::bit_floor(memory_.size() / 4 / sizeof(uint64_t));
    index_entries(std::clamp(std::bit_ceil(kSlotsPerKey * spec.expected_keys), 2 * kBatchRows, roomy));
  }

  bool add(const Rows& rows) override { return add_new(rows, nullptr); }

  bool add_new(const Rows& rows, bool* is_new) override {
    size_t needed = used_ + kPadding + rows.size * entry_bytes(7);
    for (size_t i = 0; i < rows.size; ++i) needed += rows.texts[i].size();
    const auto fits = [&](size_t slots) { return needed + slots * sizeof(uint64_t) <= memory_.size(); };
    const size_t most_keys = size_ + rows.size;

    if (only_sorts_) {
      if (!fits(most_keys)) return false;
      for (size_t i = 0; i < rows.size; ++i) append(rows.texts[i], 0, rows.payload_of(i));
      return true;
    }
    if (most_keys * kSlotsPerKey > slots_.size() && fits(2 * slots_.size())) index_entries(2 * slots_.size());
    if (most_keys > slots_.size() / 4 * 3 || !fits(slots_.size())) return false;

    insert(rows, is_new);
    return true;
  }

  void find(const Rows& rows, bool* found) const override {
    uint64_t* payloads[kBatchRows];
    locate(rows, payloads);
    for (size_t row = 0; row < rows.size; ++row) found[row] = payloads[row] != nullptr;
  }

  void locate(const Rows& rows, uint64_t** payloads) const override {
    uint32_t hashes[kBatchRows];
    hash_keys(rows, hasher_, 32, hashes);
    // As in `insert`, rows first meet their hashes, and only those that do are compared.
    uint32_t met[kBatchRows + 1];
    uint64_t ids[kBatchRows + 1];
    size_t count = 0;
    const auto home = [&](size_t row) { return &slots_[hashes[row] >> shift_]; };
    for_each_prefetched(rows.size, is_cold(), home, [&](size_t row) {
      const uint32_t hash = hashes[row];
      size_t at = hash >> shift_;
      for (uint64_t slot = slots_[at]; (slot != 0) & (slot >> 32 != hash); slot = slots_[at]) {
        at = (at + 1) & (slots_.size() - 1);
      }
      payloads[row] = nullptr;
      met[count] = static_cast<uint32_t>(row);
      ids[count] = slots_[at];
      count += slots_[at] != 0;
    });
    const auto entry_met = [&](size_t i) { return &entry(ids[i]); };
    for_each_prefetched(count, is_cold(), entry_met, [&](size_t i) {
      const std::string_view key = rows.texts[met[i]];
      const uint64_t slot =
          padded_keys_equal(key_of(entry(ids[i])), key, tails_) ? ids[i] : slot_of(key, hashes[met[i]]);
      if (slot != 0) payloads[met[i]] = &entry(slot).payload;
    });
  }

  uint64_t size() const override { return size_; }
  size_t footprint() const override { return used_ + slots_.size_bytes(); }

  uint64_t count(const Selection& selection) override {
    return selection.takes_all() ? size_ : gather(selection).size();
  }

  void drain(const Query& query, RowSink& sink) override {
    const std::span<uint64_t> ids = gather(query.selection);
    const TextArena arena{memory_.data() + offsetof(Entry, size), bits_in(used_ / 8)};
    if (query.sorted) sort(ids, arena, tails_);
    std::string_view keys[kBatchRows];
    uint64_t payloads[kBatchRows];
    for (size_t first = 0; first < ids.size(); first += kBatchRows) {
      const size_t size = std::min(kBatchRows, ids.size() - first);
      for (size_t i = 0; i < size; ++i) {
        keys[i] = arena.key(ids[first + i]);
        payloads[i] = entry(ids[first + i]).payload;
      }
      sink.add({.size = size, .texts = keys, .payloads = query.with_payloads ? payloads : nullptr});
    }
  }

 private:
  struct Entry {
    uint64_t payload;
    uint32_t hash;
    uint16_t size;
  };

  static constexpr size_t kKeyOffset = offsetof(Entry, size) + sizeof(Entry::size);
  static constexpr size_t kMaxBytes = size_t{16} << 30;  // keeps ids and slot numbers within 32 bits
  static constexpr size_t kSlotsPerKey = 3;              // slots are small, and a collision is dear

  static size_t entry_bytes(size_t key_bytes) { return (kKeyOffset + key_bytes + 7) & ~size_t{7}; }
  static std::string_view key_of(const Entry& entry) {
    return {reinterpret_cast<const char*>(&entry) + kKeyOffset, entry.size};
  }

  Entry& entry(uint64_t slot_or_id) const {
    return *reinterpret_cast<Entry*>(memory_.data() + 8 * (slot_or_id & 0xFFFFFFFF));
  }
  std::span<uint64_t> top_words(size_t count) const {
    return {reinterpret_cast<uint64_t*>(memory_.data() + memory_.size()) - count, count};
  }

  // Overwrites a little past the entry.
  static HWY_INLINE void write_entry(char* at, std::string_view key, uint32_t hash, uint64_t payload) {
    auto& added = *reinterpret_cast<Entry*>(at);
    added.payload = payload;
    added.hash = hash;
    added.size = static_cast<uint16_t>(key.size());
    copy_key(at + kKeyOffset, key);
  }

  uint64_t append(std::string_view key, uint32_t hash, uint64_t payload) {
    const uint64_t id = used_ / 8;
    write_entry(memory_.data() + used_, key, hash, payload);
    used_ += entry_bytes(key.size());
    ++size_;
    return id;
  }

  template <typename Visit>
  void for_each_entry(Visit visit) const {
    for (uint64_t id = kPadding / 8, end = used_ / 8; id < end; id += entry_bytes(entry(id).size) / 8) {
      visit(id, entry(id));
    }
  }

  void index_entries(size_t slot_count) {
    slots_ = top_words(slot_count);
    shift_ = 32 - std::countr_zero(slot_count);
    std::memset(slots_.data(), 0, slots_.size_bytes());
    for_each_entry([&](uint64_t id, const Entry& known) {
      size_t at = known.hash >> shift_;
      while (slots_[at] != 0) at = (at + 1) & (slot_count - 1);
      slots_[at] = uint64_t{known.hash} << 32 | id;
    });
  }

  bool is_cold() const { return footprint() > cached_bytes; }

  // The slot that holds the key, or the empty one where it belongs.
  uint64_t& slot_of(std::string_view key, uint32_t hash) const {
    for (size_t at = hash >> shift_;; at = (at + 1) & (slots_.size() - 1)) {
      uint64_t& slot = slots_[at];
      if (slot == 0 || (slot >> 32 == hash && padded_keys_equal(key_of(entry(slot)), key, tails_))) {
        return slot;
      }
    }
  }

  // The rows of a batch, parted by whether their hashes were in the table.
  struct Claims {
    uint32_t hashes[kBatchRows];
    uint32_t ids[kBatchRows];  // of the entry that each row is to write, or has met
    uint16_t new_rows[kBatchRows];
    uint16_t old_rows[kBatchRows];
    size_t new_count;
  };

  // Probes in rounds: each row claims an empty slot and room for its entry, meets its hash, or tries the next
  // slot in the next round.
  HWY_INLINE void claim_slots(const Rows& rows, Claims& claims) {
    uint64_t* const slots = slots_.data();
    const std::string_view* const keys = rows.texts;
    uint64_t next_id = used_ / 8;
    uint16_t waiting[kBatchRows];
    size_t waiting_count = 0;
    size_t new_count = 0;
    size_t old_count = 0;
    const auto try_slot = [&](size_t row, size_t place) HWY_ATTR {
      const uint64_t hash = claims.hashes[row];
      const uint64_t before = slots[place];
      const uint64_t is_new = 0 - uint64_t{before == 0};
      const uint64_t slot = slots[place] = before | ((hash << 32 | next_id) & is_new);
      const uint64_t must_wait = slot >> 32 != hash;
      next_id += entry_bytes(keys[row].size()) / 8 & is_new;
      claims.ids[row] = static_cast<uint32_t>(slot);
      waiting[waiting_count] = claims.new_rows[new_count] = claims.old_rows[old_count] =
          static_cast<uint16_t>(row);
      waiting_count += must_wait;
      new_count -= is_new;
      old_count += 1 + is_new - must_wait;
    };
    const unsigned shift = shift_;
    const auto home = [&](size_t row) { return claims.hashes[row] >> shift; };
    for_each_prefetched(
        rows.size, is_cold(), [&](size_t row) { return slots + home(row); },
        [&](size_t row) HWY_ATTR { try_slot(row, home(row)); });
    for (size_t step = 1, mask = slots_.size() - 1; waiting_count > 0; ++step) {
      for (const size_t row : std::span(waiting, std::exchange(waiting_count, 0))) {
        try_slot(row, (home(row) + step) & mask);
      }
    }
    claims.new_count = new_count;
    used_ = 8 * next_id;
    size_ += new_count;
  }

  // For a key that met another with its hash. Returns whether it is new.
  HWY_NOINLINE bool insert_stray(std::string_view key, uint32_t hash, uint64_t payload) {
    uint64_t& slot = slot_of(key, hash);
    const bool is_new = slot == 0;
    if (is_new) slot = uint64_t{hash} << 32 | append(key, hash, 0);
    entry(slot).payload = combined(entry(slot).payload, payload, combines_by_or_);
    return is_new;
  }

  static uint64_t combined(uint64_t a, uint64_t b, bool by_or) {
    return a + (b & ~(a & (0 - uint64_t{by_or})));
  }

  // Whether a key is new is a coin toss, so no loop here branches on it. Rows first find their slots by
  // hash alone; then the new keys get their entries; then the others are compared with the entries they met.
  HWY_FLATTEN void insert(const Rows& rows, bool* is_new) {
    Claims claims;
    hash_keys(rows, hasher_, 32, claims.hashes);
    claim_slots(rows, claims);

    const std::string_view* const keys = rows.texts;
    char* const memory = memory_.data();
    const auto entry_of = [&](size_t row) { return memory + size_t{8} * claims.ids[row]; };
    const uint64_t* const payloads = rows.payloads != nullptr ? rows.payloads : &rows.payload;
    const size_t payload_mask = rows.payloads != nullptr ? ~size_t{0} : 0;
    const std::span new_rows(claims.new_rows, claims.new_count);
    for (const size_t row : new_rows) {
      write_entry(entry_of(row), keys[row], claims.hashes[row], payloads[row & payload_mask]);
    }
    if (is_new != nullptr) {
      std::fill_n(is_new, rows.size, false);
      for (const size_t row : new_rows) is_new[row] = true;
    }

    const bool by_or = combines_by_or_;
    const auto met = [&](size_t old) { return entry_of(claims.old_rows[old]); };
    const auto fetch = [&](size_t old) {
      __builtin_prefetch(met(old) + 64);
      return met(old);
    };
    for_each_prefetched(rows.size - new_rows.size(), is_cold(), fetch, [&](size_t old) HWY_ATTR {
      const size_t row = claims.old_rows[old];
      Entry& known = *reinterpret_cast<Entry*>(entry_of(row));
      if (padded_keys_equal(key_of(known), keys[row], tails_)) [[likely]] {
        known.payload = combined(known.payload, payloads[row & payload_mask], by_or);
      } else if (insert_stray(keys[row], claims.hashes[row], rows.payload_of(row)) && is_new != nullptr) {
        is_new[row] = true;
      }
    });
  }

  // Lists the ids of the chosen entries over the slots, which ends the table's use as one.
  std::span<uint64_t> gather(Selection selection) {
    const std::span<uint64_t> ids = top_words(size_);
    size_t chosen = 0;
    for_each_entry([&](uint64_t id, const Entry& known) {
      ids[chosen] = id;
      chosen += selection.takes(known.payload);
    });
    return ids.first(chosen);
  }

  const bool combines_by_or_;
  const bool only_sorts_;
  const Hasher hasher_;
  const Tails& tails_;
  const std::span<char> memory_;
  std::span<uint64_t> slots_;
  unsigned shift_ = 0;
  size_t used_ = kPadding;
  uint64_t size_ = 0;
};

std::unique_ptr<Table> make_text_table(const Context& context, const TableSpec& spec) {
  return std::make_unique<TextTable>(context, spec);
}

}  // namespace
}  // namespace bitsift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bitsift::cpu {

HWY_EXPORT(make_text_table);

std::unique_ptr<Table> make_text_table(const Context& context, const TableSpec& spec) {
  return HWY_DYNAMIC_DISPATCH(make_text_table)(context, spec);
}

}  // namespace bitsift::cpu
#endif
