#include "host/bitmap/redis.hpp"
#include "host/bitmap/roaring.hpp"
#include "host/bitmap/writer.hpp"
#include "host/error.hpp"
#include "host/input/file_stream.hpp"
#include "host/input/lookahead.hpp"
#include "pipelines/bitmap/parts.hpp"

namespace bitsift {
namespace {

// For converting even a small Roaring bitmap.
constexpr uint64_t kLeastRoaringBytes = 16 * kMiB;

RoaringWidth width_of(BitmapFormat format) {
  return format == BitmapFormat::kRoaring64 ? RoaringWidth::k64 : RoaringWidth::k32;
}

}  // namespace

Stats import_bitmap(const Job& job, BitmapFormat format, BitmapType type, const std::string& from,
                    const std::string& path) {
  if (type == BitmapType::kIpv4 && format == BitmapFormat::kRoaring64) {
    fail("IPv4 addresses have 32 bits; leave out --type ip, or use --as roaring");
  }
  return run_alone(job, [&] {
    const File file = open_input(from);
    Lookahead in(std::make_unique<FileStream>(file), std::nullopt);
    if (const std::optional<SavedKind> kind = saved_kind_of_bytes(in.peek())) {
      fail("{}: is a saved {} already, and needs no import", file.name(), name_of(*kind));
    }
    SavedWriter saved(path, SavedKind::kBitmap);
    BitmapWriter writer(saved);
    uint64_t redis_bytes = 0;
    if (format == BitmapFormat::kRedis) {
      redis_bytes = read_redis(in, file.name(), writer);
    } else {
      read_roaring(width_of(format), in, file.name(), memory_left(job, 0, kLeastRoaringBytes), writer);
    }
    writer.commit(type, redis_bytes);
  });
}

Stats export_bitmap(const Job& job, BitmapFormat format, const std::string& path, ByteSink& out) {
  return run_alone(job, [&] {
    const BitmapFile file = open_bitmap(job, path);
    if (format == BitmapFormat::kRedis) return write_redis(file, out);
    write_roaring(width_of(format), file, memory_left(job, file.footprint(), kLeastRoaringBytes), out);
  });
}

}  // namespace bitsift
