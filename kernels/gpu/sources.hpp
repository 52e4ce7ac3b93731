#pragma once

// The three forms in which keys reach the device. Each is cut into items, one for a device thread, and
// tells a visitor what an item holds.

#include <cstdint>

#include "kernels/cells.hpp"
#include "kernels/key_spec.hpp"
#include "kernels/long_keys.hpp"
#include "kernels/parse.hpp"

namespace bitsift::gpu {

struct Key {
  Number number;  // its lane is kBytes for text
  const char* text = nullptr;
  uint32_t size = 0;
  uint64_t payload = 1;

  // Eight bytes of the text, with zeros past its end. A device can load only aligned words, so it takes two.
  BITSIFT_HOST_DEVICE uint64_t word_at(size_t offset) const {
    if (offset >= size) return 0;
    const auto skew = static_cast<unsigned>(reinterpret_cast<uintptr_t>(text + offset) % 8);
    const auto* const words = reinterpret_cast<const uint64_t*>(text + offset - skew);
    const uint64_t word = words[0] >> 8 * skew | words[1] << 1 << (63 - 8 * skew);
    return size - offset >= 8 ? word : word & ~(~uint64_t{0} << 8 * (size - offset));
  }
};

// A chunk of text, as it was read. An item is the records that start in one segment.
struct TextSource {
  static constexpr uint32_t kSegmentBytes = 128;

  const char* text = nullptr;  // aligned to 8, and padded
  uint32_t size = 0;
  char line_end = '\n';
  char split = '\n';
  uint32_t field = 0;  // 0 for the whole record
  FieldRule rule;
  KeyType type = KeyType::kAuto;
  uint64_t payload = 1;

  size_t items() const { return (size + kSegmentBytes - 1) / kSegmentBytes; }

  template <typename Visitor>
  BITSIFT_HOST_DEVICE void visit(size_t item, Visitor& visitor) const {
    const uint32_t first = static_cast<uint32_t>(item) * kSegmentBytes;
    const uint32_t last = size - first < kSegmentBytes ? size : first + kSegmentBytes;
    for (uint32_t start = first == 0 ? 0 : next_end(first - 1, last) + 1; start < last;) {
      const uint32_t end = next_end(start, size);
      if (text[end] == line_end) visitor.line();
      const bool crlf = end > start && text[end] == '\n' && text[end - 1] == '\r';
      if (end - crlf > start) visit_record(text + start, text + end - crlf, visitor);
      start = end + 1;
    }
  }

 private:
  // The first record end from `from` on, or some place not before `limit`. It reads eight bytes at a step.
  BITSIFT_HOST_DEVICE uint32_t next_end(uint32_t from, uint32_t limit) const {
    constexpr uint64_t kEachByte = 0x0101010101010101;
    constexpr uint64_t kLowBits = 0x7F * kEachByte;
    const auto zero_bytes = [](uint64_t word) { return ~(((word & kLowBits) + kLowBits) | word | kLowBits); };
    uint64_t wanted = ~uint64_t{0} << from % 8 * 8;
    for (uint32_t at = from / 8 * 8; at < limit; at += 8, wanted = ~uint64_t{0}) {
      const uint64_t word = *reinterpret_cast<const uint64_t*>(text + at);
      const uint64_t ends = wanted & (zero_bytes(word ^ static_cast<uint8_t>(line_end) * kEachByte) |
                                      zero_bytes(word ^ static_cast<uint8_t>(split) * kEachByte));
      if (ends != 0) return at + count_ones((ends - 1) & ~ends) / 8;
    }
    return limit;
  }

  template <typename Visitor>
  BITSIFT_HOST_DEVICE void visit_record(const char* begin, const char* end, Visitor& visitor) const {
    const Text key = field == 0 ? Text{begin, end} : find_field({begin, end}, field, rule);
    if (key.begin == key.end) {
      if (!is_all_blank(begin, end)) visitor.keyless(static_cast<uint32_t>(begin - text));
      return;
    }
    const Number number = type == KeyType::kAuto   ? parse_plain_number(key.begin, key.end)
                          : type == KeyType::kInt  ? parse_any_integer(key.begin, key.end)
                          : type == KeyType::kText ? Number{}
                                                   : parse_plain_ipv4(key.begin, key.end);
    const auto key_size = static_cast<uint32_t>(key.end - key.begin);
    if (number.lane == Lane::kBytes && (type > KeyType::kText || key_size > kHeadBytes)) {
      visitor.needs_host();
    } else {
      visitor.key({number, key.begin, key_size, payload});
    }
  }
};

// Raw integers. An item takes every so-manyth, so that neighbouring threads read neighbouring words.
struct BinarySource {
  static constexpr uint32_t kPerItem = 8;

  const void* values = nullptr;
  uint32_t count = 0;
  Binary type = Binary::kU32;
  uint64_t payload = 1;

  BITSIFT_HOST_DEVICE size_t items() const { return (count + kPerItem - 1) / kPerItem; }

  template <typename Visitor>
  BITSIFT_HOST_DEVICE void visit(size_t item, Visitor& visitor) const {
    for (size_t i = item; i < count; i += items()) {
      const uint64_t value = type == Binary::kU32 ? uint64_t{static_cast<const uint32_t*>(values)[i]}
                             : type == Binary::kI32
                                 ? static_cast<uint64_t>(static_cast<const int32_t*>(values)[i])
                                 : static_cast<const uint64_t*>(values)[i];
      const bool negative = (type == Binary::kI32 || type == Binary::kI64) && value >> 63 != 0;
      visitor.key({{lane_of_integer(value, negative), value}, nullptr, 0, payload});
    }
  }
};

// Rows that the host has parsed. Their descriptions fill a buffer from the front, and texts from the back.
struct RowSource {
  struct Row {
    uint64_t value;  // for text, its offset in the buffer
    uint64_t payload;
    uint32_t size;
    Lane lane;
  };

  const char* buffer = nullptr;
  uint32_t count = 0;

  size_t items() const { return count; }

  template <typename Visitor>
  BITSIFT_HOST_DEVICE void visit(size_t item, Visitor& visitor) const {
    const Row& row = reinterpret_cast<const Row*>(buffer)[item];
    visitor.key(
        {{row.lane, row.value}, buffer + (row.lane == Lane::kBytes ? row.value : 0), row.size, row.payload});
  }
};

}  // namespace bitsift::gpu
