#include "host/bitmap/encoder.hpp"

#include "host/saved/bytes_of.hpp"

namespace bitsift {
namespace {

// Runs must take less room than bits.
constexpr size_t kMostRuns = kChunkBytes / sizeof(OffsetRun) - 1;

// Marks each bit that differs from the one before it. Gives up once there are too many for runs, which for
// scattered bits is within the first pieces.
bool find_edges(ChunkWords words, ChunkBits& edges) {
  constexpr size_t kPieceWords = 128;
  edges.words[0] = words[0] ^ words[0] << 1;
  size_t count = 0;
  for (size_t start = 0; start < kChunkWords && count <= 2 * kMostRuns; start += kPieceWords) {
    for (size_t i = start + (start == 0); i < start + kPieceWords; ++i) {
      edges.words[i] = words[i] ^ (words[i] << 1 | words[i - 1] >> 63);
    }
    count += cpu::count_bits(std::span(edges.words).subspan(start, kPieceWords));
  }
  return count <= 2 * kMostRuns;
}

// For more than kMostOffsets values.
void encode_dense(uint64_t key, ChunkWords words, ChunkSink& sink) {
  ChunkBits edges;
  if (!find_edges(words, edges)) return sink.add({key, ChunkForm::kBits, bytes_of(words)});
  uint16_t ends[2 * kMostRuns + 1];
  size_t count = BitmapChunk{key, ChunkForm::kBits, bytes_of(edges.words)}.list(ends);
  for (size_t i = 1; i < count; i += 2) --ends[i];
  if (count % 2 == 1) ends[count++] = kChunkValues - 1;
  sink.add({key, ChunkForm::kRuns, bytes_of(std::span(ends, count))});
}

// For at most kMostOffsets values.
void encode_sparse(uint64_t key, std::span<const uint16_t> offsets, ChunkSink& sink) {
  if (offsets.empty()) return;
  uint16_t count = 1;
  for (size_t i = 1; i < offsets.size(); ++i)
    count += static_cast<uint16_t>(offsets[i] - offsets[i - 1]) != 1;
  if (count * sizeof(OffsetRun) >= offsets.size_bytes()) {
    return sink.add({key, ChunkForm::kOffsets, bytes_of(offsets)});
  }
  OffsetRun runs[kMostRuns];
  OffsetRun* run = runs;
  *run = {offsets[0], offsets[0]};
  for (const uint16_t offset : offsets.subspan(1)) {
    if (offset != run->last + 1) (++run)->first = offset;
    run->last = offset;
  }
  sink.add({key, ChunkForm::kRuns, bytes_of(std::span(runs, count))});
}

}  // namespace

void encode_bits(uint64_t key, ChunkWords words, ChunkSink& sink) {
  const size_t count = cpu::count_bits(words);
  if (count == 0) return;
  if (count > kMostOffsets) return encode_dense(key, words, sink);
  uint16_t offsets[kMostOffsets];
  BitmapChunk{key, ChunkForm::kBits, bytes_of(words)}.list(offsets);
  encode_sparse(key, {offsets, count}, sink);
}

void encode_offsets(uint64_t key, std::span<const uint16_t> offsets, ChunkSink& sink) {
  if (offsets.size() <= kMostOffsets) return encode_sparse(key, offsets, sink);
  ChunkBits bits;
  bits.assign({key, ChunkForm::kOffsets, bytes_of(offsets)});
  encode_dense(key, bits.words, sink);
}

}  // namespace bitsift
