#include "host/bitmap/batch.hpp"

#include <algorithm>

#include "host/bitmap/encoder.hpp"

namespace bitsift {

std::vector<uint8_t> ValueBatch::look_up(const BitmapFile& file, std::optional<bool> new_bit) {
  cpu::sort(entries_);
  std::vector<uint8_t> bits(entries_.size());
  ChunkCursor cursor(file);
  const cpu::KeyedPayload* before = nullptr;
  for (const cpu::KeyedPayload& entry : entries_) {
    cursor.seek(entry.key);
    const bool repeats =
        before != nullptr && before->key == entry.key && offset_in(*before) == offset_in(entry);
    bits[index_in(entry)] = repeats && new_bit
                                ? *new_bit
                                : cursor.key() == entry.key && cursor.chunk().contains(offset_in(entry));
    before = &entry;
  }
  return bits;
}

void ValueBatch::apply(const BitmapFile& file, bool new_bit, ChunkSink& sink) const {
  ChunkCursor cursor(file);
  const auto copy_up_to = [&](uint64_t key) {
    for (; cursor.key() < key; cursor.advance()) sink.add(cursor.chunk());
  };
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    const uint64_t key = entry->key;
    copy_up_to(key);
    ChunkBits bits{};
    if (cursor.key() == key) {
      bits.combine(cpu::BitOp::kOr, cursor.chunk());
      cursor.advance();
    }
    for (; entry != entries_.end() && entry->key == key; ++entry) bits.put(offset_in(*entry), new_bit);
    encode_bits(key, bits.words, sink);
  }
  copy_up_to(kEndKey);
}

}  // namespace bitsift
