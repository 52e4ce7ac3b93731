#include "kernels/cpu/md5.hpp"

#include <md5.h>

#include <algorithm>
#include <cmath>

#include "kernels/bytes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/md5.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Each step of MD5 waits for the one before, so one text leaves the processor idle. Here every lane of a
// vector hashes a text of its own, if that fits one block.
HWY_BEFORE_NAMESPACE();
namespace bitsift::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kTexts = 16;
constexpr size_t kBlockWords = 16;
constexpr size_t kMostBytesInABlock = 55;
using Words = hn::CappedTag<uint32_t, kTexts>;
using Vector = hn::Vec<Words>;

// The same word of every text lies together.
using Blocks = uint32_t[kBlockWords][kTexts];

template <size_t kStep>
HWY_INLINE Vector steps_from(Vector a, Vector b, Vector c, Vector d, const uint32_t* blocks,
                             const uint32_t* sines) {
  constexpr size_t kRound = kStep / 16;
  constexpr size_t kWords[] = {kStep, 5 * kStep + 1, 3 * kStep + 5, 7 * kStep};
  constexpr int kShifts[][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
  const Vector mixed = kRound == 0   ? hn::Xor(d, hn::And(b, hn::Xor(c, d)))
                       : kRound == 1 ? hn::Xor(c, hn::And(d, hn::Xor(b, c)))
                       : kRound == 2 ? hn::Xor(b, hn::Xor(c, d))
                                     : hn::Xor(c, hn::Or(b, hn::Not(d)));
  const Vector word = hn::Load(Words(), blocks + kWords[kRound] % kBlockWords * kTexts);
  const Vector sum = hn::Add(mixed, hn::Add(a, hn::Add(word, hn::Set(Words(), sines[kStep]))));
  const Vector next = hn::Add(b, hn::RotateRight<32 - kShifts[kRound][kStep % 4]>(sum));
  if constexpr (kStep == 60) {
    return next;  // the last three steps change only the other words
  } else {
    return steps_from<kStep + 1>(d, next, b, c, blocks, sines);
  }
}

HWY_INLINE void lay_out(std::string_view text, size_t lane, Blocks& blocks) {
  const size_t whole = text.size() / 4;
  for (size_t word = 0; word < whole; ++word) blocks[word][lane] = load<uint32_t>(text.data() + 4 * word);
  // The last four bytes, of which those that make no whole word stay, before the end mark.
  uint64_t last = 0;
  if (whole > 0) {
    last = load<uint32_t>(text.data() + text.size() - 4);
  } else {
    for (const char byte : text) last = last >> 8 | uint64_t{static_cast<uint8_t>(byte)} << 24;
  }
  blocks[whole][lane] = static_cast<uint32_t>((last | uint64_t{0x80} << 32) >> (32 - 8 * (text.size() % 4)));
  blocks[kBlockWords - 2][lane] = static_cast<uint32_t>(8 * text.size());
}

void hash_in_lanes(std::span<const std::string_view> texts, const uint32_t* sines, uint32_t* words) {
  for (size_t first = 0; first < texts.size(); first += kTexts) {
    const auto group = texts.subspan(first, std::min(kTexts, texts.size() - first));
    HWY_ALIGN Blocks blocks = {};
    for (size_t lane = 0; lane < group.size(); ++lane) {
      if (group[lane].size() <= kMostBytesInABlock) lay_out(group[lane], lane, blocks);
    }
    HWY_ALIGN uint32_t hashed[kTexts];
    const Words tag;
    for (size_t lane = 0; lane < group.size(); lane += hn::Lanes(tag)) {
      const Vector start = hn::Set(tag, 0x67452301);
      const Vector end = steps_from<0>(start, hn::Set(tag, 0xEFCDAB89), hn::Set(tag, 0x98BADCFE),
                                       hn::Set(tag, 0x10325476), &blocks[0][lane], sines);
      hn::Store(hn::Add(start, end), tag, hashed + lane);
    }
    for (size_t lane = 0; lane < group.size(); ++lane) {
      words[first + lane] = group[lane].size() <= kMostBytesInABlock ? hashed[lane] : md5(group[lane])[0];
    }
  }
}

}  // namespace
}  // namespace bitsift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bitsift::cpu {

HWY_EXPORT(hash_in_lanes);

std::array<uint32_t, 4> md5(std::string_view text) {
  MD5_CTX context;
  MD5Init(&context);
  MD5Update(&context, reinterpret_cast<const uint8_t*>(text.data()), text.size());
  std::array<uint32_t, 4> words;
  MD5Final(reinterpret_cast<uint8_t*>(words.data()), &context);
  return words;
}

void first_md5_words(std::span<const std::string_view> texts, uint32_t* words) {
  static const auto sines = [] {
    std::array<uint32_t, 64> table;
    for (int step = 0; step < 64; ++step)
      table[step] = static_cast<uint32_t>(0x1p32 * std::abs(std::sin(step + 1)));
    return table;
  }();
  HWY_DYNAMIC_DISPATCH(hash_in_lanes)(texts, sines.data(), words);
}

}  // namespace bitsift::cpu
#endif
