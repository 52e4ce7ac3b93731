#include "host/bitmap/queries.hpp"

#include <algorithm>

#include "host/error.hpp"

namespace bitsift {
namespace {

// Calls `visit` with the part of each stretch of the chunk that is in the range.
template <typename Visit>
void for_each_stretch_in(const BitmapChunk& chunk, ValueRange range, Visit visit) {
  const BitmapValue base = first_value_of(chunk.key);
  chunk.for_each_stretch([&](unsigned first, unsigned last) {
    const ValueRange part{std::max(base + first, range.low), std::min(base + last, range.high)};
    if (part.low <= part.high) visit(part);
  });
}

bool covers(ValueRange range, uint64_t first_key, uint64_t end_key) {
  return range.low <= first_value_of(first_key) && first_value_of(end_key) - 1 <= range.high;
}

// False only if no `length` bits in a row are set. Each pass doubles the length that a bit stands for.
bool may_have_run(const BitmapChunk& chunk, BitmapValue length) {
  ChunkBits starts;
  starts.assign(chunk);
  auto& words = starts.words;
  const auto wanted = static_cast<unsigned>(std::min<BitmapValue>(length, 64));
  for (unsigned known = 1; known < wanted; known *= 2) {
    const unsigned shift = std::min(known, wanted - known);
    for (size_t i = 0; i + 1 < kChunkWords; ++i) words[i] &= words[i] >> shift | words[i + 1] << (64 - shift);
    words.back() &= words.back() >> shift;
  }
  return cpu::count_bits(words) != 0;
}

class StreakFinder {
 public:
  void add(const BitmapChunk& chunk, ValueRange range) {
    if (chunk.form != ChunkForm::kBits || !covers(range, chunk.key, chunk.key + 1) ||
        may_have_run(chunk, std::min<BitmapValue>(length_of(best_) + 1, 64))) {
      return for_each_stretch_in(chunk, range, [&](ValueRange stretch) { add(stretch); });
    }
    // Only the runs at its ends can matter, and each is shorter than a word.
    const BitmapValue first = first_value_of(chunk.key);
    const BitmapValue end = first_value_of(chunk.key + 1);
    add({first, first + std::countr_one(chunk.words().front()) - 1});
    add({end - std::countl_one(chunk.words().back()), end - 1});
  }

  std::optional<ValueRange> best() const {
    return length_of(best_) > 0 ? std::optional(best_) : std::nullopt;
  }

 private:
  static BitmapValue length_of(ValueRange run) { return run.high - run.low + 1; }

  void add(ValueRange stretch) {
    if (stretch.low != current_.high + 1) current_.low = stretch.low;
    current_.high = stretch.high;
    if (length_of(current_) > length_of(best_)) best_ = current_;
  }

  ValueRange current_{0, -1};
  ValueRange best_{0, -1};
};

}  // namespace

uint64_t count_values(const BitmapFile& file, ValueRange range) {
  uint64_t total = 0;
  for (size_t block = 0; block < file.blocks().size(); ++block) {
    if (covers(range, file.key_of(block), file.key_of(block + 1))) {
      total += file.blocks()[block].count;
      continue;
    }
    const uint64_t first_key = std::max(file.key_of(block), chunk_key_of(range.low));
    const uint64_t end_key = std::min(file.key_of(block + 1), chunk_key_of(range.high) + 1);
    if (first_key >= end_key) continue;
    for (ChunkCursor cursor(file, first_key); cursor.key() < end_key; cursor.advance()) {
      if (covers(range, cursor.key(), cursor.key() + 1)) {
        total += cursor.chunk().count();
      } else {
        for_each_stretch_in(cursor.chunk(), range, [&](ValueRange part) {
          total += static_cast<uint64_t>(part.high - part.low + 1);
        });
      }
    }
  }
  return total;
}

std::optional<BitmapValue> first_present(const BitmapFile& file, ValueRange range) {
  std::optional<BitmapValue> found;
  for (ChunkCursor cursor(file, chunk_key_of(range.low)); !found && cursor.key() <= chunk_key_of(range.high);
       cursor.advance()) {
    for_each_stretch_in(cursor.chunk(), range, [&](ValueRange part) { found = found.value_or(part.low); });
  }
  return found;
}

std::optional<BitmapValue> first_absent(const BitmapFile& file, ValueRange range) {
  BitmapValue candidate = range.low;
  for (ChunkCursor cursor(file, chunk_key_of(candidate));
       candidate <= range.high && cursor.key() == chunk_key_of(candidate); cursor.advance()) {
    for_each_stretch_in(cursor.chunk(), range, [&](ValueRange part) {
      if (part.low == candidate) candidate = part.high + 1;
    });
  }
  return candidate <= range.high ? std::optional(candidate) : std::nullopt;
}

std::optional<ValueRange> extent_of(const BitmapFile& file) {
  if (file.blocks().empty()) return {};
  ValueRange extent{*first_present(file)};
  for (ChunkCursor cursor(file, file.blocks().back().key); cursor.key() != kEndKey; cursor.advance()) {
    extent.high = first_value_of(cursor.key()) + cursor.chunk().last_offset();
  }
  return extent;
}

std::optional<ValueRange> longest_streak(const BitmapFile& file, ValueRange range) {
  StreakFinder finder;
  for (ChunkCursor cursor(file, chunk_key_of(range.low)); cursor.key() <= chunk_key_of(range.high);
       cursor.advance()) {
    finder.add(cursor.chunk(), range);
  }
  return finder.best();
}

void check_every_block(const BitmapFile& file) {
  uint64_t count = 0;
  for (ChunkCursor cursor(file); cursor.key() != kEndKey; cursor.advance()) count += cursor.chunk().count();
  if (count != count_values(file)) file.saved().fail_damaged("its directory has the wrong counts");
}

void require_within(const BitmapFile& file, ValueRange range, std::string_view purpose) {
  const std::optional<ValueRange> extent = extent_of(file);
  if (!extent || (range.holds(extent->low) && range.holds(extent->high))) return;
  fail("{}: holds {}, but only values from {} to {} suit {}", file.saved().name(),
       range.holds(extent->low) ? extent->high : extent->low, range.low, range.high, purpose);
}

}  // namespace bitsift
