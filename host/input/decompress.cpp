#include <algorithm>

#include "host/input/codecs/codec.hpp"
#include "host/input/codecs/packed_input.hpp"
#include "host/input/decoders.hpp"
#include "host/size.hpp"

namespace bitsift {
namespace {

// Some of the libraries count in 32 bits.
constexpr size_t kLargestStep = 1 << 30;

class DecompressedStream : public ByteStream {
 public:
  DecompressedStream(const PackedFormat& format, std::unique_ptr<ByteStream> source, std::string name,
                     size_t memory_limit)
      : format_(format),
        codec_(format.make_codec()),
        packed_(std::move(source)),
        name_(std::move(name)),
        codec_memory_(memory_limit - std::min(memory_limit, PackedInput::kCapacity)) {}

  size_t read(std::span<char> into) override {
    try {
      return decode(into.first(std::min(into.size(), kLargestStep)));
    } catch (const CodecDamage& damage) {
      fail("{}: damaged {} file ({}); get a fresh copy", name_, format_.name, damage.cause);
    } catch (const CodecShortOfMemory& shortage) {
      const uint64_t needed = shortage.needed_bytes + PackedInput::kCapacity;
      throw DecoderMemoryError(
          fmt::format("{}: its {} window needs {} of memory", name_, format_.name, format_size(needed)),
          needed);
    }
  }

 private:
  size_t decode(std::span<char> into) {
    while (in_member_ || start_next_member()) {
      const Codec::Step step = codec_->decode(packed_.bytes(), into);
      packed_.consume(step.consumed);
      in_member_ = !step.member_ended;
      if (step.produced > 0) return step.produced;
      if (in_member_ && step.consumed == 0) feed_codec();
    }
    return 0;
  }

  void feed_codec() {
    if (!packed_.bytes().empty()) throw CodecDamage{"invalid data"};
    if (!packed_.read_more()) fail("{}: truncated {} file; get a complete copy", name_, format_.name);
  }

  // Returns false at the end of the file.
  bool start_next_member() {
    const bool was_padded = skip_zeros();
    const std::string_view head = packed_.peek(Codec::kHeadSize);
    if (head.empty()) return false;
    if (!format_.may_start(head) || (was_padded && !format_.pads_between_members)) {
      throw CodecDamage{"trailing garbage"};
    }
    codec_->start_member(head, codec_memory_);
    return true;
  }

  // Tapes and block devices pad a file with zeros. Returns whether there were any.
  bool skip_zeros() {
    bool skipped = false;
    while (packed_.peek(1).starts_with('\0')) {
      packed_.consume(std::min(packed_.bytes().find_first_not_of('\0'), packed_.bytes().size()));
      skipped = true;
    }
    return skipped;
  }

  const PackedFormat& format_;
  std::unique_ptr<Codec> codec_;
  PackedInput packed_;
  std::string name_;
  uint64_t codec_memory_;
  bool in_member_ = false;
};

}  // namespace

std::unique_ptr<ByteStream> decompress_if_packed(std::string_view head, std::unique_ptr<ByteStream>& source,
                                                 const std::string& name, size_t memory_limit) {
  for (const PackedFormat* format : {&gzip_format, &zstd_format, &xz_format, &bzip2_format}) {
    if (head.size() >= format->shortest_proof && format->may_start(head)) {
      return std::make_unique<DecompressedStream>(*format, std::move(source), name, memory_limit);
    }
  }
  return nullptr;
}

}  // namespace bitsift
