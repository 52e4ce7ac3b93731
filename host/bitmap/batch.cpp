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

void ValueBatch::change(const BitmapChunk& old, std::span<const cpu::KeyedPayload> entries, bool new_bit,
                        ChunkSink& sink) {
  if (old.form != ChunkForm::kOffsets || old.offsets() + entries.size() > kMostOffsets) {
    ChunkBits bits;
    bits.assign(old);
    for (const cpu::KeyedPayload& entry : entries) bits.put(offset_in(entry), new_bit);
    return encode_bits(old.key, bits.words, sink);
  }
  // Scattered ids have a chunk each, and going through all its bits would take microseconds.
  uint16_t offsets[kMostOffsets];
  size_t size = 0;
  size_t passed = 0;
  for (const cpu::KeyedPayload& entry : entries) {
    const uint16_t offset = offset_in(entry);
    while (passed < old.offsets() && old.offset(passed) <= offset) offsets[size++] = old.offset(passed++);
    size -= size > 0 && offsets[size - 1] == offset;
    if (new_bit) offsets[size++] = offset;
  }
  while (passed < old.offsets()) offsets[size++] = old.offset(passed++);
  encode_offsets(old.key, {offsets, size}, sink);
}

void ValueBatch::apply(const BitmapFile& file, bool new_bit, ChunkSink& sink) const {
  ChunkCursor cursor(file);
  const auto copy_up_to = [&](uint64_t key) {
    for (; cursor.key() < key; cursor.advance()) sink.add(cursor.chunk());
  };
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    const uint64_t key = entry->key;
    copy_up_to(key);
    const auto last = std::find_if(entry, entries_.end(), [&](const auto& next) { return next.key != key; });
    const bool is_in_file = cursor.key() == key;
    change(is_in_file ? cursor.chunk() : BitmapChunk{key}, {entry, last}, new_bit, sink);
    if (is_in_file) cursor.advance();
    entry = last;
  }
  copy_up_to(kEndKey);
}

}  // namespace bitsift
