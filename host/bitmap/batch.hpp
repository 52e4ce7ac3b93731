#pragma once

#include <vector>

#include "host/bitmap/file.hpp"
#include "kernels/cpu/sort.hpp"

namespace bitsift {

// Values in any order, which are then looked up or changed in one pass over a saved bitmap.
class ValueBatch {
 public:
  static constexpr size_t kBytesPerValue = sizeof(cpu::KeyedPayload) + 1;

  void reserve(size_t values) { entries_.reserve(values); }
  void add(BitmapValue value) {
    entries_.push_back({uint64_t{offset_of(value)} << kIndexBits | entries_.size(), chunk_key_of(value)});
  }
  size_t size() const { return entries_.size(); }
  void clear() { entries_.clear(); }

  // The bit of each value, in the order of adding. If all are to become `new_bit`, a repeat finds that one.
  std::vector<uint8_t> look_up(const BitmapFile& file, std::optional<bool> new_bit = {});
  // Passes on the chunks of the file with the values set or cleared. It follows look_up.
  void apply(const BitmapFile& file, bool new_bit, ChunkSink& sink) const;

 private:
  static constexpr unsigned kIndexBits = 64 - kChunkBits;

  static uint16_t offset_in(const cpu::KeyedPayload& entry) { return offset_of(entry.payload >> kIndexBits); }
  static size_t index_in(const cpu::KeyedPayload& entry) { return entry.payload << kChunkBits >> kChunkBits; }
  // `old` may be empty.
  static void change(const BitmapChunk& old, std::span<const cpu::KeyedPayload> entries, bool new_bit,
                     ChunkSink& sink);

  // They sort by value, then by index.
  std::vector<cpu::KeyedPayload> entries_;
};

}  // namespace bitsift
