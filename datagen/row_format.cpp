#include "datagen/row_format.hpp"

#include <bit>
#include <cstring>

#include "datagen/keys.hpp"
#include "datagen/random.hpp"
#include "datagen/text.hpp"
#include "datagen/web_log.hpp"

namespace bitsift::datagen {
namespace {

using Ranks = std::span<const uint64_t>;

constexpr size_t kNumberRoom = 24;
constexpr size_t kQueryRoom = 80;

template <typename PutKey>
RowFormat key_lines(size_t row_room, PutKey put_key) {
  return {row_room, [put_key](char* out, uint64_t /*first_row*/, Ranks ranks) {
            for (const uint64_t rank : ranks) out = put(put_key(out, rank), "\n");
            return out;
          }};
}

template <typename Word, unsigned Bits>
RowFormat binary_integers() {
  static_assert(std::endian::native == std::endian::little);
  return {sizeof(Word), [](char* out, uint64_t /*first_row*/, Ranks ranks) {
            for (const uint64_t rank : ranks) {
              const auto word = static_cast<Word>(scramble<Bits>(rank));
              std::memcpy(out, &word, sizeof word);
              out += sizeof word;
            }
            return out;
          }};
}

template <unsigned Bits>
RowFormat integers(Binary encoding) {
  if (encoding == Binary::kU32 || encoding == Binary::kI32) return binary_integers<uint32_t, Bits>();
  if (encoding != Binary::kNone) return binary_integers<uint64_t, Bits>();
  return key_lines(kNumberRoom,
                   [](char* out, uint64_t rank) { return put_decimal(out, scramble<Bits>(rank)); });
}

}  // namespace

RowFormat row_format(const Dataset& data) {
  switch (data.kind) {
    case Kind::kLog:
      return {WebLog::kLineRoom, std::bind_front(&WebLog::put_combined, WebLog(data.seed))};
    case Kind::kJsonl:
      return {WebLog::kLineRoom, std::bind_front(&WebLog::put_json, WebLog(data.seed))};
    case Kind::kIps:
      return key_lines(kNumberRoom,
                       [](char* out, uint64_t rank) { return put_ipv4(out, scramble<32>(rank)); });
    case Kind::kQueries:
      return key_lines(kQueryRoom, put_query);
    case Kind::kInts:
      break;
  }
  return data.bits == 63 ? integers<63>(data.encoding) : integers<32>(data.encoding);
}

}  // namespace bitsift::datagen
