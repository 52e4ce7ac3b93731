#include "host/bitmap/roaring.hpp"

#include <roaring/roaring.h>

#include <algorithm>
#include <utility>

#include "host/bitmap/encoder.hpp"
#include "host/bitmap/queries.hpp"
#include "host/error.hpp"
#include "host/memory/pages.hpp"
#include "host/saved/bytes_of.hpp"

namespace bitsift {
namespace {

using Roaring =
    std::unique_ptr<roaring_bitmap_t, decltype([](auto* bitmap) { roaring_bitmap_free(bitmap); })>;

constexpr uint64_t kBucketChunks = uint64_t{1} << (32 - kChunkBits);
// What CRoaring and malloc add to each container.
constexpr uint64_t kOverheadBytes = kBucketChunks * 160;

Roaring own(roaring_bitmap_t* bitmap) {
  if (bitmap == nullptr) throw std::bad_alloc();
  return Roaring(bitmap);
}

uint64_t most_bucket_bytes(uint64_t memory) {
  return std::min<uint64_t>((memory - kOverheadBytes) / 2, 2048 * kMiB);
}

[[noreturn]] void fail_for_memory(const std::string& name) {
  fail("{}: too large to convert in this --memory; give twice the Roaring file's size and 32M more", name);
}

// What the header of a 32-bit bitmap says of a container.
struct Descriptor {
  uint16_t key;
  uint16_t count_less_one;
};

// CRoaring checks a file's bounds but not what lies within them. So every value that it finds is checked
// here: each container must give just its stated number of values, in order, and all under its own key.
class CheckedChunks {
 public:
  CheckedChunks(std::string_view descriptors, uint64_t first_key, ChunkSink& sink)
      : descriptors_(descriptors), first_key_(first_key), sink_(sink) {}

  // Returns whether it was sound.
  bool take(const roaring_bitmap_t& bitmap) {
    const auto visit = [](uint32_t value, void* self) {
      return static_cast<CheckedChunks*>(self)->add(value);
    };
    const bool went_through = roaring_iterate(&bitmap, visit, this);
    if (fault_) std::rethrow_exception(fault_);
    return went_through && descriptors_.empty();
  }

 private:
  bool add(uint32_t value) noexcept {
    if (descriptors_.empty() || value < least_) return false;
    const auto descriptor = load<Descriptor>(descriptors_.data());
    if (value >> kChunkBits != descriptor.key) return false;
    least_ = uint64_t{value} + 1;
    offsets_[count_++] = offset_of(value);
    return count_ <= descriptor.count_less_one || end_container(descriptor.key);
  }

  bool end_container(uint64_t key) noexcept {
    descriptors_.remove_prefix(sizeof(Descriptor));
    least_ = (key + 1) << kChunkBits;
    try {
      encode_offsets(first_key_ + key, {offsets_.get(), std::exchange(count_, 0)}, sink_);
    } catch (...) {
      fault_ = std::current_exception();  // it must not pass through C
    }
    return !fault_;
  }

  std::string_view descriptors_;
  const uint64_t first_key_;
  ChunkSink& sink_;
  const std::unique_ptr<uint16_t[]> offsets_ = std::make_unique_for_overwrite<uint16_t[]>(kChunkValues);
  size_t count_ = 0;
  uint64_t least_ = 0;
  std::exception_ptr fault_;
};

class RoaringReader {
 public:
  RoaringReader(RoaringWidth width, ByteStream& in, const std::string& name, uint64_t memory)
      : width_(width), in_(in), name_(name), buffer_(most_bucket_bytes(memory)) {}

  void read(ChunkSink& sink) {
    if (width_ == RoaringWidth::k32) {
      read_bucket(0, sink);
    } else {
      uint64_t least = 0;
      for (auto buckets = take<uint64_t>(); buckets > 0; --buckets) {
        const uint64_t bucket = take<uint32_t>();
        if (bucket < std::exchange(least, bucket + 1)) fail_damaged("its buckets are out of order");
        read_bucket(bucket, sink);
      }
    }
    if (!ahead_.empty() || read_more()) fail_damaged("it has bytes after its end");
  }

 private:
  [[noreturn]] void fail_damaged(std::string_view cause) const {
    const bool is_wide = width_ == RoaringWidth::k64;
    fail("{}: not a sound {}-bit Roaring bitmap: {}; check the file, or try --as {}", name_,
         is_wide ? 64 : 32, cause, is_wide ? "roaring" : "roaring64");
  }

  bool read_more() {
    const size_t kept = ahead_.size();
    const std::span<char> room = buffer_.span().subspan(kept);
    if (room.empty()) fail_for_memory(name_);
    if (ahead_.data() != buffer_.data()) std::ranges::copy(ahead_, buffer_.data());
    ahead_ = {buffer_.data(), kept + in_.read_fully(room.first(std::min(room.size(), kept + 256 * kKiB)))};
    return ahead_.size() > kept;
  }

  template <typename Enough>
  void read_until(Enough enough) {
    while (!enough()) {
      if (!read_more()) fail_damaged("it is cut short");
    }
  }

  template <typename Word>
  Word peek(size_t offset) {
    read_until([&] { return ahead_.size() >= offset + sizeof(Word); });
    return load<Word>(ahead_.data() + offset);
  }

  template <typename Word>
  Word take() {
    const auto word = peek<Word>(0);
    ahead_.remove_prefix(sizeof word);
    return word;
  }

  void read_bucket(uint64_t bucket, ChunkSink& sink) {
    constexpr uint32_t kCookieWithoutRuns = 12346;
    constexpr uint16_t kCookieWithRuns = 12347;
    const auto cookie = peek<uint32_t>(0);
    const bool has_runs = static_cast<uint16_t>(cookie) == kCookieWithRuns;
    if (!has_runs && cookie != kCookieWithoutRuns) fail_damaged("it does not start as one");
    const size_t containers = has_runs ? (cookie >> 16) + 1 : peek<uint32_t>(4);
    if (containers > kBucketChunks) fail_damaged("it has too many containers");

    size_t size = 0;
    read_until(
        [&] { return (size = roaring_bitmap_portable_deserialize_size(ahead_.data(), ahead_.size())) != 0; });
    const Roaring bitmap(roaring_bitmap_portable_deserialize_safe(ahead_.data(), size));
    CheckedChunks chunks(
        ahead_.substr(has_runs ? 4 + (containers + 7) / 8 : 8, containers * sizeof(Descriptor)),
        kZeroKey + bucket * kBucketChunks, sink);
    if (!bitmap || !chunks.take(*bitmap)) fail_damaged("its values do not agree with its header");
    ahead_.remove_prefix(size);
  }

  const RoaringWidth width_;
  ByteStream& in_;
  const std::string& name_;
  const Pages buffer_;
  std::string_view ahead_;
};

void add_chunk(roaring_bitmap_t& bitmap, const BitmapChunk& chunk, std::span<uint16_t> offsets) {
  const auto base = static_cast<uint32_t>(first_value_of(chunk.key));
  if (chunk.form == ChunkForm::kRuns) {
    return chunk.for_each_stretch([&](uint32_t first, uint32_t last) {
      roaring_bitmap_add_range_closed(&bitmap, base + first, base + last);
    });
  }
  uint32_t values[kMostOffsets];
  for (offsets = offsets.first(chunk.list(offsets.data())); !offsets.empty();) {
    const size_t count = std::min(offsets.size(), kMostOffsets);
    std::ranges::transform(offsets.first(count), values, [=](uint16_t offset) { return base + offset; });
    roaring_bitmap_add_many(&bitmap, count, values);
    offsets = offsets.subspan(count);
  }
}

// Appends the 32-bit bitmap of the chunks from the cursor up to `end_key`. It is built in pieces, each made
// small before the next.
void append_bucket(const BitmapFile& file, ChunkCursor& cursor, uint64_t end_key, uint64_t memory,
                   std::span<uint16_t> offsets, std::string& out) {
  constexpr size_t kPieceChunks = 256;
  const Roaring whole = own(roaring_bitmap_create());
  for (uint64_t bytes = 0; cursor.key() < end_key;) {
    const Roaring piece = own(roaring_bitmap_create());
    for (size_t i = 0; i < kPieceChunks && cursor.key() < end_key; ++i, cursor.advance()) {
      add_chunk(*piece, cursor.chunk(), offsets);
    }
    roaring_bitmap_run_optimize(piece.get());
    roaring_bitmap_shrink_to_fit(piece.get());
    bytes += roaring_bitmap_portable_size_in_bytes(piece.get());
    if (bytes > most_bucket_bytes(memory)) fail_for_memory(file.saved().name());
    roaring_bitmap_or_inplace(whole.get(), piece.get());
  }
  const size_t start = out.size();
  out.resize(start + roaring_bitmap_portable_size_in_bytes(whole.get()));
  roaring_bitmap_portable_serialize(whole.get(), &out[start]);
}

uint64_t end_of_bucket(uint64_t key) { return (key / kBucketChunks + 1) * kBucketChunks; }

}  // namespace

void read_roaring(RoaringWidth width, ByteStream& in, const std::string& name, uint64_t memory,
                  ChunkSink& sink) {
  RoaringReader(width, in, name, memory).read(sink);
}

void write_roaring(RoaringWidth width, const BitmapFile& file, uint64_t memory, ByteSink& out) {
  std::vector<uint16_t> offsets(kChunkValues);
  std::string bytes;
  ChunkCursor cursor(file);
  if (width == RoaringWidth::k32) {
    require_within(file, kNarrowValues, "32-bit Roaring");
    append_bucket(file, cursor, kEndKey, memory, offsets, bytes);
    return out.write(bytes);
  }

  require_within(file, {.low = 0}, "64-bit Roaring");
  uint64_t buckets = 0;
  for (ChunkCursor ahead(file); ahead.key() != kEndKey; ahead.seek(end_of_bucket(ahead.key()))) ++buckets;
  bytes = bytes_of(std::span(&buckets, 1));
  while (cursor.key() != kEndKey) {
    const auto bucket = static_cast<uint32_t>(first_value_of(cursor.key()) >> 32);
    bytes += bytes_of(std::span(&bucket, 1));
    append_bucket(file, cursor, end_of_bucket(cursor.key()), memory, offsets, bytes);
    if (bytes.size() >= 256 * kKiB) out.write(std::exchange(bytes, {}));
  }
  out.write(bytes);
}

}  // namespace bitsift
