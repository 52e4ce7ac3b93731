#include "host/bitmap/chunk.hpp"

#include <algorithm>
#include <numeric>

namespace bitsift {
namespace {

uint64_t bit_of(unsigned offset) { return uint64_t{1} << offset % 64; }

// The first of `size` indexes for which `is_below` is false. It has no branch to mispredict.
template <typename IsBelow>
size_t search(size_t size, IsBelow is_below) {
  size_t first = 0;
  for (; size > 1; size -= size / 2) first += is_below(first + size / 2 - 1) * (size / 2);
  return first + (size == 1 && is_below(first));
}

}  // namespace

bool BitmapChunk::is_sound() const {
  if (form == ChunkForm::kBits) return std::ranges::any_of(words(), [](uint64_t word) { return word != 0; });
  uint16_t faults = 0;
  if (form == ChunkForm::kOffsets) {
    for (size_t i = 1; i < offsets(); ++i) faults |= offset(i - 1) >= offset(i);
  } else {
    for (size_t i = 0; i < runs(); ++i) {
      faults |= run(i).first > run(i).last || (i > 0 && run(i - 1).last + 1 >= run(i).first);
    }
  }
  return faults == 0;
}

size_t BitmapChunk::count() const {
  if (form == ChunkForm::kOffsets) return offsets();
  if (form == ChunkForm::kBits) return cpu::count_bits(words());
  size_t total = 0;
  for (size_t i = 0; i < runs(); ++i) total += run(i).last - run(i).first + 1;
  return total;
}

uint16_t BitmapChunk::last_offset() const {
  if (form != ChunkForm::kBits) return offset(offsets() - 1);  // a run ends with its last offset too
  size_t i = kChunkWords - 1;
  while (words()[i] == 0) --i;
  return static_cast<uint16_t>(64 * i + bits_in(words()[i]) - 1);
}

// Offsets are often spread about evenly, and then two steps of interpolation come within a few of the place.
size_t BitmapChunk::guess_rank(uint16_t wanted) const {
  const auto size = static_cast<int64_t>(offsets());
  const int64_t first = wanted * size >> kChunkBits;
  return std::clamp<int64_t>(first + ((wanted - offset(first)) * size >> kChunkBits), 0, size - 1);
}

size_t BitmapChunk::rank(uint16_t wanted) const {
  constexpr size_t kWindow = kRankWindowBytes / sizeof(uint16_t);
  if (offsets() > kWindow) {
    const size_t first =
        std::min(std::max(guess_rank(wanted), kWindow / 2) - kWindow / 2, offsets() - kWindow);
    uint16_t below = 0;
    for (size_t i = 0; i < kWindow; ++i) below += offset(first + i) < wanted;
    if ((below > 0 || first == 0) && (below < kWindow || first + kWindow == offsets())) return first + below;
  }
  return search(offsets(), [&](size_t i) { return offset(i) < wanted; });
}

bool BitmapChunk::contains(uint16_t wanted) const {
  if (form == ChunkForm::kBits) return (words()[wanted / 64] & bit_of(wanted)) != 0;
  if (form == ChunkForm::kOffsets) {
    const size_t found = rank(wanted);
    return found < offsets() && offset(found) == wanted;
  }
  const size_t found = search(runs(), [&](size_t i) { return run(i).last < wanted; });
  return found < runs() && run(found).first <= wanted;
}

size_t BitmapChunk::list(uint16_t* out) const {
  uint16_t* end = out;
  if (form == ChunkForm::kOffsets) {
    std::memcpy(out, bytes.data(), bytes.size());
    end += offsets();
  } else if (form == ChunkForm::kRuns) {
    for_each_stretch([&](unsigned first, unsigned last) {
      std::iota(end, end + (last - first + 1), static_cast<uint16_t>(first));
      end += last - first + 1;
    });
  } else {
    constexpr size_t kPieceWords = 64;
    uint64_t wide[64 * kPieceWords + cpu::kListSlack];
    for (size_t word = 0; word < kChunkWords; word += kPieceWords) {
      end = std::copy_n(wide, cpu::list_bits(words().subspan(word, kPieceWords), 64 * word, 0, wide), end);
    }
  }
  return end - out;
}

void ChunkBits::set_run(OffsetRun run) {
  const uint64_t from_first = 0 - bit_of(run.first);
  const uint64_t to_last = 2 * bit_of(run.last) - 1;
  uint64_t* const first = &words[run.first / 64];
  uint64_t* const last = &words[run.last / 64];
  if (first == last) {
    *first |= from_first & to_last;
    return;
  }
  *first |= from_first;
  std::fill(first + 1, last, ~uint64_t{0});
  *last |= to_last;
}

void ChunkBits::assign(const BitmapChunk& chunk) {
  if (chunk.form == ChunkForm::kBits) {
    std::ranges::copy(chunk.words(), words.begin());
  } else {
    clear();
    combine(cpu::BitOp::kOr, chunk);
  }
}

void ChunkBits::combine(cpu::BitOp op, const BitmapChunk& chunk) {
  if (chunk.form == ChunkForm::kBits) {
    cpu::combine_bits(op, words, chunk.words());
  } else if (op != cpu::BitOp::kOr) {
    ChunkBits other;
    other.assign(chunk);
    cpu::combine_bits(op, words, other.words);
  } else if (chunk.form == ChunkForm::kRuns) {
    for (size_t i = 0; i < chunk.runs(); ++i) set_run(chunk.run(i));
  } else if (!chunk.bytes.empty()) {
    // Neighbours often share a word, and would wait for each other's store. So the halves take turns.
    const auto set = [&](unsigned offset) { words[offset / 64] |= bit_of(offset); };
    const size_t half = chunk.offsets() / 2;
    for (size_t i = 0; i < half; ++i) {
      set(chunk.offset(i));
      set(chunk.offset(half + i));
    }
    set(chunk.last_offset());
  }
}

}  // namespace bitsift
