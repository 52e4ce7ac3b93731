#include "kernels/cpu/jump.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/jump.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bitsift::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// A group jumps until the last of its keys has left the buckets. A larger one would wait longer for that key,
// and a smaller one for each division.
constexpr size_t kGroup = 32;

void jump_in_lanes(std::span<const uint64_t> keys, uint32_t buckets, uint32_t* found) {
  const hn::CappedTag<double, kGroup> tag;
  const hn::Rebind<int32_t, decltype(tag)> integers;
  const auto limit = hn::Set(tag, buckets);
  const auto one = hn::Set(tag, 1);
  for (size_t first = 0; first < keys.size(); first += kGroup) {
    const size_t size = std::min(kGroup, keys.size() - first);
    HWY_ALIGN uint64_t states[kGroup];
    for (size_t i = 0; i < kGroup; ++i) states[i] = keys[first + std::min(i, size - 1)];
    HWY_ALIGN double landed[kGroup] = {};  // the last jump, which may be to `limit`
    HWY_ALIGN double inside[kGroup] = {};  // the last that was not
    for (;;) {
      HWY_ALIGN int32_t draws[kGroup];
      for (size_t i = 0; i < kGroup; ++i) {
        states[i] = states[i] * 2862933555777941757 + 1;
        draws[i] = static_cast<int32_t>(states[i] >> 33);
      }
      auto least = limit;
      for (size_t i = 0; i < kGroup; i += hn::Lanes(tag)) {
        const auto draw = hn::Add(hn::PromoteTo(tag, hn::Load(integers, draws + i)), one);
        const auto reach =
            hn::Mul(hn::Add(hn::Load(tag, landed + i), one), hn::Div(hn::Set(tag, 0x1p31), draw));
        const auto next = hn::Floor(hn::Min(reach, limit));
        hn::Store(next, tag, landed + i);
        hn::Store(hn::IfThenElse(hn::Lt(next, limit), next, hn::Load(tag, inside + i)), tag, inside + i);
        least = hn::Min(least, next);
      }
      if (hn::AllTrue(tag, hn::Eq(least, limit))) break;
    }
    for (size_t i = 0; i < size; ++i) found[first + i] = static_cast<int32_t>(inside[i]);
  }
}

}  // namespace
}  // namespace bitsift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bitsift::cpu {

HWY_EXPORT(jump_in_lanes);

void jump_hashes(std::span<const uint64_t> keys, uint32_t buckets, uint32_t* found) {
  HWY_DYNAMIC_DISPATCH(jump_in_lanes)(keys, buckets, found);
}

}  // namespace bitsift::cpu
#endif
