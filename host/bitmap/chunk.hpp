#pragma once

#include <array>
#include <bit>
#include <span>
#include <string_view>

#include "host/bitmap/value.hpp"
#include "kernels/bytes.hpp"
#include "kernels/cpu/words.hpp"

namespace bitsift {

inline constexpr size_t kChunkWords = kChunkValues / 64;
inline constexpr size_t kChunkBytes = kChunkValues / 8;
// Any more would take more room than bits do.
inline constexpr size_t kMostOffsets = kChunkBytes / sizeof(uint16_t);
// What BitmapChunk::rank looks at first, around its guess.
inline constexpr size_t kRankWindowBytes = 64;

using ChunkWords = std::span<const uint64_t, kChunkWords>;

// Both ends are included.
struct OffsetRun {
  uint16_t first;
  uint16_t last;
};

enum class ChunkForm : uint8_t {
  kOffsets,  // ascending
  kRuns,     // ascending, with gaps between them
  kBits,     // kChunkWords words, aligned
};

// A view of the values of one chunk, of which there is at least one.
struct BitmapChunk {
  uint64_t key = kEndKey;
  ChunkForm form = ChunkForm::kOffsets;
  std::string_view bytes;

  size_t offsets() const { return bytes.size() / sizeof(uint16_t); }
  uint16_t offset(size_t i) const { return load<uint16_t>(bytes.data() + i * sizeof(uint16_t)); }
  size_t runs() const { return bytes.size() / sizeof(OffsetRun); }
  OffsetRun run(size_t i) const { return load<OffsetRun>(bytes.data() + i * sizeof(OffsetRun)); }
  ChunkWords words() const {
    return ChunkWords(reinterpret_cast<const uint64_t*>(bytes.data()), kChunkWords);
  }

  // Whether it keeps the promises of its form.
  bool is_sound() const;
  size_t count() const;
  uint16_t last_offset() const;
  bool contains(uint16_t wanted) const;
  // How many of the offsets are below `wanted`, in the form kOffsets.
  size_t rank(uint16_t wanted) const;
  // An index near that, for which it reads only the offset at `wanted * offsets() / kChunkValues`.
  size_t guess_rank(uint16_t wanted) const;
  // Writes the offsets in order, and returns how many there are.
  size_t list(uint16_t* out) const;

  // Calls `visit(first, last)` for stretches of offsets, in order. Two may touch.
  template <typename Visit>
  void for_each_stretch(Visit visit) const {
    if (form == ChunkForm::kOffsets) {
      for (size_t i = 0; i < offsets(); ++i) visit(offset(i), offset(i));
    } else if (form == ChunkForm::kRuns) {
      for (size_t i = 0; i < runs(); ++i) visit(run(i).first, run(i).last);
    } else {
      for (unsigned i = 0; i < kChunkWords; ++i) {
        for (uint64_t word = words()[i]; word != 0; word &= word + (word & (0 - word))) {
          const unsigned zeros = std::countr_zero(word);
          visit(64 * i + zeros, 64 * i + zeros + std::countr_one(word >> zeros) - 1);
        }
      }
    }
  }
};

// Takes chunks in the order of their keys.
class ChunkSink {
 public:
  virtual ~ChunkSink() = default;
  virtual void add(const BitmapChunk& chunk) = 0;
};

template <typename Function>
class ChunkSinkOf final : public ChunkSink {
 public:
  explicit ChunkSinkOf(Function function) : function_(function) {}
  void add(const BitmapChunk& chunk) override { function_(chunk); }

 private:
  Function function_;
};

// A chunk that is being worked on.
struct alignas(64) ChunkBits {
  std::array<uint64_t, kChunkWords> words;

  void clear() { words.fill(0); }
  void put(uint16_t offset, bool bit) {
    words[offset / 64] = (words[offset / 64] & ~(uint64_t{1} << offset % 64)) | uint64_t{bit} << offset % 64;
  }
  void set_run(OffsetRun run);
  void assign(const BitmapChunk& chunk);
  void combine(cpu::BitOp op, const BitmapChunk& chunk);
};

}  // namespace bitsift
