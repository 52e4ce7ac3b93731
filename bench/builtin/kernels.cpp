// Which kernels are measured, on what, and against which ceiling.

#include <map>

#include "bench/builtin/rig.hpp"
#include "datagen/generate.hpp"
#include "datagen/keys.hpp"
#include "datagen/random.hpp"
#include "kernels/bytes.hpp"

namespace bitsift::bench {
namespace {

constexpr uint64_t kLeastBytes = 128 * kKiB;
constexpr uint64_t kMostPlaneBytes = 512 * kMiB;   // a bit for every 32-bit key
constexpr uint64_t kMostInputBytes = 1024 * kMiB;  // a device kernel addresses its input with 32 bits

// In the order of Probe.
constexpr std::string_view kProbeNames[] = {"sequential read", "random read", "random update", kLinkToDevice,
                                            "link from device"};

struct ParseCase {
  std::string_view name;
  datagen::Kind kind;
  unsigned least_line_bytes;  // on average
  unsigned field = 0;
};

constexpr ParseCase kParseCases[] = {{"lines and field 7 of a log", datagen::Kind::kLog, 150, 7},
                                     {"parse integers", datagen::Kind::kInts, 10},
                                     {"parse IPv4", datagen::Kind::kIps, 14}};

struct CountCase {
  std::string_view name;
  unsigned bytes_per_key;  // of a table, about
  Lane lane;
  bool has_hot_key = false;
};

constexpr CountCase kCountCases[] = {{"count integers", 64, Lane::kUnsigned64},
                                     {"count integers, hot key", 64, Lane::kUnsigned64, true},
                                     {"count texts", 128, Lane::kBytes},
                                     {"count texts, hot key", 128, Lane::kBytes, true}};

// Keeps as much of a text as fits.
struct TextBuffer final : ByteSink {
  explicit TextBuffer(size_t capacity) : memory(capacity + 2 * kPadding) { memory.prefer_huge_pages(); }

  void write(std::string_view bytes) override {
    const std::span<char> room = memory.padded_span().subspan(size);
    size += bytes.copy(room.data(), room.size());
  }
  std::span<char> lines_within(size_t bytes) const {
    const std::span<char> text = memory.padded_span();
    return text.first(std::string_view(text.data(), std::min(bytes, size)).rfind('\n') + 1);
  }

  Pages memory;
  size_t size = 0;
};

// A structure may take 5/8 of the room, and its input 1/8, which a device then holds in two more copies.
class KernelBench {
 public:
  KernelBench(const Setup& setup, Report& report)
      : setup_(setup),
        report_(report),
        input_room_(std::min(setup.room / 8, kMostInputBytes)),
        rows_(scaled(uint64_t{1} << 22, setup.work_scale, 1 << 13, input_room_ / sizeof(uint64_t))) {
    for (const Contender& backend : setup.backends) {
      rigs_.emplace_back(backend.name, backend.choice == BackendChoice::kCpu
                                           ? make_cpu_rig(setup.threads)
                                           : make_device_rig(backend.choice, setup.threads));
    }
  }

  void links() {
    for (const uint64_t size : input_sizes()) {
      for (const auto& [name, rig] : rigs_) {
        for (const Probe probe : {Probe::kToDevice, Probe::kFromDevice}) ceiling(name, *rig, probe, size);
      }
    }
  }

  void parsing(const ParseCase& parse_case) {
    const std::vector<uint64_t> sizes = input_sizes();
    TextBuffer buffer(sizes.back());
    datagen::generate({.kind = parse_case.kind, .rows = sizes.back() / parse_case.least_line_bytes},
                      {setup_.threads, setup_.room / 2}, buffer);
    KeySpec spec;
    if (parse_case.field != 0) spec.fields = {parse_case.field};
    for (const uint64_t size : sizes) {
      const std::span<char> text = buffer.lines_within(size);
      measure(parse_case.name, size, text.size(), Probe::kReadInOrder,
              [&](Rig& rig) { return rig.parse(text, spec); });
    }
  }

  void planes() {
    const uint64_t most = std::min(setup_.room / 8 * 5, kMostPlaneBytes);
    for (const uint64_t size :
         ladder(kLeastBytes, scaled(kMostPlaneBytes, setup_.scale, kLeastBytes, most))) {
      const Keys bits{Lane::kUnsigned32, rows_, size * 8, slices_for(setup_.threads)};
      const Keys counters{bits.lane, rows_, size * 4, bits.slices};
      measure(kBitsetSet, size, rows_, Probe::kUpdateAtRandom,
              [&](Rig& rig) { return rig.insert(bits, {State::kSeen}, {}); });
      measure("bitset test", size, rows_, Probe::kReadAtRandom, [&](Rig& rig) { return rig.test(bits); });
      measure("two-bit counter add", size, rows_, Probe::kUpdateAtRandom,
              [&](Rig& rig) { return rig.insert(counters, {State::kFewTimes}, {.min = 2}); });
      measure("intersect planes", size, size, Probe::kReadInOrder,
              [&](Rig& rig) { return rig.select(size, State::kInputs); });
      measure("select counters", size, size, Probe::kReadInOrder,
              [&](Rig& rig) { return rig.select(size, State::kFewTimes); });
    }
  }

  void bloom_filters() {
    const uint64_t keys = rows_ / 2;
    for (const uint64_t size :
         ladder(kLeastBytes, scaled(512 * kMiB, setup_.scale, kLeastBytes, setup_.room / 8 * 5))) {
      std::map<const Rig*, Timing> probing;
      measure("Bloom filter add", size, keys, Probe::kUpdateAtRandom, [&](Rig& rig) {
        const auto [add, probe] = rig.bloom({.cells = 8 * size}, keys);
        probing[&rig] = probe;
        return Timing{add.seconds, probe.answer};  // the probes show what was added
      });
      measure("Bloom filter probe", size, keys, Probe::kReadAtRandom,
              [&](Rig& rig) { return probing[&rig]; });
    }
  }

  void counting(const CountCase& count_case) {
    Keys keys{.lane = count_case.lane,
              .rows = count_case.lane == Lane::kBytes ? rows_ / 8 : rows_,
              .slices = slices_for(setup_.threads),
              .has_hot_key = count_case.has_hot_key};
    // There are never more keys than rows, or the table would be mostly empty.
    const uint64_t most = scaled(keys.rows * count_case.bytes_per_key, 1, kLeastBytes, setup_.room / 4);
    for (const uint64_t size : ladder(kLeastBytes, most)) {
      keys.possible = size / count_case.bytes_per_key;
      measure(count_case.name, size, keys.rows, Probe::kUpdateAtRandom,
              [&](Rig& rig) { return rig.insert(keys, {State::kCount}, {}); });
    }
  }

 private:
  static Unit unit_of(Probe probe) {
    return probe == Probe::kReadAtRandom || probe == Probe::kUpdateAtRandom ? Unit::kKeys : Unit::kBytes;
  }

  std::vector<uint64_t> input_sizes() const {
    return ladder(kLeastBytes, scaled(128 * kMiB, setup_.work_scale, kLeastBytes, input_room_));
  }

  // Each is measured once, when it is first needed.
  std::optional<Ceiling> ceiling(const std::string& backend, Rig& rig, Probe probe, uint64_t size) {
    const std::string name(kProbeNames[static_cast<size_t>(probe)]);
    for (const Result& known : report_.results) {
      if (known.name == name && known.contender == backend && known.size == size) {
        return Ceiling{name, known.rate()};
      }
    }
    const std::optional<double> seconds = rig.probe(probe, size, rows_);
    if (!seconds) return std::nullopt;
    const Unit unit = unit_of(probe);
    report_.add(
        {Section::kCeilings, name, backend, size, unit, unit == Unit::kKeys ? rows_ : size, *seconds});
    return Ceiling{name, report_.results.back().rate()};
  }

  void measure(std::string_view name, uint64_t size, uint64_t work, Probe bound,
               const std::function<Timing(Rig&)>& kernel) {
    for (const auto& [backend, rig] : rigs_) {
      const Timing timing = kernel(*rig);
      report_.add({.name = std::string(name),
                   .contender = backend,
                   .size = size,
                   .unit = unit_of(bound),
                   .work = work,
                   .seconds = timing.seconds,
                   .transfer_seconds = timing.transfer_seconds,
                   .ceiling = ceiling(backend, *rig, bound, size),
                   .answer = timing.answer});
    }
  }

  const Setup& setup_;
  Report& report_;
  const uint64_t input_room_;
  const uint64_t rows_;
  std::vector<std::pair<std::string, std::unique_ptr<Rig>>> rigs_;
};

}  // namespace

KeySpec Keys::spec() const {
  if (lane == Lane::kBytes) return {};
  return {.framing = {.binary = is_narrow(lane) ? Binary::kU32 : Binary::kU64}};
}

std::string_view Keys::write(uint64_t first, uint64_t step, char* out) const {
  const char* const start = out;
  const uint64_t per_slice = possible / slices;
  for (uint64_t row = first; row < rows; row += step) {
    const uint64_t random = datagen::mix(row);
    const bool is_hot = has_hot_key && random >> 63 != 0;
    const uint64_t rank = is_hot ? possible : (row & (slices - 1)) * per_slice + (random & (per_slice - 1));
    if (lane == Lane::kBytes) {
      out = datagen::put_query(out, rank);
      *out++ = '\n';
    } else if (is_narrow(lane)) {
      store(out, static_cast<uint32_t>(rank));
      out += sizeof(uint32_t);
    } else {
      store(out, datagen::scramble<62>(rank) | uint64_t{1} << 62);
      out += sizeof(uint64_t);
    }
  }
  return {start, static_cast<size_t>(out - start)};
}

// Counts add up whether or not a key's rows were merged, so the keys seen once are counted too.
void Digest::add(const Rows& rows) {
  for (size_t row = 0; row < rows.size; ++row) {
    const uint64_t key =
        rows.lane == Lane::kBytes ? std::hash<std::string_view>{}(rows.texts[row]) : rows.integers[row];
    value += datagen::mix(key) * rows.payload_of(row) + (rows.payload_of(row) == 1);
  }
}

void measure_kernels(const Setup& setup, Report& report) {
  KernelBench bench(setup, report);
  for (const ParseCase& parse_case : kParseCases) bench.parsing(parse_case);
  bench.planes();
  bench.bloom_filters();
  for (const CountCase& count_case : kCountCases) bench.counting(count_case);
  bench.links();
}

}  // namespace bitsift::bench
