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

HWY_BEFORE_NAMESPACE();
namespace bitsift::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A bit for each of the 64 bytes at `at` that is one of `wanted`.
template <typename... Bytes>
HWY_INLINE uint64_t find_bytes(const char* at, char first, Bytes... others) {
  const hn::CappedTag<uint8_t, 64> d;
  uint64_t found = 0;
  for (size_t i = 0; i < 64; i += hn::Lanes(d)) {
    const auto bytes = hn::LoadU(d, reinterpret_cast<const uint8_t*>(at) + i);
    auto matches = hn::Eq(bytes, hn::Set(d, first));
    ((matches = hn::Or(matches, hn::Eq(bytes, hn::Set(d, others)))), ...);
    uint64_t part = 0;
    hn::StoreMaskBits(d, matches, reinterpret_cast<uint8_t*>(&part));
    found |= part << i;
  }
  return found;
}

// The bits from `count` up.
HWY_INLINE uint64_t bits_from(size_t count) { return count < 64 ? ~uint64_t{0} << count : 0; }

// The position of the lowest bit, or 64.
HWY_INLINE unsigned lowest(uint64_t bits) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2  // GCC gives std::countr_zero a branch here
  return static_cast<unsigned>(_tzcnt_u64(bits));
#else
  return std::countr_zero(bits);
#endif
}

HWY_INLINE unsigned nth_lowest(uint64_t bits, size_t skip) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX3  // some older processors have a very slow pdep
  return lowest(_pdep_u64(uint64_t{1} << (skip & 63), bits));
#else
  for (; skip > 0; --skip) bits &= bits - 1;
  return lowest(bits);
#endif
}

// The same among 128 bits, with no branch on which half has it.
HWY_INLINE size_t nth_lowest(uint64_t low, uint64_t high, size_t skip) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX3
  const size_t in_low = hwy::PopCount(low);
  const uint64_t is_high = 0 - uint64_t{skip >= in_low};
  return (64 & is_high) + nth_lowest(low ^ ((low ^ high) & is_high), skip - (in_low & is_high));
#else
  for (; skip > 0; --skip) {
    high &= high - (low == 0);
    low &= low - 1;
  }
  return lowest(low) + (lowest(high) & (0 - uint64_t{low == 0}));
#endif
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
