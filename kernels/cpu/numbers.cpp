#include "kernels/cpu/numbers.hpp"

#include <algorithm>
#include <utility>

#include "kernels/address.hpp"
#include "kernels/bytes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/numbers.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/masks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bitsift::cpu::HWY_NAMESPACE {
namespace {

// Counts the texts and gathers the flags.
HWY_INLINE void summarise(size_t count, Numbers& numbers) {
  uint32_t all_flags = 0;
  uint32_t texts = 0;
  for (size_t i = 0; i < count; ++i) {
    all_flags |= numbers.flags[i];
    texts += numbers.flags[i] == 0;
  }
  numbers.all_flags = all_flags;
  numbers.texts = texts;
}

template <typename T>
HWY_INLINE void read_all(const char* HWY_RESTRICT bytes, size_t count, Numbers& HWY_RESTRICT numbers) {
  for (size_t i = 0; i < count; ++i) {
    const T value = load<T>(bytes + i * sizeof(T));
    numbers.values[i] = value;
    numbers.flags[i] = flag_of(lane_of_integer(value, std::cmp_less(value, 0)));
  }
  summarise(count, numbers);
}

void read_binary(const char* bytes, size_t count, Binary type, Numbers& numbers) {
  if (type == Binary::kU32) read_all<uint32_t>(bytes, count, numbers);
  if (type == Binary::kI32) read_all<int32_t>(bytes, count, numbers);
  if (type == Binary::kU64) read_all<uint64_t>(bytes, count, numbers);
  if (type == Binary::kI64) read_all<int64_t>(bytes, count, numbers);
}

#if HWY_TARGET == HWY_SCALAR  // which cannot view a lane as several smaller ones

void parse_plain_numbers(const Spans& keys, bool find_addresses, Numbers& numbers) {
  for (size_t i = 0; i < keys.size; ++i) {
    const Number number = parse_plain_number(keys[i].begin(), keys[i].end());
    numbers.values[i] = number.value;
    numbers.flags[i] = find_addresses || number.lane != Lane::kIpv4 ? flag_of(number.lane) : 0;
  }
  summarise(keys.size, numbers);
}

#else

// Each key has a vector lane to itself, so a vector of keys is parsed with no branch on any of them.
// Integers are worked on in 64-bit lanes and addresses in 32-bit ones.
using Longs = hn::CappedTag<uint64_t, 8>;
using Quads = hn::Repartition<uint32_t, Longs>;
using Pairs = hn::Repartition<uint16_t, Longs>;
using Bytes = hn::Repartition<uint8_t, Longs>;
using HalfQuads = hn::Rebind<uint32_t, Longs>;

constexpr uint32_t kLongestInteger = 20;
constexpr uint32_t kLongestAddress = 15;

// The ends of the keys, copied side by side. Scalar loads do this faster than gather instructions.
struct Windows {
  Column<uint32_t> sizes;  // beyond the batch, too long for a number
  Column<uint64_t> first_eight;
  Column<std::array<uint64_t, 2> > last_sixteen;
};

HWY_INLINE hn::Vec<Longs> longs(uint64_t value) { return hn::Set(Longs(), value); }
HWY_INLINE hn::Vec<Quads> quads(uint32_t value) { return hn::Set(Quads(), value); }

template <typename V>
HWY_INLINE auto is_zero(V v) {
  return hn::Eq(v, hn::Zero(hn::DFromV<V>()));
}

// For values below half the lane's range, on which the cheaper signed comparison agrees.
template <typename V>
HWY_INLINE auto less(V a, V b) {
  const hn::RebindToSigned<hn::DFromV<V> > d;
  return hn::RebindMask(hn::DFromV<V>(), hn::Lt(hn::BitCast(d, a), hn::BitCast(d, b)));
}

// Turns each ASCII digit into its value.
template <typename V>
HWY_INLINE V less_zero_digit(V text) {
  return hn::Xor(text, hn::BitCast(hn::DFromV<V>(), hn::Set(Bytes(), '0')));
}

// Not zero in each byte that is above 9.
template <typename V>
HWY_INLINE V above_nine(V digits) {
  return hn::BitCast(hn::DFromV<V>(), hn::SaturatedSub(hn::BitCast(Bytes(), digits), hn::Set(Bytes(), 9)));
}

// The factors pass through `opaque`, or the compiler would make each product four instructions.
struct DigitSums {
  uint16_t ten_and_one = opaque<uint16_t>(10 << 8 | 1);
  uint32_t hundred_and_one = opaque<uint32_t>(100 << 16 | 1);

  template <typename V>
  HWY_INLINE hn::Vec<Quads> of_four(V digits) const {
    const auto tens = hn::ShiftRight<8>(hn::Mul(hn::BitCast(Pairs(), digits), hn::Set(Pairs(), ten_and_one)));
    return hn::ShiftRight<16>(hn::Mul(hn::BitCast(Quads(), tens), quads(hundred_and_one)));
  }
  HWY_INLINE hn::Vec<Longs> of_eight(hn::Vec<Longs> digits) const {
    const auto halves = of_four(digits);
    return hn::Add(hn::MulEven(halves, quads(10'000)), hn::ShiftRight<32>(hn::BitCast(Longs(), halves)));
  }
};

// Keeps the bytes of each word that are fewer than `count` from the key's end; `nearest` is how far the
// word's last byte is.
HWY_INLINE hn::Vec<Longs> keep_last(hn::Vec<Longs> word, hn::Vec<Bytes> count, uint64_t nearest) {
  const auto distances = hn::BitCast(Bytes(), longs(0x0001020304050607 + nearest * 0x0101010101010101));
  return hn::BitCast(Longs(), hn::IfThenElseZero(less(distances, count), hn::BitCast(Bytes(), word)));
}

template <bool kMayPassSixteen>
void parse_integers(const Windows& windows, size_t count, Numbers& numbers) {
  const Longs d;
  const DigitSums sums;
  const auto low_byte_everywhere = hn::And(hn::Iota(Bytes(), 0), hn::Set(Bytes(), 8));
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto size = hn::PromoteTo(d, hn::Load(HalfQuads(), &windows.sizes[i]));
    const auto first = less_zero_digit(hn::Load(d, &windows.first_eight[i]));
    const auto negative = hn::Eq(hn::And(first, longs(0xFF)), longs('-' ^ '0'));
    const auto digits = hn::IfThenElse(negative, hn::Sub(size, longs(1)), size);
    const auto leading = hn::IfThenElse(negative, hn::ShiftRight<8>(first), first);
    const auto least_lead = hn::IfThenElseZero(less(longs(1), size), longs(1));
    const auto lead = hn::And(leading, longs(0xFF));
    auto plain = hn::AndNot(less(lead, least_lead),
                            hn::And(less(lead, longs(10)), less(size, longs(kLongestInteger + 1))));
    if (hn::AllFalse(d, plain)) continue;

    hn::Vec<Longs> middle;
    hn::Vec<Longs> last;
    hn::LoadInterleaved2(d, windows.last_sixteen[i].data(), middle, last);
    const auto digits_per_byte = hn::TableLookupBytes(hn::BitCast(Bytes(), digits), low_byte_everywhere);
    middle = keep_last(less_zero_digit(middle), digits_per_byte, 8);
    last = keep_last(less_zero_digit(last), digits_per_byte, 0);
    auto strangers = hn::Or(above_nine(middle), above_nine(last));
    auto value = hn::Add(hn::MulEven(hn::BitCast(Quads(), sums.of_eight(middle)), quads(100'000'000)),
                         sums.of_eight(last));

    if constexpr (kMayPassSixteen) {
      const auto longer = hn::And(plain, less(longs(16), digits));
      const auto unused_bits = hn::IfThenElseZero(longer, hn::ShiftLeft<3>(hn::Sub(longs(24), digits)));
      const auto top_digits = hn::ShiftRight<32>(hn::IfThenElseZero(longer, hn::Shl(leading, unused_bits)));
      const auto top = hn::BitCast(d, sums.of_four(top_digits));
      // 2^63 and 2^64 - 1, cut before their last sixteen digits.
      const auto most_top = hn::IfThenElse(negative, longs(922), longs(1844));
      const auto most_rest = hn::IfThenElse(negative, longs(3372036854775808), longs(6744073709551615));
      plain = hn::AndNot(less(most_top, hn::Sub(top, hn::VecFromMask(d, less(most_rest, value)))), plain);
      strangers = hn::Or(strangers, above_nine(top_digits));
      value = hn::Add(value, hn::Mul(top, longs(opaque<uint64_t>(10'000'000'000'000'000))));
    }
    plain = hn::AndNot(is_zero(digits), hn::And(plain, is_zero(strangers)));

    const auto narrow = is_zero(hn::ShiftRight<32>(hn::Add(value, hn::VecFromMask(d, negative))));
    const auto flag = [&](Lane if_narrow, Lane if_wide) HWY_ATTR {
      return hn::IfThenElse(narrow, longs(flag_of(if_narrow)), longs(flag_of(if_wide)));
    };
    const auto flags =
        hn::IfThenElseZero(plain, hn::IfThenElse(negative, flag(Lane::kNegative32, Lane::kNegative64),
                                                 flag(Lane::kUnsigned32, Lane::kUnsigned64)));
    value = hn::IfThenElse(negative, hn::Sub(longs(0), value), value);
    hn::Store(hn::IfThenElse(plain, value, hn::Load(d, &numbers.values[i])), d, &numbers.values[i]);
    hn::Store(hn::Or(hn::TruncateTo(HalfQuads(), flags), hn::Load(HalfQuads(), &numbers.flags[i])),
              HalfQuads(), &numbers.flags[i]);
  }
}

// Takes the octets from the right. Each is shifted out of the key's last sixteen bytes, `a` to `d`, with
// its dot; the first octet is whatever the size leaves.
void parse_addresses(const Windows& windows, size_t count, Numbers& numbers) {
  constexpr uint32_t kDot = '.' ^ '0';
  constexpr uint32_t kDotBit = 0x10;  // which no digit has
  const Quads q;
  const DigitSums sums;
  for (size_t i = 0; i < count; i += hn::Lanes(q)) {
    const auto size = hn::Load(q, &windows.sizes[i]);
    const auto flags = hn::Load(q, &numbers.flags[i]);
    hn::Vec<Quads> a, b, c, d;  // NOLINT(readability-isolate-declaration)
    hn::LoadInterleaved4(q, reinterpret_cast<const uint32_t*>(&windows.last_sixteen[i]), a, b, c, d);
    const auto ends_in_digit = less(hn::ShiftRight<24>(less_zero_digit(d)), quads(10));
    const auto open = hn::And(hn::And(is_zero(flags), less(size, quads(kLongestAddress + 1))), ends_in_digit);
    if (hn::AllFalse(q, open)) continue;

    auto address = quads(0);
    auto faults = quads(0);
    auto bits_left = hn::ShiftLeft<3>(size);
    const auto take_digits = [&](hn::Vec<Quads> text, hn::Vec<Quads> bits, hn::Vec<Quads> least) HWY_ATTR {
      const auto other_bits = hn::Sub(quads(32), bits);
      const auto digits = hn::And(text, hn::Shl(quads(~0U), other_bits));
      const auto value = sums.of_four(digits);
      faults = hn::Or3(faults, above_nine(digits), hn::ShiftRight<8>(hn::Or(value, hn::Sub(value, least))));
      address = hn::Or(hn::ShiftRight<8>(address), hn::ShiftLeft<24>(value));
    };
    const auto by_length = [&](auto one, auto two, uint32_t of_one, uint32_t of_two,
                               uint32_t of_three) HWY_ATTR {
      return hn::IfThenElse(one, quads(of_one), hn::IfThenElse(two, quads(of_two), quads(of_three)));
    };
#pragma GCC unroll 3
    for (int octet = 0; octet < 3; ++octet) {
      const auto text = less_zero_digit(d);
      const auto one = hn::TestBit(text, quads(kDotBit << 16));
      const auto two = hn::TestBit(text, quads(kDotBit << 8));
      const auto bits = by_length(one, two, 8, 16, 24);
      take_digits(text, bits, by_length(one, two, 0, 10, 100));
      const auto kept_bits = hn::Sub(quads(24), bits);
      faults = hn::Or(faults, hn::And(hn::Xor(hn::Shr(text, kept_bits), quads(kDot)), quads(0xFF)));
      bits_left = hn::Sub(bits_left, bits);
      const auto shifted = [&](hn::Vec<Quads> word, hn::Vec<Quads> before) HWY_ATTR {
        return hn::Or(hn::Shl(hn::ShiftLeft<8>(word), bits), hn::Shr(before, kept_bits));
      };
      d = shifted(d, c);
      c = shifted(c, b);
      b = shifted(b, a);
    }
    const auto one = hn::Eq(bits_left, quads(24 + 8));
    const auto two = hn::Eq(bits_left, quads(24 + 16));
    const auto bits = by_length(one, two, 8, 16, 24);
    take_digits(less_zero_digit(d), bits, by_length(one, two, 0, 10, 100));

    const auto plain = hn::And(hn::And(open, is_zero(faults)), hn::Eq(hn::Sub(bits_left, bits), quads(24)));
    hn::Store(hn::IfThenElse(plain, quads(flag_of(Lane::kIpv4)), flags), q, &numbers.flags[i]);
    address = hn::IfThenElseZero(plain, address);
    const auto merge = [&](hn::Vec<HalfQuads> half, uint64_t* values) HWY_ATTR {
      hn::Store(hn::Or(hn::PromoteTo(Longs(), half), hn::Load(Longs(), values)), Longs(), values);
    };
    merge(hn::LowerHalf(HalfQuads(), address), &numbers.values[i]);
    merge(hn::UpperHalf(HalfQuads(), address), &numbers.values[i + hn::Lanes(Longs())]);
  }
}

// The sizes of the keys that are still text and could be numbers.
struct OpenSizes {
  uint32_t longest = 0;
  uint32_t shortest = ~0U;
};

HWY_INLINE OpenSizes open_sizes(const Spans& keys, const Numbers& numbers) {
  uint32_t longest = 0;
  uint32_t shortest = ~0U;
  for (size_t i = 0; i < keys.size; ++i) {
    const uint32_t open = 0U - (uint32_t{numbers.flags[i] == 0} & uint32_t{keys.sizes[i] <= kLongestInteger});
    longest = std::max(longest, keys.sizes[i] & open);
    shortest = std::min(shortest, keys.sizes[i] | ~open);
  }
  return {longest, shortest};
}

HWY_INLINE bool may_begin_number(char c) { return static_cast<uint8_t>(c - '-') <= '9' - '-' && c != '/'; }

HWY_INLINE bool any_may_be_number(const Spans& keys) {
  for (size_t i = 0; i < keys.size; ++i) {
    if (may_begin_number(keys.text[keys.starts[i]])) return true;
  }
  return false;
}

void parse_plain_numbers(const Spans& keys, bool find_addresses, Numbers& numbers) {
  const size_t count = keys.size;
  const size_t padded = count + hn::Lanes(Quads());
  std::fill_n(numbers.flags.begin(), padded, 0);
  numbers.all_flags = 0;
  numbers.texts = count;
  OpenSizes open = open_sizes(keys, numbers);
  if (open.longest == 0) return;
  // A batch is mostly of one kind, so its middle key says what to try first.
  const std::string_view sample = keys[count / 2];
  if (!may_begin_number(sample.front()) && !any_may_be_number(keys)) return;

  Windows windows;
  std::copy_n(keys.sizes.begin(), count, windows.sizes.begin());
  std::fill_n(&windows.sizes[count], hn::Lanes(Quads()), kLongestInteger + 1);
  std::fill_n(numbers.values.begin(), padded, 0);
  const char* const text = keys.text;
  for (size_t i = 0; i < count; ++i) {
    const char* const start = opaque(text + keys.starts[i]);
    windows.first_eight[i] = load<uint64_t>(start);
    std::memcpy(&windows.last_sixteen[i], start + keys.sizes[i] - 16, 16);
  }

  const bool addresses_first = find_addresses && sample.substr(0, 4).find('.') != std::string_view::npos;
  if (addresses_first) {
    parse_addresses(windows, count, numbers);
    open = open_sizes(keys, numbers);
  }
  if (open.longest > 0) {
    (open.longest > 16 ? parse_integers<true> : parse_integers<false>)(windows, count, numbers);
  }
  summarise(count, numbers);
  if (find_addresses && !addresses_first && numbers.texts > 0 && open.shortest <= kLongestAddress) {
    parse_addresses(windows, count, numbers);
    summarise(count, numbers);
  }
}

#endif

// It leaves out the few that have a group of one zero, or begin or end with zeros.
bool is_plain_ipv6(std::string_view key) {
  if (key.empty() || key.size() > kMaxIpv6Bytes) return false;
  const uint64_t all = ~bits_from(key.size());
  const uint64_t colons = find_bytes(key.data(), ':') & all;
  const uint64_t digits =
      find_bytes(key.data(), '0', '1', '2', '3', '4', '5', '6', '7', '8', '9', 'a', 'b', 'c', 'd', 'e', 'f') &
      all;
  const uint64_t firsts = digits & ~(digits << 1);
  const uint64_t ends = 1 | (all ^ all >> 1);
  const uint64_t faults = (all ^ colons ^ digits) | (colons & ends) | (firsts & find_bytes(key.data(), '0')) |
                          (digits & digits >> 1 & digits >> 2 & digits >> 3 & digits >> 4);
  const size_t gaps = hwy::PopCount(colons & colons >> 1);
  const size_t groups = hwy::PopCount(firsts);
  return faults == 0 && (gaps == 0 ? groups == 8 : gaps == 1 && groups <= 6);
}

}  // namespace
}  // namespace bitsift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bitsift::cpu {

HWY_EXPORT(parse_plain_numbers);
HWY_EXPORT(read_binary);
HWY_EXPORT(is_plain_ipv6);

bool is_plain_ipv6(std::string_view key) { return HWY_DYNAMIC_DISPATCH(is_plain_ipv6)(key); }

void parse_plain_numbers(const Spans& keys, bool find_addresses, Numbers& numbers) {
  HWY_DYNAMIC_DISPATCH(parse_plain_numbers)(keys, find_addresses, numbers);
}

void read_binary(const char* bytes, size_t count, Binary type, Numbers& numbers) {
  HWY_DYNAMIC_DISPATCH(read_binary)(bytes, count, type, numbers);
}

}  // namespace bitsift::cpu
#endif
