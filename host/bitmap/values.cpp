#include "host/bitmap/values.hpp"

#include <algorithm>
#include <utility>

#include "host/bitmap/encoder.hpp"

namespace bitsift {

ValueReader::ValueReader(const BitmapFile& file, ValueRange range)
    : type_(file.type()), range_(range), cursor_(file, chunk_key_of(range.low)) {}

bool ValueReader::list_next_chunk() {
  if (cursor_.key() > chunk_key_of(range_.high)) return false;
  base_ = first_value_of(cursor_.key());
  const uint16_t* first = offsets_.get();
  const uint16_t* end = first + cursor_.chunk().list(offsets_.get());
  if (base_ < range_.low) first = std::lower_bound(first, end, offset_of(range_.low));
  if (cursor_.key() == chunk_key_of(range_.high)) end = std::upper_bound(first, end, offset_of(range_.high));
  left_ = {first, end};
  cursor_.advance();
  return true;
}

Rows ValueReader::next() {
  Rows rows{.integers = keys_};
  while (rows.size < kBatchRows && (!left_.empty() || list_next_chunk())) {
    const Lane lane = lane_of(type_, base_);
    if (rows.size > 0 && lane != rows.lane) break;
    rows.lane = lane;
    const size_t count = std::min(left_.size(), kBatchRows - rows.size);
    const auto base = static_cast<uint64_t>(base_);
    std::ranges::transform(left_.first(count), keys_ + rows.size,
                           [=](uint16_t offset) { return base + offset; });
    left_ = left_.subspan(count);
    rows.size += count;
  }
  return rows;
}

void ChunkMaker::add(const Rows& rows) {
  for (const uint64_t key : std::span(rows.integers, rows.size)) {
    if (const uint64_t chunk_key = chunk_key_of(value_of(rows.lane, key)); chunk_key != key_) {
      flush();
      key_ = chunk_key;
    }
    offsets_[count_++] = offset_of(key);
  }
}

void ChunkMaker::add_bits(Lane lane, uint64_t first_key, std::span<const uint64_t> words) {
  flush();
  for (BitmapValue first = value_of(lane, first_key); !words.empty();) {
    const size_t start = offset_of(first) / 64;
    const size_t count = std::min(words.size(), kChunkWords - start);
    if (count == kChunkWords) {
      encode_bits(chunk_key_of(first), words.first<kChunkWords>(), sink_);
    } else {
      ChunkBits part{};
      std::ranges::copy(words.first(count), part.words.begin() + start);
      encode_bits(chunk_key_of(first), part.words, sink_);
    }
    words = words.subspan(count);
    first += 64 * count;
  }
}

void ChunkMaker::flush() { encode_offsets(key_, {offsets_.get(), std::exchange(count_, 0)}, sink_); }

}  // namespace bitsift
