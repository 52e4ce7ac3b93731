// The targets that load saved files, and those of Guava, Redis and Roaring.

#include "host/bitmap/chunk_map.hpp"
#include "host/bitmap/combine.hpp"
#include "host/bitmap/queries.hpp"
#include "host/bitmap/redis.hpp"
#include "host/bitmap/roaring.hpp"
#include "host/bitmap/writer.hpp"
#include "host/bloom/guava.hpp"
#include "host/input/file_stream.hpp"
#include "kernels/cpu/bloom.hpp"
#include "tests/fuzz/target.hpp"

namespace bitsift::fuzz {
namespace {

constexpr uint64_t kRoaringMemory = 16 * kMiB;
constexpr uint64_t kMostValues = 4 * kChunkValues;  // of a bitmap that is converted value by value

struct Collected final : ByteSink {
  void write(std::string_view more) override { bytes += more; }
  std::string bytes;
};

// Returns the file of the chunks that `fill` gives.
template <typename Fill>
std::string save_bitmap(Fill fill, BitmapType type = BitmapType::kInteger) {
  const MemoryFile file;
  SavedWriter saved(file, SavedKind::kBitmap);
  BitmapWriter writer(saved);
  writer.commit(type, fill(writer));
  return file.content();
}

BitmapFile load_bitmap(std::string_view bytes) {
  return BitmapFile({MemoryFile(bytes), "input", SavedKind::kBitmap});
}

// Without this, few mutations would get past the container.
std::string with_right_checksums(std::string bytes) {
  if (bytes.size() < sizeof(SavedHeader) + sizeof(SavedTrailer)) return bytes;
  const std::string_view all = bytes;
  const size_t end = all.size() - sizeof(SavedTrailer);
  auto trailer = load<SavedTrailer>(&all[end]);
  const uint64_t listed = trailer.blocks * sizeof(SavedBlock) + trailer.fields * sizeof(uint64_t);
  if (trailer.blocks > end || trailer.fields > end || listed > end) return bytes;
  uint64_t start = sizeof(SavedHeader);
  for (size_t i = 0, at = end - listed; i < trailer.blocks; ++i, at += sizeof(SavedBlock)) {
    auto block = load<SavedBlock>(&all[at]);
    if (i + 1 == trailer.blocks) block.end = end - listed;  // so bytes may be put in and taken out
    if (start > block.end || block.end > end) break;
    block.checksum = saved_checksum(all.substr(start, block.end - start));
    store(&bytes[at], block);
    start = block.end;
  }
  trailer.checksum =
      saved_checksum(all.substr(end - listed, listed), saved_checksum(all.substr(0, sizeof(SavedHeader))));
  store(&bytes[end], trailer);
  return bytes;
}

void use_bitmap(std::string_view bytes) {
  const std::array files = {load_bitmap(bytes), load_bitmap(bytes)};
  const BitmapFile& file = files.front();
  const ValueRange extent = extent_of(file).value_or(ValueRange{});
  const ValueRange start{extent.low, std::min(extent.high, extent.low + kMostValues)};
  count_values(file, start);
  first_absent(file, start);
  longest_streak(file);
  check_every_block(file);

  const ChunkMap map(file);
  require(map.count() == count_values(file), "all values are loaded");
  require(map.count() == 0 || map.contains(extent.high), "the last value is there");
  for (const BitmapOp op : {BitmapOp::kAnd, BitmapOp::kOne}) {
    ChunkMap result;
    combine_chunks(op, files, 0, kEndKey, result);
    require(result.count() == (op == BitmapOp::kAnd ? map.count() : 0), "it combines with itself");
  }
  ChunkMap lacking;
  complement_chunks(file, start, lacking);
  require(lacking.count() + count_values(file, start) == start.high - start.low + 1, "it has a complement");
  Collected out;
  if (file.fields().redis_bytes < kMiB) attempt([&] { write_redis(file, out); });
  if (map.count() < kMostValues)
    attempt([&] { write_roaring(RoaringWidth::k64, file, kRoaringMemory, out); });
}

void use_bloom(const OwnedBloom& filter) {
  const std::array<uint64_t, 20> keys = {1, 2, 3};
  std::array<uint64_t, keys.size() * kMostHashWords> hashes{};
  std::array<bool, keys.size()> found{};
  cpu::hash_for_bloom(filter.terms().shape.layout, keys, sizeof keys[0], hashes.data());
  cpu::Bloom bloom(filter.view());
  if (filter.terms().shape.counting) bloom.remove(hashes.data(), keys.size());
  bloom.add(hashes.data(), keys.size());
  bloom.probe(hashes.data(), keys.size(), found.data());
  require(std::ranges::count(found, false) == 0, "added keys are found");
  attempt([&] { filter.check_rate("input", {}); });
}

void take_saved(std::string_view given) {
  const std::string bytes = with_right_checksums(std::string(given));
  if (saved_kind_of_bytes(bytes) == SavedKind::kBitmap) return use_bitmap(bytes);
  use_bloom(OwnedBloom({MemoryFile(bytes), "input", SavedKind::kBloomFilter}, 1));
}

// One with offsets, one with runs, one with bits, and one with values of all signs.
std::vector<std::string> sample_bitmaps() {
  struct Stride {
    BitmapValue first;
    int count;
    BitmapValue step;
  };
  std::vector<std::string> files;
  for (const auto [first, count, step] : {Stride{3, 9, 9000}, Stride{65000, 900, 1}, Stride{0, 5000, 2},
                                          Stride{kLeastValue, 6, BitmapValue{1} << 62}}) {
    ChunkMap map;
    for (int i = 0; i < count; ++i) map.put(first + i * step, true);
    files.push_back(save_bitmap([&](ChunkSink& sink) { return map.pass_chunks(sink), 0; }));
  }
  return files;
}

std::vector<std::string> saved_seeds() {
  std::vector<std::string> seeds = sample_bitmaps();
  for (const BloomLayout layout : {BloomLayout::kBlock, BloomLayout::kClassic, BloomLayout::kTextbook}) {
    for (const bool counting : {false, true}) {
      const MemoryFile file;
      SavedWriter writer(file, SavedKind::kBloomFilter);
      OwnedBloom(plan_bloom(10, 0.1, layout, counting, BloomKey::kText)).save(writer);
      seeds.push_back(file.content());
    }
  }
  return seeds;
}

enum Foreign : uint8_t { kRedis, kRoaring32, kRoaring64, kGuava, kForeignFormats };

RoaringWidth width_of(uint8_t format) { return format == kRoaring32 ? RoaringWidth::k32 : RoaringWidth::k64; }

std::string import_bitmap(uint8_t format, std::string_view bytes) {
  const MemoryFile file(bytes);
  FileStream in(file);
  return save_bitmap([&](ChunkSink& writer) -> uint64_t {
    uint64_t values = 0;
    ChunkSinkOf sink([&](const BitmapChunk& chunk) {
      values += chunk.count();
      if (values > kMostValues) fail("too large to follow");
      writer.add(chunk);
    });
    if (format == kRedis) return read_redis(in, "input", sink);
    read_roaring(width_of(format), in, "input", kRoaringMemory, sink);
    return 0;
  });
}

std::string export_bitmap(uint8_t format, std::string_view saved) {
  Collected out;
  format == kRedis ? write_redis(load_bitmap(saved), out)
                   : write_roaring(width_of(format), load_bitmap(saved), kRoaringMemory, out);
  return out.bytes;
}

// The first byte says whose file follows. What can be imported must survive the way out and in again.
void take_import(std::string_view bytes) {
  if (bytes.empty()) return;
  const uint8_t format = static_cast<uint8_t>(bytes.front()) % kForeignFormats;
  bytes.remove_prefix(1);
  if (format == kGuava) {
    const GuavaReader reader(MemoryFile(bytes).path(), BloomKey::kText);
    const OwnedBloom filter(reader.terms());
    reader.read_into(filter);
    Collected out;
    write_guava(filter, out);
    require(out.bytes == bytes, "the filter is exported as it came");
    const MemoryFile file;
    SavedWriter writer(file, SavedKind::kBloomFilter);
    filter.save(writer);
    return require(attempt([&] { take_saved(file.content()); }), "the imported filter loads");
  }
  const std::string saved = import_bitmap(format, bytes);
  std::string again;
  attempt([&] { again = import_bitmap(format, export_bitmap(format, saved)); });
  require(again == saved, "the bitmap comes back the same");
}

std::vector<std::string> import_seeds() {
  std::vector<std::string> seeds = {char{kRedis} + std::string("foobar"),
                                    char{kGuava} + std::string("\1\3\0\0\0\1abcdefgh", 14)};
  for (const std::string& saved : sample_bitmaps()) {
    for (const char format : {kRoaring32, kRoaring64}) {
      attempt([&] { seeds.push_back(format + export_bitmap(format, saved)); });
    }
  }
  return seeds;
}

}  // namespace

Target saved_target() { return {"saved", take_saved, saved_seeds}; }
Target imports_target() { return {"imports", take_import, import_seeds}; }

}  // namespace bitsift::fuzz
