#include <bzlib.h>

#include <new>

#include "host/input/codecs/codec.hpp"

namespace bitsift {
namespace {

// "BZh", a level, then the mark of a block or of the end. Up to there a block is plain ASCII, so this goes on
// to the top bits of its origin: being below 900,000, that puts a control byte where text has none.
bool may_start_bzip2(std::string_view head) {
  constexpr size_t kLevelAt = 3;
  constexpr size_t kOriginAt = 14;
  constexpr int kMostOriginByte = 900'000 >> 17;
  if (!agrees_with(head, "BZh")) return false;
  if (head.size() <= kLevelAt) return true;
  if (head[kLevelAt] < '1' || head[kLevelAt] > '9') return false;
  const std::string_view mark = head.substr(kLevelAt + 1);
  if (agrees_with(mark, "\x17\x72\x45\x38\x50\x90")) return true;
  if (!agrees_with(mark, "1AY&SY")) return false;
  return head.size() > kOriginAt ? (head[kOriginAt] & 0x7f) <= kMostOriginByte : !head.ends_with('\n');
}

// Never needs more than 4 MiB.
class Bzip2Codec : public Codec {
 public:
  ~Bzip2Codec() override { BZ2_bzDecompressEnd(&stream_); }

  void start_member(std::string_view /*head*/, uint64_t /*memory_limit*/) override {
    BZ2_bzDecompressEnd(&stream_);
    if (BZ2_bzDecompressInit(&stream_, /*verbosity=*/0, /*small=*/0) != BZ_OK) throw std::bad_alloc();
  }

  Step decode(std::string_view in, std::span<char> out) override {
    stream_.next_in = const_cast<char*>(in.data());
    stream_.avail_in = static_cast<unsigned>(in.size());
    stream_.next_out = out.data();
    stream_.avail_out = static_cast<unsigned>(out.size());
    const int status = BZ2_bzDecompress(&stream_);
    if (status == BZ_MEM_ERROR) throw std::bad_alloc();
    if (status < 0) throw CodecDamage{"invalid data or wrong checksum"};
    return {in.size() - stream_.avail_in, out.size() - stream_.avail_out, status == BZ_STREAM_END};
  }

 private:
  bz_stream stream_{};
};

}  // namespace

const PackedFormat bzip2_format{.name = "bzip2",
                                .may_start = may_start_bzip2,
                                .shortest_proof = 10,
                                .pads_between_members = false,
                                .make_codec = make_codec<Bzip2Codec>};

}  // namespace bitsift
