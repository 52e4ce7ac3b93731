#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "host/bitmap/file.hpp"
#include "kernels/rows.hpp"

namespace bitsift {

// A bitmap in memory, which is about as large as its file. The const calls may overlap each other.
class ChunkMap final : public ChunkSink {
 public:
  ChunkMap() = default;
  explicit ChunkMap(const BitmapFile& file);
  // The most memory that the map of this file takes.
  static uint64_t footprint_of(const BitmapFile& file);

  // Takes the place of the chunk with that key.
  void add(const BitmapChunk& chunk) override;
  // Returns the bit as it was.
  bool put(BitmapValue value, bool bit);

  bool contains(BitmapValue value) const;
  // Writes 1 or 0 for each row, whose lane is not kBytes.
  void contains(const Rows& rows, uint8_t* bits) const;
  uint64_t count() const { return count_; }
  // In their smallest forms.
  void pass_chunks(ChunkSink& sink) const;

 private:
  struct Slot {
    std::string bytes;  // empty if there is no value; a few offsets need no allocation
    uint32_t count = 0;
    ChunkForm form = ChunkForm::kOffsets;

    BitmapChunk chunk(uint64_t key = 0) const { return {key, form, bytes}; }
  };

  const Slot& find(uint64_t key) const;
  Slot& find_or_make(uint64_t key);

  // The chunks of kNarrowValues, as far as the last in use, and then all others.
  std::vector<Slot> narrow_;
  std::unordered_map<uint64_t, Slot> wide_;
  Slot empty_;
  uint64_t count_ = 0;
};

}  // namespace bitsift
