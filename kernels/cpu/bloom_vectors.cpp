#include "kernels/cpu/bloom_vectors.hpp"

#include <xxhash.h>

#include <utility>

#include "kernels/bloom/hashes.hpp"
#include "kernels/bytes.hpp"
#include "kernels/cpu/prefetch.hpp"
#include "kernels/cpu/spans.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/bloom_vectors.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bitsift::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Without a vector multiplication of 64 bits, a compiler's stand-in is slower than the scalar one.
constexpr bool kMultipliesLongs = HWY_TARGET <= HWY_AVX3 || HWY_HAVE_SCALABLE;

constexpr size_t kTextsAtOnce = 128;

template <unsigned kBytes>
void hash_integers(std::span<const uint64_t> keys, uint64_t* hashes) {
  for (size_t i = 0; i < keys.size(); ++i) {
    hashes[i] = xxh64::of_integer<kBytes>(kMultipliesLongs ? keys[i] : opaque(keys[i]));
  }
}

void xxh64_integers(std::span<const uint64_t> keys, unsigned bytes, uint64_t* hashes) {
  bytes == 8 ? hash_integers<8>(keys, hashes) : hash_integers<4>(keys, hashes);
}

HWY_INLINE uint64_t choose(bool condition, uint64_t yes, uint64_t no) {
  return no ^ ((yes ^ no) & (0 - uint64_t{condition}));
}

// XXH64 branches four times on a key's length, and keys differ in length. Here every key under two stripes
// takes every step and keeps those that apply, so the loops have no branch and compile to vectors.
void hash_short_texts(std::span<const std::string_view> keys, uint64_t* HWY_RESTRICT hashes) {
  using xxh64::kStripeBytes;
  HWY_ALIGN uint64_t stripes[4][kTextsAtOnce];
  HWY_ALIGN uint64_t tails[kTextsAtOnce][4];
  HWY_ALIGN uint64_t sizes[kTextsAtOnce];
  HWY_ALIGN uint64_t lasts[kTextsAtOnce];
  uint64_t all_sizes = 0;
  for (size_t i = 0; i < keys.size(); ++i) {
    all_sizes |= sizes[i] = opaque(keys[i].size());
    for (unsigned word = 0; word < 4; ++word) stripes[word][i] = load<uint64_t>(keys[i].data() + 8 * word);
    std::memcpy(tails[i], keys[i].data() + (sizes[i] & kStripeBytes), kStripeBytes);
  }
  if (all_sizes < kStripeBytes) {
    std::fill_n(hashes, keys.size(), xxh64::kPrime5);
  } else {
    for (size_t i = 0; i < keys.size(); ++i) {
      const uint64_t state = xxh64::of_stripe(stripes[0][i], stripes[1][i], stripes[2][i], stripes[3][i]);
      hashes[i] = choose(sizes[i] >= kStripeBytes, state, xxh64::kPrime5);
    }
  }
  for (size_t i = 0; i < keys.size(); ++i) {
    uint64_t state = hashes[i] + sizes[i];
    uint64_t word = tails[i][0];
    for (unsigned next = 1; next < 4; ++next) {
      const bool is_whole = sizes[i] % kStripeBytes >= 8 * next;
      state = choose(is_whole, xxh64::take8(state, word), state);
      word = choose(is_whole, tails[i][next], word);
    }
    hashes[i] = state;
    lasts[i] = word;
  }
  for (size_t i = 0; i < keys.size(); ++i) {
    uint64_t state = choose((sizes[i] & 4) != 0, xxh64::take4(hashes[i], lasts[i]), hashes[i]);
    const uint64_t word = lasts[i] >> 8 * (sizes[i] & 4);
    for (unsigned byte = 0; byte < 3; ++byte) {
      state = choose(sizes[i] % 4 > byte, xxh64::take1(state, word >> 8 * byte), state);
    }
    hashes[i] = xxh64::finish(state);
  }
  for (size_t i = 0; all_sizes >= 2 * kStripeBytes && i < keys.size(); ++i) {
    if (sizes[i] >= 2 * kStripeBytes) hashes[i] = XXH64(keys[i].data(), sizes[i], 0);
  }
}

void xxh64_padded_texts(std::span<const std::string_view> keys, uint64_t* hashes) {
  if (kMultipliesLongs) {
    for (size_t first = 0; first < keys.size(); first += kTextsAtOnce) {
      hash_short_texts(keys.subspan(first, std::min(kTextsAtOnce, keys.size() - first)), hashes + first);
    }
  } else {
    for (const std::string_view key : keys) *hashes++ = XXH64(key.data(), key.size(), 0);
  }
}

// Returns whether the key was there.
template <bool kAdd>
HWY_INLINE bool visit_block(uint32_t* block, uint64_t hash) {
  alignas(32) static constexpr uint32_t kSalts[] = {block_salt(0), block_salt(1), block_salt(2),
                                                    block_salt(3), block_salt(4), block_salt(5),
                                                    block_salt(6), block_salt(7)};
  const hn::CappedTag<uint32_t, kBlockProbes> d;
  auto missing = hn::Zero(d);
  for (size_t at = 0; at < kBlockProbes; at += hn::Lanes(d)) {
    const auto salted = hn::Mul(hn::Set(d, static_cast<uint32_t>(hash)), hn::Load(d, kSalts + at));
    const auto mask = hn::Shl(hn::Set(d, 1), hn::ShiftRight<27>(salted));
    const auto before = hn::Load(d, block + at);
    missing = hn::Or(missing, hn::AndNot(before, mask));
    if constexpr (kAdd) hn::Store(hn::Or(before, mask), d, block + at);
  }
  return hn::AllTrue(d, hn::Eq(missing, hn::Zero(d)));
}

template <bool kAdd, bool kProbe>
HWY_INLINE void visit_blocks(const BloomView filter, std::span<const uint64_t> hashes, bool* found) {
  for_each_prefetched(
      hashes.size(), filter.shape().bytes() > cached_bytes, [&](size_t i) { return filter.block(hashes[i]); },
      [&](size_t i) HWY_ATTR {
        const bool was_there =
            visit_block<kAdd>(reinterpret_cast<uint32_t*>(filter.block(hashes[i])), hashes[i]);
        if constexpr (kProbe) found[i] = was_there;
      });
}

void add_to_blocks(const BloomView& filter, std::span<const uint64_t> hashes) {
  visit_blocks<true, false>(filter, hashes, nullptr);
}

void probe_blocks(const BloomView& filter, std::span<const uint64_t> hashes, bool* found) {
  visit_blocks<false, true>(filter, hashes, found);
}

void probe_and_add_to_blocks(const BloomView& filter, std::span<const uint64_t> hashes, bool* found) {
  visit_blocks<true, true>(filter, hashes, found);
}

HWY_INLINE unsigned marked_counters(uint64_t word) {
  word |= word >> 2;
  return count_ones((word | word >> 1) & 0x1111'1111'1111'1111);
}

BloomMarks count_marks(const BloomView& filter) {
  const auto [layout, counting, probes, cells] = filter.shape();
  const uint64_t* const words = filter.words();
  BloomMarks marks;
  uint64_t product = 1;
  for (uint64_t run = 0; run < cells / 32; ++run) {
    const unsigned marked = counting ? marked_counters(words[2 * run]) + marked_counters(words[2 * run + 1])
                                     : count_ones(words[run / 2] >> run % 2 * 32 & 0xFFFFFFFF);
    marks.cells += marked;
    product *= marked;
    if (run % kBlockProbes == kBlockProbes - 1) {
      marks.block_rates += static_cast<double>(std::exchange(product, 1)) * 0x1p-40;
    }
  }
  return marks;
}

}  // namespace
}  // namespace bitsift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bitsift::cpu {

HWY_EXPORT(xxh64_integers);
HWY_EXPORT(xxh64_padded_texts);
HWY_EXPORT(add_to_blocks);
HWY_EXPORT(probe_blocks);
HWY_EXPORT(probe_and_add_to_blocks);
HWY_EXPORT(count_marks);

void xxh64_integers(std::span<const uint64_t> keys, unsigned bytes, uint64_t* hashes) {
  HWY_DYNAMIC_DISPATCH(xxh64_integers)(keys, bytes, hashes);
}

void xxh64_padded_texts(std::span<const std::string_view> keys, uint64_t* hashes) {
  HWY_DYNAMIC_DISPATCH(xxh64_padded_texts)(keys, hashes);
}

void add_to_blocks(const BloomView& filter, std::span<const uint64_t> hashes) {
  HWY_DYNAMIC_DISPATCH(add_to_blocks)(filter, hashes);
}

void probe_blocks(const BloomView& filter, std::span<const uint64_t> hashes, bool* found) {
  HWY_DYNAMIC_DISPATCH(probe_blocks)(filter, hashes, found);
}

void probe_and_add_to_blocks(const BloomView& filter, std::span<const uint64_t> hashes, bool* found) {
  HWY_DYNAMIC_DISPATCH(probe_and_add_to_blocks)(filter, hashes, found);
}

BloomMarks count_marks(const BloomView& filter) { return HWY_DYNAMIC_DISPATCH(count_marks)(filter); }

}  // namespace bitsift::cpu
#endif
