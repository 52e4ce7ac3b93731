#include "datagen/keys.hpp"

#include <array>
#include <bit>
#include <charconv>

#include "datagen/random.hpp"
#include "datagen/text.hpp"
#include "datagen/words.hpp"

namespace bitsift::datagen {
namespace {

constexpr int kShortestQuery = 30;
constexpr int kLongestQuery = 60;

// The seventh client is one, so a top ten shows both families.
bool has_ipv6(uint64_t rank) { return rank % 16 == 6; }

// The first five groups after the prefix hold all 64 bits. No group is zero, so none is shortened to "::".
char* put_ipv6(char* out, uint64_t rank) {
  out = put(out, "2001:db8");
  uint64_t bits = mix(rank);
  for (int group = 0; group < 6; ++group, bits = std::rotr(bits, 15)) {
    *out++ = ':';
    out = std::to_chars(out, out + 4, (bits & 0x7fff) + 1, 16).ptr;
  }
  return out;
}

int64_t integer_key(const Dataset& data, uint64_t rank) {
  if (data.encoding == Binary::kI32) return static_cast<int32_t>(scramble<32>(rank));
  return static_cast<int64_t>(data.bits == 63 ? scramble<63>(rank) : scramble<32>(rank));
}

}  // namespace

char* put_client(char* out, uint64_t rank) {
  return has_ipv6(rank) ? put_ipv6(out, rank) : put_ipv4(out, scramble<32>(rank));
}

// The first words spell the scrambled rank; the others only fill the query out.
char* put_query(char* out, uint64_t rank) {
  constexpr uint64_t kLengths = kLongestQuery - kLongestWord - kShortestQuery + 1;
  const uint64_t identity = scramble<kQueryBits>(rank);
  uint64_t filler = mix(identity);
  const char* const enough = out + kShortestQuery + filler % kLengths;
  for (unsigned shift = 0; shift < kQueryBits; shift += 8) out = put_word(out, identity >> shift, ' ');
  for (; out <= enough; filler = std::rotr(filler, 8)) out = put_word(out, filler, ' ');
  return out - 1;
}

PrintedKey printed_key(const Dataset& data, uint64_t rank) {
  if (data.kind == Kind::kInts) return {integer_key(data, rank), std::to_string(integer_key(data, rank))};
  std::array<char, 2 * kLongestQuery> buffer{};
  char* const text = buffer.data();
  if (data.kind == Kind::kQueries) return {.text = {text, put_query(text, rank)}};
  if (data.kind != Kind::kIps && has_ipv6(rank)) return {.text = {text, put_ipv6(text, rank)}};
  const uint64_t address = scramble<32>(rank);
  return {static_cast<int64_t>(address), {text, put_ipv4(text, address)}};
}

}  // namespace bitsift::datagen
