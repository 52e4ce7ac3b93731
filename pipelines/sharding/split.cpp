#include <algorithm>
#include <utility>

#include "host/error.hpp"
#include "host/output/part_buffers.hpp"
#include "pipelines/sharding.hpp"
#include "pipelines/sharding/key_texts.hpp"

namespace bitsift {
namespace {

constexpr uint64_t kLargeInputBytes = 32 * kMiB;

using FindParts = std::function<void(std::span<const std::string_view> keys, uint32_t* parts)>;

// A file is read in one format, so parts that mix them cannot be read back by name.
class MixWatch {
 public:
  explicit MixWatch(Engine& engine) : engine_(engine) {}

  // In the station's turn.
  void see(const Station& station) {
    const Format& format = station.section->reading.format();
    if (has_spoken_ || format.names.empty() || format.may_stand_aside) return;
    if (first_path_ == nullptr) std::tie(first_path_, first_noun_) = std::pair(station.path, format.noun);
    if (format.noun == first_noun_) return;
    has_spoken_ = true;
    engine_.notify(
        fmt::format("{} and {} differ in format, so --key will not read all records of a part; split "
                    "them one format at a time to avoid that",
                    *first_path_, *station.path));
  }

 private:
  Engine& engine_;
  const std::string* first_path_ = nullptr;
  std::string first_noun_;
  bool has_spoken_ = false;
};

// Finds the parts of one worker's records, and in its turn copies them there.
class Splitter final : public KeyedHandler {
 public:
  Splitter(const FindParts& find_parts, size_t parts, PartBuffers& buffers, MixWatch& mixes, Station& station)
      : find_parts_(find_parts),
        parts_(parts),
        buffers_(buffers),
        mixes_(mixes),
        station_(station),
        entries_(reinterpret_cast<Entry*>(station.memory.data()),
                 station.memory.span().size() / 2 / sizeof(Entry)) {}

  void add_header(std::string_view header) override {
    for (size_t part = 0; part < parts_; ++part) {
      buffers_.append(part, header);
      buffers_.append(part, {&framing().line_end, 1});
    }
  }

  void add_records(const cpu::Records& records) override {
    uint32_t parts[kBatchRows];
    find_parts_(keys_of(records), parts);
    const uint32_t* next_part = parts;
    for (size_t id = 0; id < records.texts.size; ++id) {
      const std::string_view record = records.texts[id];
      const bool is_keyed = records.fates[id] == cpu::Fate::kKeyed;
      if (!is_keyed && (records.fates[id] != cpu::Fate::kKeyless || record.empty())) continue;
      entries_[size_++] = {record.data(), static_cast<uint32_t>(record.size()), is_keyed ? *next_part++ : 0};
    }
    if (size_ + kBatchRows > entries_.size()) end_section();
  }

  void end_section() override {
    buffers_.write_full_buffers();  // before the turn, so that workers write side by side
    station_.wait_for_turn();
    mixes_.see(station_);
    const char end = framing().line_end;
    const bool has_end = framing().width() == 0;
    for (const Entry& entry : entries_.first(std::exchange(size_, 0))) {
      buffers_.append_record(entry.part, {entry.record, entry.size}, end, has_end);
    }
  }

 private:
  struct Entry {
    const char* record;
    uint32_t size;
    uint32_t part;
  };

  const Framing& framing() const { return station_.section->reading.recipe().framing; }

  const FindParts& find_parts_;
  const size_t parts_;
  PartBuffers& buffers_;
  MixWatch& mixes_;
  Station& station_;
  const std::span<Entry> entries_;
  size_t size_ = 0;
};

struct NoOutput final : ByteSink {
  void write(std::string_view /*bytes*/) override {}
};

void check_count(size_t parts) {
  if (parts < 1 || parts > kMostParts) fail("split makes from 1 to {} files, not {}", kMostParts, parts);
}

// No two names give the same file, and none a hidden one, an option, or one outside the folder.
std::string file_name_of(const Node& node) {
  std::string name;
  for (const char c : node.name) {
    const auto byte = static_cast<uint8_t>(c);
    const bool is_special =
        c == '/' || c == '%' || byte < ' ' || byte == 0x7F || (name.empty() && (c == '.' || c == '-'));
    name += is_special ? fmt::format("%{:02X}", byte) : std::string(1, c);
  }
  return name;
}

Stats split(const Job& job, const FindParts& find_parts, std::vector<std::string> names, uint64_t own_bytes,
            const std::string& path) {
  Engine engine(for_placing(job), own_bytes + names.size() * PartBuffers::kBytesPerPart);
  PartFolder folder(path, std::move(names));
  const Plan& plan = engine.plan();
  PartBuffers buffers(folder, plan.workers * plan.pool_blocks * plan.block_bytes);  // the pools stay unused
  if (engine.progress().bytes_expected > kLargeInputBytes) buffers.prefer_huge_pages();
  Ledger ledger(engine);
  ledger.keep_keyless();
  NoOutput nothing;
  MixWatch mixes(engine);
  const auto make_splitter = [&](Station& station) {
    return std::make_unique<Splitter>(find_parts, folder.parts(), buffers, mixes, station);
  };
  RecordStream(engine, ledger, nothing).run(0, job.inputs.size(), {make_splitter});
  buffers.seal();
  engine.for_each(plan.workers, [&](Worker& /*worker*/, size_t /*index*/) { buffers.write_full_buffers(); });
  folder.commit();
  ledger.close();
  return engine.finish();
}

}  // namespace

Stats split(const Job& job, uint64_t parts, const std::string& folder) {
  check_count(parts);
  std::vector<std::string> names;
  while (names.size() < parts) names.push_back(fmt::format("part-{:05}", names.size()));
  const auto by_number = [&](auto keys, uint32_t* found) {
    find_parts(keys, static_cast<uint32_t>(parts), found);
  };
  return split(job, by_number, std::move(names), 0, folder);
}

Stats split(const Job& job, const Ring& ring, const std::string& folder) {
  check_count(ring.nodes().size());
  std::vector<std::string> names(ring.nodes().size());
  std::ranges::transform(ring.nodes(), names.begin(), file_name_of);
  const auto by_ring = [&](auto keys, uint32_t* found) { ring.locate(keys, found); };
  return split(job, by_ring, std::move(names), ring.footprint(), folder);
}

}  // namespace bitsift
