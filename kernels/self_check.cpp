#include "kernels/self_check.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <tuple>

#include "kernels/bloom/check.hpp"
#include "kernels/cpu/backend.hpp"
#include "kernels/parse.hpp"

namespace bitsift {
namespace {

using Key = std::tuple<Lane, uint64_t, std::string>;
using States = std::map<Key, uint64_t>;

// The long chunk spans many blocks of a kernel, and makes tables that hold keys grow or become planes. The
// second goes as counted records, the third as raw integers, and the last makes a plane grow.
constexpr std::array<size_t, 5> kChunkRows = {60, 60, 60, 12'000, 200};

struct NoTails final : Tails {
  Tail keep(std::string_view /*bytes*/) override { throw std::logic_error("no key here is long"); }
  void read(const Tail& /*tail*/, uint64_t /*from*/, std::span<char> /*into*/) const override {}
  int compare(const Tail& /*a*/, const Tail& /*b*/) const override { return 0; }
};

// Keys of every lane: few enough to repeat, and one very frequent.
std::string key_text(size_t chunk, size_t row) {
  const uint64_t random = Hasher{chunk}.of_integer(row) >> 32;
  const uint64_t rank = random / 8 % std::min<size_t>(kChunkRows[chunk], 900);
  const std::string number = std::to_string(rank);
  switch (random % (chunk == 2 ? 4 : 8)) {
    case 0:
      return std::to_string((rank * (chunk + 1 < kChunkRows.size() ? 290 : 2900)) ^ (1 << 17));
    case 1:
      return "-1" + number;
    case 2:
      return "-1" + number + "000000000000";
    case 3:
      return "1" + number + "000000000000";
    case 4:
      return "10.0." + number + ".1";
    case 5:
      return "0" + number;
    case 6:
      return "/a/longer/key/" + number;
    default:
      return "frequent";
  }
}

void combine(States& states, State state, const Key& key, uint64_t payload) {
  uint64_t& total = states[key];
  total = state == State::kInputs ? total | payload : total + payload;
}

bool answers_rightly(Backend& backend, const Aggregate& aggregate, const Selection& selection) {
  NoTails tails;
  const auto intake = backend.make_intake({aggregate, Hasher{1}, &tails});
  struct alignas(64) Memory : std::array<char, cpu::kMinScannerBytes> {};
  const auto memory = std::make_unique<Memory>();
  const auto scanner = intake->make_scanner(Hasher{2}, *memory);

  States found;
  SinkOf gather([&](const Rows& rows) {
    for (size_t row = 0; row < rows.size; ++row) {
      const Key key = rows.lane == Lane::kBytes ? Key{rows.lane, 0, rows.texts[row]}
                                                : Key{rows.lane, rows.integers[row], ""};
      combine(found, aggregate.state, key, rows.payload_of(row));
    }
  });
  States expected;
  for (size_t chunk = 0; chunk < kChunkRows.size(); ++chunk) {
    const uint64_t payload = uint64_t{1} << chunk % aggregate.inputs;
    const KeySpec spec = chunk == 1   ? KeySpec{.counted = true}
                         : chunk == 2 ? KeySpec{.framing = {.binary = Binary::kI64}}
                                      : KeySpec{.fields = {2}};
    std::string bytes(kPadding, ' ');
    for (size_t row = 0; row < kChunkRows[chunk]; ++row) {
      const std::string key = key_text(chunk, row);
      const Number number = parse_plain_number(key.data(), key.data() + key.size());
      combine(expected, aggregate.state, {number.lane, number.value, number.lane == Lane::kBytes ? key : ""},
              payload);
      if (spec.framing.binary == Binary::kNone) {
        bytes.append("1 ").append(key).append("\n");
      } else {
        bytes.append(reinterpret_cast<const char*>(&number.value), sizeof number.value);
      }
    }
    const size_t size = bytes.size() - kPadding;
    bytes.append(kPadding, ' ');
    const ScanReport report = scanner->scan({{bytes.data() + kPadding, size}, payload}, spec, gather);
    if (report.records != kChunkRows[chunk]) return false;
  }
  scanner->flush(gather);

  // As in a job: a lane of which some rows were passed on is finished here, and the others by the backend.
  PerLane<bool> passed_on{};
  for (const auto& [key, payload] : found) passed_on[std::get<Lane>(key)] = true;
  for (const Lane lane : kLanes) {
    for (size_t partition = 0; passed_on[lane] && partition < intake->partitions(lane); ++partition) {
      intake->hand_over(lane, partition, gather);
    }
  }
  const auto unselected = [&](const auto& entry) { return !selection.takes(entry.second); };
  std::erase_if(found, unselected);
  std::erase_if(expected, unselected);
  uint64_t counted = found.size();
  for (const Lane lane : kLanes) {
    for (size_t partition = 0; !passed_on[lane] && partition < intake->partitions(lane); ++partition) {
      counted += intake->open(lane, partition)->count(selection);
      intake->open(lane, partition)->drain({.selection = selection, .with_payloads = true}, gather);
    }
  }
  const auto same = [&](const auto& a, const auto& b) {
    return aggregate.state == State::kCount ? a == b : a.first == b.first;
  };
  return counted == expected.size() && std::ranges::equal(found, expected, same);
}

}  // namespace

std::optional<std::string> check_known_answers(Backend& backend) {
  try {
    if (!answers_rightly(backend, {State::kCount}, {})) return "it counted wrongly";
    if (!answers_rightly(backend, {State::kSeen}, {})) return "it found the wrong distinct keys";
    if (!answers_rightly(backend, {State::kFewTimes}, {1, 2})) return "it found the wrong rare keys";
    if (!answers_rightly(backend, {State::kInputs, 2}, {3, 3})) return "it intersected wrongly";
    if (!answers_rightly(backend, {State::kInputs, 3}, {.single_bit = true})) {
      return "it found the wrong keys of one input";
    }
    if (!holds_blooms_rightly(backend)) return "its Bloom filters were wrong";
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return std::nullopt;
}

}  // namespace bitsift
