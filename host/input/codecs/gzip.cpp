#include <isa-l/igzip_lib.h>

#include "host/input/codecs/codec.hpp"

namespace bitsift {
namespace {

bool may_start_gzip(std::string_view head) { return agrees_with(head, "\x1f\x8b\x08"); }

class GzipCodec : public Codec {
 public:
  void start_member(std::string_view /*head*/, uint64_t /*memory_limit*/) override {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    header_ = {};
    in_header_ = true;
  }

  Step decode(std::string_view in, std::span<char> out) override {
    state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(in.data()));
    state_.avail_in = static_cast<uint32_t>(in.size());
    state_.next_out = reinterpret_cast<uint8_t*>(out.data());
    state_.avail_out = static_cast<uint32_t>(out.size());
    // isal_inflate can read the header itself, but rejects one with a checksum that comes in pieces.
    if (in_header_) in_header_ = check(isal_read_gzip_header(&state_, &header_)) != ISAL_DECOMP_OK;
    if (!in_header_) check(isal_inflate(&state_));
    return {in.size() - state_.avail_in, out.size() - state_.avail_out,
            state_.block_state == ISAL_BLOCK_FINISH};
  }

 private:
  static int check(int status) {
    if (status == ISAL_INCORRECT_CHECKSUM) throw CodecDamage{"wrong checksum"};
    if (status < 0) throw CodecDamage{"invalid data"};
    return status;
  }

  inflate_state state_{};
  isal_gzip_header header_{};
  bool in_header_ = true;
};

}  // namespace

const PackedFormat gzip_format{.name = "gzip",
                               .may_start = may_start_gzip,
                               .shortest_proof = 2,
                               .pads_between_members = false,
                               .make_codec = make_codec<GzipCodec>};

}  // namespace bitsift
