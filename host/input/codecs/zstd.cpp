#include <zstd.h>
#include <zstd_errors.h>

#include <array>
#include <new>

#include "host/input/codecs/codec.hpp"

namespace bitsift {
namespace {

constexpr std::string_view kFrameMagic = "\x28\xb5\x2f\xfd";
// The tables and block buffers that the library holds beside the window.
constexpr uint64_t kOverheadBytes = 640 << 10;

bool may_start_zstd(std::string_view head) {
  const bool may_be_skippable = (head.front() & 0xf0) == 0x50 && agrees_with(head.substr(1), "\x2a\x4d\x18");
  return may_be_skippable || agrees_with(head, kFrameMagic);
}

// From the frame header (RFC 8878), because the library tells it only through its unstable interface.
uint64_t window_bytes(std::string_view head) {
  if (!head.starts_with(kFrameMagic)) return 0;
  const auto byte = [&](size_t at) -> uint64_t {
    return at < head.size() ? static_cast<uint8_t>(head[at]) : 0;
  };
  const uint64_t flags = byte(4);
  const bool is_single_segment = (flags & 0x20) != 0;
  if (!is_single_segment) {
    const uint64_t base = uint64_t{1024} << (byte(5) >> 3);
    return base + base / 8 * (byte(5) & 7);
  }
  // The window is then the whole content, whose size follows the dictionary's id.
  constexpr std::array<size_t, 4> kIdWidths{0, 1, 2, 4};
  const size_t start = 5 + kIdWidths[flags & 3];
  const size_t width = size_t{1} << (flags >> 6);
  uint64_t content = 0;
  for (size_t i = 0; i < width; ++i) content |= byte(start + i) << (8 * i);
  return width == 2 ? content + 256 : content;
}

class ZstdCodec : public Codec {
 public:
  ZstdCodec() {
    if (context_ == nullptr) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(context_, ZSTD_d_windowLogMax, most_window_bits_);
  }
  ~ZstdCodec() override { ZSTD_freeDCtx(context_); }

  void start_member(std::string_view head, uint64_t memory_limit) override {
    const uint64_t window = window_bytes(head);
    if (window > uint64_t{1} << most_window_bits_) throw CodecDamage{"impossible window size"};
    if (window + kOverheadBytes > memory_limit) throw CodecShortOfMemory{window + kOverheadBytes};
  }

  Step decode(std::string_view in, std::span<char> out) override {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const size_t status = ZSTD_decompressStream(context_, &to, &from);
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) throw std::bad_alloc();
    if (ZSTD_isError(status) != 0) throw CodecDamage{ZSTD_getErrorName(status)};
    return {from.pos, to.pos, status == 0};
  }

 private:
  ZSTD_DCtx* context_ = ZSTD_createDCtx();
  int most_window_bits_ = ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound;
};

}  // namespace

const PackedFormat zstd_format{.name = "zstd",
                               .may_start = may_start_zstd,
                               .shortest_proof = 4,
                               .pads_between_members = false,
                               .make_codec = make_codec<ZstdCodec>};

}  // namespace bitsift
