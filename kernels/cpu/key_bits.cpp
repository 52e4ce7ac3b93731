#include "kernels/cells.hpp"
#include "kernels/cpu/bit_lister.hpp"
#include "kernels/cpu/prefetch.hpp"
#include "kernels/cpu/reducers.hpp"

namespace bitsift::cpu {
namespace {

class KeyBits final : public KeySet {
 public:
  KeyBits(Lane lane, std::span<char> zeros)
      : lane_(lane), words_(reinterpret_cast<uint64_t*>(zeros.data()), kKeyBitsBytes / sizeof(uint64_t)) {}

  bool add(const Rows& rows) override {
    for_each_bit(rows, [](size_t /*row*/, BitsetView bits, uint32_t bit) { bits.set(bit); });
    return true;
  }

  bool add_new(const Rows& rows, bool* is_new) override {
    for_each_bit(rows, [&](size_t row, BitsetView bits, uint32_t bit) {
      is_new[row] = !bits.test(bit);
      bits.set(bit);
    });
    return true;
  }

  void find(const Rows& rows, bool* found) const override {
    for_each_bit(rows, [&](size_t row, BitsetView bits, uint32_t bit) { found[row] = bits.test(bit); });
  }

  size_t footprint() const override { return kKeyBitsBytes; }
  uint64_t count(const Selection& /*selection*/) override { return count_bits(words_); }

  void drain(const Query& /*query*/, RowSink& sink) override {
    BitLister lister(lane_, 0, 1, sink);
    lister.add(words_, is_negative(lane_) ? ~uint64_t{0} << 32 : 0);
    lister.flush();
  }

 private:
  template <typename Visit>
  void for_each_bit(const Rows& rows, Visit visit) const {
    const BitsetView bits{words_.data()};
    const auto bit = [keys = rows.integers](size_t row) { return static_cast<uint32_t>(keys[row]); };
    for_each_prefetched(
        rows.size, true, [&](size_t row) { return bits.words + bit(row) / 64; },
        [&](size_t row) { visit(row, bits, bit(row)); });
  }

  const Lane lane_;
  const std::span<uint64_t> words_;
};

}  // namespace

std::unique_ptr<KeySet> make_key_bits(Lane lane, std::span<char> zeros) {
  return std::make_unique<KeyBits>(lane, zeros);
}

}  // namespace bitsift::cpu
