#include "pipelines/bitmap/filter.hpp"

#include "host/bitmap/batch.hpp"
#include "host/bitmap/chunk_map.hpp"
#include "host/bitmap/queries.hpp"
#include "host/error.hpp"
#include "pipelines/bitmap/parts.hpp"
#include "pipelines/engine/selection.hpp"

namespace bitsift {
namespace {

// What the engine can spare of the least budget.
constexpr uint64_t kSpareBytes = 10 * kMiB;
// Looking up the keys in a byte of input from the file can cost as much as listing so many values.
constexpr uint64_t kValuesPerInputByte = 16;
// Taken for the size of a pipe.
constexpr uint64_t kUnknownInputBytes = 16 * kMiB;
// With so many chunks of so few values, such as random 64-bit ids make, a list's hash table is the better
// map.
constexpr uint64_t kManyChunks = uint64_t{1} << 17;
constexpr uint64_t kFewValuesPerChunk = 16;

bool can_hold(BitmapType type, Lane lane) {
  return type == BitmapType::kIpv4 ? lane == Lane::kIpv4 : lane < Lane::kIpv4;
}

class InMemory final : public Judge {
 public:
  InMemory(BitmapType type, const ChunkMap& chunks) : type_(type), chunks_(chunks) {}

  void add(const Rows& rows, const Docket& docket) override {
    if (!can_hold(type_, rows.lane)) return;
    uint8_t bits[kBatchRows];
    chunks_.contains(rows, bits);
    for (size_t row = 0; row < rows.size; ++row) docket.verdicts[rows.payloads[row]] = bits[row];
  }

 private:
  const BitmapType type_;
  const ChunkMap& chunks_;
};

// Gathers keys, and then reads each block that they fall in once.
class InFile final : public Judge {
 public:
  static constexpr size_t kMostKeys = size_t{1} << 15;
  static constexpr size_t kBytes =
      kMostKeys * (ValueBatch::kBytesPerValue + sizeof(uint32_t)) + kMostBlockBytes;

  explicit InFile(const BitmapFile& file) : file_(file) {
    batch_.reserve(kMostKeys);
    records_.reserve(kMostKeys);
  }

  void add(const Rows& rows, const Docket& docket) override {
    if (!can_hold(file_.type(), rows.lane)) return;
    if (batch_.size() + rows.size > kMostKeys) finish(docket);
    for (size_t row = 0; row < rows.size; ++row) batch_.add(value_of(rows.lane, rows.integers[row]));
    records_.insert(records_.end(), rows.payloads, rows.payloads + rows.size);
  }

  void finish(const Docket& docket) override {
    const std::vector<uint8_t> bits = batch_.look_up(file_);
    for (size_t i = 0; i < bits.size(); ++i) docket.verdicts[records_[i]] = bits[i];
    batch_.clear();
    records_.clear();
  }

 private:
  const BitmapFile& file_;
  ValueBatch batch_;
  std::vector<uint32_t> records_;
};

uint64_t input_bytes(const Job& job) {
  uint64_t total = 0;
  for (const Input& input : job.inputs) total += list_files(input).bytes.value_or(kUnknownInputBytes);
  return total;
}

}  // namespace

std::optional<Stats> filter_by_bitmap(const Job& job, const std::string& path, bool inverts, ByteSink& out) {
  const KeySpec& key = job.inputs.front().key;
  if (key.type == KeyType::kText || key.prefix) return {};
  const BitmapFile file = open_bitmap(job, path);
  if (const KeyType type = key.framing.width() > 0 ? KeyType::kInt : key_type(key);
      type != KeyType::kAuto && (type == KeyType::kInt) != (file.type() == BitmapType::kInteger)) {
    fail("{}: holds {}, which the keys asked for can never be; check --key and --type", path,
         name_of(file.type()));
  }

  const uint64_t memory = job.resources.memory_or_default();
  const uint64_t map_bytes = ChunkMap::footprint_of(file);
  const uint64_t values = count_values(file);
  const bool is_scattered = file.fields().chunks > std::max(kManyChunks, values / kFewValuesPerChunk);
  const bool fits = !is_scattered && file.footprint() + map_bytes + kMinMemory <= memory + kSpareBytes;
  const uint64_t bytes = input_bytes(job);
  // A few keys are found sooner than the whole bitmap is loaded.
  const bool loads = fits && bytes >= std::min<uint64_t>(file.blocks().size(), kUnknownInputBytes);
  if (!fits && bytes > values / kValuesPerInputByte) return {};

  Job limited = on_cpu(job);
  const uint64_t threads = std::min<uint64_t>(job.resources.threads_or_default(), memory / (16 * kMiB));
  limited.resources.threads = threads;
  Engine engine(limited, file.footprint() + (loads ? map_bytes : threads * InFile::kBytes));
  const ChunkMap chunks = loads ? ChunkMap(file) : ChunkMap();
  const auto make_judge = [&](Worker& /*worker*/) -> std::unique_ptr<Judge> {
    if (loads) return std::make_unique<InMemory>(file.type(), chunks);
    return std::make_unique<InFile>(file);
  };
  Ledger ledger(engine);
  select_records(engine, ledger, 0, {.make_judge = make_judge, .inverts = inverts, .keeps_keyless = inverts},
                 out);
  ledger.close();
  return engine.finish();
}

}  // namespace bitsift
