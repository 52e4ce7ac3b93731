#include "host/bitmap/block.hpp"

namespace bitsift {
namespace {

// A chunk's tag has its form in the low bits, and above them its number of entries, less one.
constexpr unsigned kFormBits = 2;

size_t entry_bytes(ChunkForm form) {
  if (form == ChunkForm::kBits) return kChunkBytes;
  return form == ChunkForm::kRuns ? sizeof(OffsetRun) : sizeof(uint16_t);
}

size_t padding(ChunkForm form, size_t position) {
  return form == ChunkForm::kBits ? (0 - position) % sizeof(uint64_t) : 0;
}

}  // namespace

void BlockPacker::add_varint(uint64_t value) {
  for (; value >= 0x80; value >>= 7) *at_++ = static_cast<char>(value | 0x80);
  *at_++ = static_cast<char>(value);
}

BitmapChunk BlockPacker::add(const BitmapChunk& chunk) {
  add_varint(chunk.key - key_);
  key_ = chunk.key;
  add_varint((chunk.bytes.size() / entry_bytes(chunk.form) - 1) << kFormBits |
             static_cast<size_t>(chunk.form));
  while (padding(chunk.form, at_ - start_) != 0) *at_++ = 0;
  const std::string_view copy(at_, chunk.bytes.size());
  at_ += chunk.bytes.copy(at_, copy.size());
  return {chunk.key, chunk.form, copy};
}

// Of at most 56 bits, so no sum or product of it overflows.
std::optional<uint64_t> BlockParser::next_varint() {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 56 && !ended(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes_[at_++]);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  return {};
}

std::optional<BitmapChunk> BlockParser::next() {
  const std::optional<uint64_t> step = next_varint();
  const std::optional<uint64_t> tag = next_varint();
  if (!step || !tag) return {};
  const auto form = static_cast<ChunkForm>(*tag % (1U << kFormBits));
  const size_t entries = (*tag >> kFormBits) + 1;
  const size_t size = entries * entry_bytes(form);
  const size_t start = at_ + padding(form, at_);
  if (form > ChunkForm::kBits || entries > kMostOffsets || size > kChunkBytes ||
      start + size > bytes_.size()) {
    return {};
  }
  at_ = start + size;
  key_ += *step;
  return BitmapChunk{key_, form, {bytes_.data() + start, size}};
}

}  // namespace bitsift
