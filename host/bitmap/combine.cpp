#include "host/bitmap/combine.hpp"

#include <algorithm>
#include <queue>

#include "host/bitmap/encoder.hpp"
#include "host/saved/bytes_of.hpp"

namespace bitsift {
namespace {

using cpu::BitOp;

// Sorting so few is faster than clearing and scanning a chunk's bits.
constexpr size_t kFewOffsets = 64;

// The chunks that have one key, in the order of their inputs. For kDiff, the first input is among them.
using Group = std::span<const BitmapChunk>;

// Whether the result has a value that so many inputs hold.
bool takes(BitmapOp op, size_t inputs, size_t holders, bool first_holds) {
  if (op == BitmapOp::kAnd) return holders == inputs;
  if (op == BitmapOp::kXor) return holders % 2 == 1;
  return op == BitmapOp::kOr || (holders == 1 && (first_holds || op == BitmapOp::kOne));
}

// Returns false if they are not few.
bool combine_few(BitmapOp op, Group group, ChunkSink& sink) {
  uint16_t all[kFewOffsets];
  uint16_t* end = all;
  for (const BitmapChunk& chunk : group) {
    if (chunk.form == ChunkForm::kBits || end - all + chunk.count() > kFewOffsets) return false;
    end += chunk.list(end);
  }
  std::sort(all, end);
  uint16_t* kept = all;
  for (uint16_t *at = all, *next = all; at != end; at = next) {
    while (next != end && *next == *at) ++next;
    if (takes(op, group.size(), next - at, group[0].contains(*at))) *kept++ = *at;
  }
  encode_offsets(group[0].key, {all, kept}, sink);
  return true;
}

void keep_singles(Group others, ChunkBits& seen) {
  ChunkBits repeated{};
  for (const BitmapChunk& chunk : others) {
    ChunkBits again = seen;
    again.combine(BitOp::kAnd, chunk);
    cpu::combine_bits(BitOp::kOr, repeated.words, again.words);
    seen.combine(BitOp::kOr, chunk);
  }
  cpu::combine_bits(BitOp::kAndNot, seen.words, repeated.words);
}

void combine_group(BitmapOp op, Group group, ChunkSink& sink) {
  if (group.size() == 1) return sink.add(group[0]);
  if (combine_few(op, group, sink)) return;
  ChunkBits bits;
  bits.assign(group[0]);
  if (op == BitmapOp::kOne) {
    keep_singles(group.subspan(1), bits);
  } else {
    constexpr std::array kBitOps{BitOp::kAnd, BitOp::kOr, BitOp::kXor, BitOp::kAndNot};
    for (const BitmapChunk& chunk : group.subspan(1)) bits.combine(kBitOps[static_cast<size_t>(op)], chunk);
  }
  encode_bits(group[0].key, bits.words, sink);
}

}  // namespace

void combine_chunks(BitmapOp op, std::span<const BitmapFile> inputs, uint64_t first_key, uint64_t end_key,
                    ChunkSink& sink) {
  using Place = std::pair<uint64_t, size_t>;  // a key and an input
  std::priority_queue<Place, std::vector<Place>, std::greater<>> places;
  std::vector<ChunkCursor> cursors;
  uint64_t farthest = 0;
  const auto enter = [&](size_t input) {
    places.emplace(cursors[input].key(), input);
    farthest = std::max(farthest, cursors[input].key());
  };
  for (const BitmapFile& input : inputs) {
    cursors.emplace_back(input, first_key);
    enter(cursors.size() - 1);
  }

  std::vector<size_t> members;
  std::vector<BitmapChunk> group;
  for (;;) {
    // The least key that the result can have. Inputs that are behind it skip ahead, past whole blocks unread.
    const auto [least, behind] = places.top();
    const uint64_t key = op == BitmapOp::kAnd ? farthest : op == BitmapOp::kDiff ? cursors[0].key() : least;
    if (key >= end_key) return;
    if (least < key) {
      places.pop();
      cursors[behind].seek(key);
      enter(behind);
      continue;
    }
    members.clear();
    group.clear();
    for (; !places.empty() && places.top().first == key; places.pop()) {
      members.push_back(places.top().second);
      group.push_back(cursors[members.back()].chunk());
    }
    combine_group(op, group, sink);
    for (const size_t input : members) {
      cursors[input].advance();
      enter(input);
    }
  }
}

void complement_chunks(const BitmapFile& input, ValueRange range, ChunkSink& sink) {
  if (range.low > range.high) return;
  ChunkCursor cursor(input, chunk_key_of(range.low));
  for (uint64_t key = chunk_key_of(range.low); key <= chunk_key_of(range.high); ++key) {
    const OffsetRun run{offset_of(std::max(range.low, first_value_of(key))),
                        offset_of(std::min(range.high, first_value_of(key + 1) - 1))};
    const bool is_in_input = cursor.key() == key;
    if (!is_in_input && run.last - run.first + 1 == kChunkValues) {
      sink.add({key, ChunkForm::kRuns, bytes_of(std::span(&run, 1))});
      continue;
    }
    ChunkBits bits{};
    bits.set_run(run);
    if (is_in_input) {
      bits.combine(BitOp::kAndNot, cursor.chunk());
      cursor.advance();
    }
    encode_bits(key, bits.words, sink);
  }
}

}  // namespace bitsift
