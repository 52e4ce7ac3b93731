#include <lzma.h>

#include <new>

#include "host/input/codecs/codec.hpp"

namespace bitsift {
namespace {

using namespace std::string_view_literals;

bool may_start_xz(std::string_view head) { return agrees_with(head, "\3757zXZ\0"sv); }

class XzCodec : public Codec {
 public:
  ~XzCodec() override { lzma_end(&stream_); }

  void start_member(std::string_view /*head*/, uint64_t memory_limit) override {
    if (lzma_stream_decoder(&stream_, memory_limit, 0) != LZMA_OK) throw std::bad_alloc();
  }

  Step decode(std::string_view in, std::span<char> out) override {
    stream_.next_in = reinterpret_cast<const uint8_t*>(in.data());
    stream_.avail_in = in.size();
    stream_.next_out = reinterpret_cast<uint8_t*>(out.data());
    stream_.avail_out = out.size();
    const lzma_ret status = lzma_code(&stream_, LZMA_RUN);
    switch (status) {
      case LZMA_OK:
      case LZMA_BUF_ERROR:
      case LZMA_STREAM_END:
        return {in.size() - stream_.avail_in, out.size() - stream_.avail_out, status == LZMA_STREAM_END};
      case LZMA_MEMLIMIT_ERROR:
        throw CodecShortOfMemory{lzma_memusage(&stream_)};
      case LZMA_MEM_ERROR:
        throw std::bad_alloc();
      case LZMA_OPTIONS_ERROR:
        throw CodecDamage{"unknown filter or options"};
      default:
        throw CodecDamage{"invalid data or wrong checksum"};
    }
  }

 private:
  lzma_stream stream_{};
};

}  // namespace

const PackedFormat xz_format{.name = "xz",
                             .may_start = may_start_xz,
                             .shortest_proof = 4,
                             .pads_between_members = true,
                             .make_codec = make_codec<XzCodec>};

}  // namespace bitsift
