#include "host/bitmap/chunk_map.hpp"

#include <algorithm>

#include "host/bitmap/encoder.hpp"
#include "host/saved/bytes_of.hpp"
#include "kernels/cpu/prefetch.hpp"

namespace bitsift {
namespace {

constexpr uint64_t kNarrowChunks = chunk_key_of(kNarrowValues.high) + 1 - kZeroKey;
// A node and a bucket of the hash table, and what malloc adds to them and to the chunk's bytes.
constexpr uint64_t kBytesPerChunk = 112;

}  // namespace

ChunkMap::ChunkMap(const BitmapFile& file) {
  for (ChunkCursor cursor(file); cursor.key() != kEndKey; cursor.advance()) add(cursor.chunk());
}

uint64_t ChunkMap::footprint_of(const BitmapFile& file) {
  return file.saved().content_bytes() + file.fields().chunks * kBytesPerChunk +
         2 * kNarrowChunks * sizeof(Slot);
}

const ChunkMap::Slot& ChunkMap::find(uint64_t key) const {
  if (key - kZeroKey < narrow_.size()) return narrow_[key - kZeroKey];
  if (wide_.empty()) return empty_;
  const auto found = wide_.find(key);
  return found == wide_.end() ? empty_ : found->second;
}

ChunkMap::Slot& ChunkMap::find_or_make(uint64_t key) {
  const uint64_t index = key - kZeroKey;
  if (index >= kNarrowChunks) return wide_[key];
  if (index >= narrow_.size()) narrow_.resize(std::bit_ceil(index + 1));
  return narrow_[index];
}

void ChunkMap::add(const BitmapChunk& chunk) {
  Slot& slot = find_or_make(chunk.key);
  count_ -= slot.count;
  slot = {std::string(chunk.bytes), static_cast<uint32_t>(chunk.count()), chunk.form};
  count_ += slot.count;
}

bool ChunkMap::put(BitmapValue value, bool bit) {
  if (contains(value) == bit) return bit;
  const uint16_t offset = offset_of(value);
  Slot& slot = find_or_make(chunk_key_of(value));
  if (slot.form == ChunkForm::kRuns || (slot.form == ChunkForm::kOffsets && slot.count == kMostOffsets)) {
    ChunkBits bits;
    bits.assign(slot.chunk());
    slot = {std::string(bytes_of(bits.words)), slot.count, ChunkForm::kBits};
  }
  if (slot.form == ChunkForm::kBits) {
    slot.bytes[offset / 8] = static_cast<char>(slot.bytes[offset / 8] ^ 1 << offset % 8);
  } else if (const size_t at = slot.chunk().rank(offset) * sizeof offset; bit) {
    slot.bytes.insert(at, bytes_of(std::span(&offset, 1)));
  } else {
    slot.bytes.erase(at, sizeof offset);
  }
  slot.count += bit ? 1 : -1;
  count_ += bit ? 1 : -1;
  if (slot.count == 0 && wide_.erase(chunk_key_of(value)) == 0) {
    slot = {};
    slot.bytes.shrink_to_fit();
  }
  return !bit;
}

bool ChunkMap::contains(BitmapValue value) const {
  return find(chunk_key_of(value)).chunk().contains(offset_of(value));
}

// Each pass fetches ahead what it needs, so that no load from memory waits for another.
void ChunkMap::contains(const Rows& rows, uint8_t* bits) const {
  BitmapChunk chunks[kBatchRows];
  const char* places[kBatchRows];
  const auto wanted = [&](size_t i) { return offset_of(rows.integers[i]); };
  for (size_t i = 0; i < rows.size; ++i) {
    chunks[i] = find(chunk_key_of(value_of(rows.lane, rows.integers[i]))).chunk();
    places[i] = chunks[i].bytes.data() + (chunks[i].bytes.size() * wanted(i) >> kChunkBits);
  }
  const auto place = [&](size_t i) { return places[i]; };
  cpu::for_each_prefetched(rows.size, true, place, [&](size_t i) {
    if (chunks[i].form != ChunkForm::kOffsets || chunks[i].bytes.empty()) return;
    const char* const near = chunks[i].bytes.data() + chunks[i].guess_rank(wanted(i)) * sizeof(uint16_t);
    __builtin_prefetch(near - kRankWindowBytes / 2);
    __builtin_prefetch(near + kRankWindowBytes / 2);
  });
  for (size_t i = 0; i < rows.size; ++i) bits[i] = chunks[i].contains(wanted(i));
}

void ChunkMap::pass_chunks(ChunkSink& sink) const {
  std::vector<uint64_t> keys;
  for (size_t index = 0; index < narrow_.size(); ++index) {
    if (narrow_[index].count > 0) keys.push_back(kZeroKey + index);
  }
  for (const auto& [key, slot] : wide_) keys.push_back(key);
  std::ranges::sort(keys);
  for (const uint64_t key : keys) {
    const BitmapChunk chunk = find(key).chunk(key);
    if (chunk.form == ChunkForm::kRuns) {
      sink.add(chunk);
    } else if (chunk.form == ChunkForm::kBits) {
      encode_bits(key, chunk.words(), sink);
    } else {
      uint16_t offsets[kMostOffsets];
      encode_offsets(key, {offsets, chunk.list(offsets)}, sink);
    }
  }
}

}  // namespace bitsift
