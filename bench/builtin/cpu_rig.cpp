#include <cstring>

#include "bench/builtin/rig.hpp"
#include "host/error.hpp"
#include "host/store/tail_store.hpp"
#include "kernels/cpu/backend.hpp"
#include "kernels/cpu/bloom.hpp"
#include "kernels/cpu/parser.hpp"
#include "kernels/cpu/prefetch.hpp"
#include "kernels/cpu/words.hpp"
#include "kernels/gpu/probes.hpp"

namespace bitsift::bench {
namespace {

constexpr size_t kPageBytes = 16 * kKiB;
// A pass over less is repeated, or waking the threads would take longer than the pass.
constexpr size_t kLeastTimedBytes = 8 * kMiB;

struct HugePages : Pages {
  explicit HugePages(size_t size) : Pages(size) { prefer_huge_pages(); }
  uint64_t* words() const { return reinterpret_cast<uint64_t*>(data()); }
};

// Calls `body` with each piece of about `bytes`, in whole lines unless the records are binary.
template <typename Body>
void for_each_chunk(std::string_view text, size_t bytes, const KeySpec& spec, Body body) {
  while (!text.empty()) {
    size_t size = std::min(bytes, text.size());
    if (spec.framing.binary == Binary::kNone) size = text.find('\n', size - 1) + 1;
    body(text.substr(0, size));
    text.remove_prefix(size);
  }
}

class CpuRig final : public Rig {
 public:
  explicit CpuRig(unsigned threads) : threads_(slices_for(threads)) {}

  std::optional<double> probe(Probe probe, size_t bytes, uint64_t accesses) override {
    if (probe == Probe::kToDevice || probe == Probe::kFromDevice) return std::nullopt;
    const HugePages memory(bytes);
    const size_t share = bytes / threads_;
    on_threads(
        [&](unsigned thread) { return std::memset(memory.data() + thread * share, 0, share) != nullptr; });
    if (probe == Probe::kReadInOrder) {  // the C library's search is the fastest reader at hand
      const auto search = [&](unsigned thread) {
        return std::memchr(memory.data() + thread * share, 1, share) != nullptr;
      };
      return time_passes(bytes, search).seconds;
    }
    const auto access = [&](unsigned thread) {
      const gpu::RandomWords walk{memory.words() + thread * share / 8, share / 8};
      const auto visit = [&](auto body) {
        cpu::for_each_prefetched(
            accesses / threads_, share > cpu::cached_bytes, [&](size_t step) { return &walk[step]; }, body);
      };
      uint64_t any = 0;
      if (probe == Probe::kReadAtRandom) visit([&](size_t step) { any |= walk[step]; });
      if (probe == Probe::kUpdateAtRandom) visit([&](size_t step) { walk[step] |= 1; });
      return any;
    };
    return best_seconds([&] { on_threads(access); });
  }

  Timing parse(std::span<char> text, const KeySpec& spec) override {
    std::vector<std::string_view> shares;
    for_each_chunk({text.data(), text.size()}, text.size() / threads_ + 1, spec,
                   [&](std::string_view share) { shares.push_back(share); });
    shares.resize(threads_);
    return time_passes(0, [&](unsigned thread) {
      uint64_t digest = 0;
      SinkOf sink([&](const Rows& rows) { digest += parse_digest(rows.lane, rows.size); });
      const uint64_t lines = scan(shares[thread], spec, {}, sink);
      return digest + lines;
    });
  }

  Timing insert(const Keys& keys, const Aggregate& aggregate, const Selection& selection) override {
    const Shares input(keys);
    const KeySpec spec = keys.spec();
    const uint64_t possible = keys.possible / threads_;
    const size_t share = aggregate.state == State::kCount
                             ? kTableBytesPerKey * std::max<size_t>(possible, 4 * kBatchRows)
                             : aggregate.plane_bytes(bits_in(possible) - 1);
    const HugePages memory(share * threads_);
    std::vector<std::unique_ptr<cpu::Reducer>> states(threads_);
    const auto reset = [&](unsigned thread) {
      states[thread] =
          make_state(aggregate, keys.lane, possible, memory.span().subspan(thread * share, share));
      return 0;
    };
    const auto fill = [&](unsigned thread) {
      SinkOf sink([&](const Rows& rows) {
        if (!states[thread]->add(rows)) fail("a table of the benchmark overflowed; report this");
      });
      return scan(input.texts[thread], spec, aggregate, sink);
    };
    const double seconds = best_seconds([&] { on_threads(reset); }, [&] { on_threads(fill); });
    return {seconds, on_threads([&](unsigned thread) {
              Digest digest;
              states[thread]->drain({.selection = selection, .with_payloads = true}, digest);
              return digest.value;
            })};
  }

  Timing test(const Keys& keys) override {
    const Shares input(keys);
    const HugePages memory(keys.possible / 8);
    randomise(memory);
    return time_passes(0, [&](unsigned thread) {
      const BitsetView bitset{memory.words()};
      const auto* const positions = reinterpret_cast<const uint32_t*>(input.texts[thread].data());
      uint64_t hits = 0;
      cpu::for_each_prefetched(
          keys.rows / threads_, memory.span().size() / threads_ > cpu::cached_bytes,
          [&](size_t row) { return &bitset.words[positions[row] / 64]; },
          [&](size_t row) { hits += bitset.test(positions[row]); });
      return hits;
    });
  }

  // All threads share the filter, as they do in a job.
  std::pair<Timing, Timing> bloom(const BloomShape& shape, uint64_t keys) override {
    const HugePages hashes(2 * keys * sizeof(uint64_t));
    randomise(hashes);
    const HugePages words(shape.bytes());
    cpu::Bloom filter({shape, words.data()});
    filter.clear();
    const auto time = [&](uint64_t first, auto call) {
      const uint64_t share = keys / threads_;
      return time_passes(0, [&](unsigned thread) {
        uint64_t hits = 0;
        for (uint64_t done = 0; done < share; done += cpu::Bloom::kBatchKeys) {
          std::array<bool, cpu::Bloom::kBatchKeys> found{};
          call(hashes.words() + first + thread * share + done, std::min(found.size(), share - done),
               found.data());
          hits += std::ranges::count(found, true);
        }
        return hits;
      });
    };
    const Timing adding =
        time(0, [&](auto* batch, size_t size, bool* /*found*/) { filter.add(batch, size); });
    return {{adding.seconds},
            time(keys / 2, [&](auto* batch, size_t size, bool* found) { filter.probe(batch, size, found); })};
  }

  // Both selections work in place, and change nothing when they are run again.
  Timing select(size_t bytes, State state) override {
    const HugePages memory(bytes);
    randomise(memory);
    const size_t words = bytes / (state == State::kInputs ? 16 : 8);
    const size_t share = words / threads_;
    return time_passes(bytes, [&](unsigned thread) {
      uint64_t chosen = 0;
      for (size_t done = 0; done < share; done += kPageBytes / 8) {
        const std::span page(memory.words() + thread * share + done, std::min(share, kPageBytes / 8));
        if (state == State::kInputs) {
          cpu::combine_bits(cpu::BitOp::kAnd, page, {page.data() + words, page.size()});
        } else {
          cpu::select_counters(page, 1, 1);
        }
        chosen += cpu::count_bits(page);
      }
      return chosen;
    });
  }

 private:
  // Room to spare: a table touches only what it needs.
  static constexpr size_t kTableBytesPerKey = 128;

  // The rows of each slice.
  struct Shares {
    explicit Shares(const Keys& keys) : memory(keys.most_bytes() + 2 * kPadding), texts(keys.slices) {
      sum_over_threads(keys.slices, [&](unsigned slice) {
        texts[slice] =
            keys.write(slice, keys.slices, &memory.padded_span()[keys.most_bytes() / keys.slices * slice]);
        return 0;
      });
    }

    HugePages memory;
    std::vector<std::string_view> texts;
  };

  uint64_t on_threads(const std::function<uint64_t(unsigned)>& body) const {
    return sum_over_threads(threads_, body);
  }

  // The time of one pass over `bytes`, or of one call if that is 0. The answer is the sum of the threads'.
  Timing time_passes(size_t bytes, const std::function<uint64_t(unsigned)>& pass) const {
    const size_t passes = bytes == 0 ? 1 : std::max<size_t>(1, kLeastTimedBytes / bytes);
    uint64_t answer = 0;
    const double seconds = best_seconds([&] {
      answer = on_threads([&](unsigned thread) {
        for (size_t done = 1; done < passes; ++done) pass(thread);
        return pass(thread);
      });
    });
    return {seconds / static_cast<double>(passes), answer};
  }

  void randomise(const HugePages& memory) const {
    const size_t share = memory.span().size() / 8 / threads_;
    on_threads([&](unsigned thread) {
      for (size_t word = thread * share; word < (thread + 1) * share; ++word) {
        gpu::FillWords{memory.words()}(word);
      }
      return 0;
    });
  }

  // Returns the number of lines.
  uint64_t scan(std::string_view text, const KeySpec& spec, const Aggregate& aggregate, RowSink& sink) {
    cpu::Parser parser({aggregate, {}, &tails_});
    uint64_t lines = 0;
    for_each_chunk(text, chunk_bytes_, spec,
                   [&](std::string_view chunk) { lines += parser.parse({chunk}, spec, sink).lines; });
    return lines;
  }

  std::unique_ptr<cpu::Reducer> make_state(const Aggregate& aggregate, Lane lane, uint64_t possible,
                                           std::span<char> memory) {
    if (aggregate.state == State::kCount) {
      return cpu::make_table({aggregate, {1}, &tails_}, {lane, memory, possible});
    }
    cpu::PlaneSpec spec{.range_bits = bits_in(possible) - 1,
                        .page_bytes = std::min(kPageBytes, possible / 8),
                        .is_cold = memory.size() > cpu::cached_bytes};
    for (size_t at = 0; at < memory.size(); at += spec.page_bytes) spec.pages.push_back(&memory[at]);
    return cpu::make_plane(aggregate, spec);
  }

  const unsigned threads_;
  const size_t chunk_bytes_ = cpu::make_backend()->traits().chunk_bytes;
  // The parser and the tables need these, though no key here is long enough to have a tail.
  std::atomic<uint64_t> bytes_spilled_ = 0;
  SpillArea spill_area_{"", bytes_spilled_};
  TailStore tails_{spill_area_, {}, kKiB};
};

}  // namespace

std::unique_ptr<Rig> make_cpu_rig(unsigned threads) { return std::make_unique<CpuRig>(threads); }

}  // namespace bitsift::bench
