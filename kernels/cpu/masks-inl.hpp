// Searches of padded text, 64 bytes at a time. Highway includes this once for each instruction set.

#if defined(BITSIFT_MASKS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BITSIFT_MASKS_INL
#undef BITSIFT_MASKS_INL
#else
#define BITSIFT_MASKS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <bit>

#include "kernels/cpu/instruction_set.hpp"
#include "kernels/cpu/spans.hpp"

HWY_BEFORE_NAMESPACE();
namespace bitsift::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A bit for each of the 64 bytes at `at` that `test(tag, address)` marks in the vector there.
template <typename Test>
HWY_INLINE uint64_t find_where(const char* at, Test test) {
  const hn::CappedTag<uint8_t, 64> d;
  uint64_t found = 0;
  for (size_t i = 0; i < 64; i += hn::Lanes(d)) {
    uint64_t part = 0;
    hn::StoreMaskBits(d, test(d, reinterpret_cast<const uint8_t*>(at) + i),
                      reinterpret_cast<uint8_t*>(&part));
    found |= part << i;
  }
  return found;
}

// Those that are one of the bytes given.
template <typename... Bytes>
HWY_INLINE uint64_t find_bytes(const char* at, char first, Bytes... others) {
  return find_where(at, [&](auto d, const uint8_t* address) HWY_ATTR {
    const auto bytes = hn::LoadU(d, address);
    auto matches = hn::Eq(bytes, hn::Set(d, first));
    ((matches = hn::Or(matches, hn::Eq(bytes, hn::Set(d, others)))), ...);
    return matches;
  });
}

// The bits from `count` up.
HWY_INLINE uint64_t bits_from(size_t count) { return (0 - uint64_t{count < 64}) << (count & 63); }

// The position of the lowest bit, or 64.
HWY_INLINE unsigned lowest(uint64_t bits) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2  // GCC gives std::countr_zero a branch here
  return static_cast<unsigned>(_tzcnt_u64(bits));
#else
  return std::countr_zero(bits);
#endif
}

// The position of the set bit that has `skip` below it, among 128. No branch follows
// which half has it.
HWY_INLINE size_t nth_lowest(uint64_t low, uint64_t high, size_t skip) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
  if (HWY_TARGET < HWY_AVX2 || has_fast_pdep) [[likely]] {
    const size_t in_low = hwy::PopCount(low);
    const uint64_t is_high = 0 - uint64_t{skip >= in_low};
    const uint64_t wanted = uint64_t{1} << ((skip - (in_low & is_high)) & 63);
    return (64 & is_high) + lowest(_pdep_u64(wanted, low ^ ((low ^ high) & is_high)));
  }
#endif
  for (; skip > 0; --skip) {
    high &= high - (low == 0);
    low &= low - 1;
  }
  return lowest(low) + (lowest(high) & (0 - uint64_t{low == 0}));
}

template <int kCount>
HWY_INLINE void list_lowest(uint64_t& bits, uint32_t base, uint32_t* out) {
  for (int i = 0; i < kCount; ++i) {
    out[i] = opaque(base + lowest(bits));
    bits &= bits - 1;
  }
}

// Writes `base` plus the position of each bit, and returns how many. Positions are written in fixed
// groups, whether or not there are that many, so that no branch follows the length of a single line.
template <int kUsual>
HWY_INLINE size_t list_ends(uint64_t bits, uint32_t base, uint32_t* out) {
  const size_t count = hwy::PopCount(bits);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL  // which can compress bytes
  if constexpr (kUsual > 2) {
    const hn::ScalableTag<uint8_t> bytes;
    const hn::ScalableTag<uint32_t> words;
    const hn::Rebind<uint8_t, decltype(words)> quarter;
    const auto mask = hn::LoadMaskBits(bytes, reinterpret_cast<const uint8_t*>(&bits));
    const auto positions = hn::Compress(hn::Iota(bytes, 0), mask);
    const auto write = [&](auto sixteen, uint32_t* to) HWY_ATTR {
      hn::StoreU(hn::Add(hn::PromoteTo(words, sixteen), hn::Set(words, base)), words, to);
    };
    write(hn::LowerHalf(hn::LowerHalf(positions)), out);
    if (count > 16) {
      const auto upper = hn::UpperHalf(hn::Half<decltype(bytes)>(), positions);
      write(hn::UpperHalf(quarter, hn::LowerHalf(positions)), out + 16);
      write(hn::LowerHalf(upper), out + 32);
      write(hn::UpperHalf(quarter, upper), out + 48);
    }
    return count;
  }
#endif
  list_lowest<kUsual>(bits, base, out);
  for (size_t done = kUsual; done < count; done += 4) list_lowest<4>(bits, base, out + done);
  return count;
}

// Calls `list` with a constant: the ends that 64 bytes of such records seldom exceed.
template <typename List>
HWY_INLINE auto with_usual_ends(size_t record_size, List list) {
  if (record_size > 96) return list(std::integral_constant<int, 1>());
  if (record_size > 40) return list(std::integral_constant<int, 2>());
  if (record_size > 17) return list(std::integral_constant<int, 4>());
  if (record_size > 12) return list(std::integral_constant<int, 6>());
  return list(std::integral_constant<int, 8>());
}

// Each bit is the parity of those up to it. Of quotes, that is the bytes from an opening one to the last
// before its closing one.
HWY_INLINE uint64_t running_parity(uint64_t bits) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
  const hn::Full128<uint64_t> d;
  return hn::GetLane(hn::CLMulLower(hn::Set(d, bits), hn::Set(d, ~uint64_t{0})));
#else
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
#endif
}

// The bits below the lowest.
HWY_INLINE uint64_t below_lowest(uint64_t bits) { return (bits - 1) & ~bits; }

// The first of `wanted` from `at` on, or `end`, which is not before `at`.
template <typename... Bytes>
HWY_INLINE const char* find_first(const char* at, const char* end, Bytes... wanted) {
  for (;; at += 64) {
    const size_t offset = std::min<size_t>(lowest(find_bytes(at, wanted...)), end - at);
    if (offset < 64) return at + offset;
  }
}

}  // namespace bitsift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
