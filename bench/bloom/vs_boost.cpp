// Races the bulk calls of BloomFilter against those of Boost.Bloom, on one core, and prints a Markdown table.
// Both get the same keys and the same bytes. Half of the probes are of keys that were added. Boost runs
// twice: with its default allocator, and with one that asks for huge pages as BloomFilter does.

#include <fmt/format.h>
#include <sys/mman.h>

#include <boost/bloom.hpp>
#include <numeric>

#include "bench/builtin/setup.hpp"
#include "host/error.hpp"
#include "host/size.hpp"
#include "kernels/bloom/rates.hpp"
#include "pipelines/bloom_filter.hpp"

namespace bitsift::bench {
namespace {

constexpr double kRate = 0.01;
constexpr size_t kKeysPerCall = size_t{1} << 15;  // which stay in cache, so that only the filter is timed
constexpr uint64_t kMostTimedKeys = uint64_t{1} << 24;
constexpr int kRuns = 7;

template <typename T>
struct HugePageAllocator {
  using value_type = T;

  HugePageAllocator() = default;
  template <typename U>
  explicit HugePageAllocator(const HugePageAllocator<U>& /*other*/) {}

  T* allocate(size_t count) {
    const size_t bytes = (count * sizeof(T) / kHugePageBytes + 1) * kHugePageBytes;
    void* const memory = std::aligned_alloc(kHugePageBytes, bytes);
    ::madvise(memory, bytes, MADV_HUGEPAGE);
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, size_t /*count*/) { std::free(memory); }
  bool operator==(const HugePageAllocator&) const = default;
};

using Keys = std::span<const uint64_t>;

struct Ours {
  BloomFilter<uint64_t> filter;

  void add(Keys keys) { filter.add_all(keys); }
  void probe(Keys keys, bool* found) const { filter.may_contain_each(keys, {found, keys.size()}); }
};

template <template <typename> typename Allocator>
struct Boost {
  boost::bloom::filter<uint64_t, 1, boost::bloom::fast_multiblock32<8>, 0, boost::hash<uint64_t>,
                       Allocator<unsigned char>>
      filter;

  explicit Boost(uint64_t bytes) : filter(8 * bytes) {}
  void add(Keys keys) { filter.insert(keys.begin(), keys.end()); }
  void probe(Keys keys, bool* found) const {
    filter.may_contain(keys.begin(), keys.end(), [&](uint64_t /*key*/, bool answer) { *found++ = answer; });
  }
};

// The time in `call` for `count` keys, of which `key_at(i)` gives the number.
template <typename KeyAt, typename Call>
double time_calls(uint64_t count, KeyAt key_at, Call call) {
  std::vector<uint64_t> keys;
  double seconds = 0;
  for (uint64_t first = 0; first < count; first += keys.size()) {
    keys.resize(std::min(kKeysPerCall, count - first));
    for (size_t i = 0; i < keys.size(); ++i) keys[i] = Hasher{}.of_integer(key_at(first + i));
    const Stopwatch watch;
    call(Keys(keys));
    seconds += watch.seconds();
  }
  return seconds;
}

struct Score {
  double adds_per_second = 0;
  double probes_per_second = 0;
};

template <typename Contestant>
Score race(Contestant&& contestant, uint64_t capacity) {
  const auto add = [&](uint64_t count) {
    return time_calls(count, std::identity(), [&](Keys keys) { contestant.add(keys); });
  };
  std::array<bool, kKeysPerCall> found{};
  const auto count_found = [&](uint64_t first, uint64_t count) {
    uint64_t total = 0;
    time_calls(
        count, [&](uint64_t i) { return first + i; },
        [&](Keys keys) {
          contestant.probe(keys, found.data());
          total += std::accumulate(found.begin(), found.begin() + keys.size(), uint64_t{0});
        });
    return total;
  };
  const uint64_t timed = std::min(capacity, kMostTimedKeys);
  add(capacity);
  if (count_found(0, timed) != timed) fail("a key that was added is missing");
  if (count_found(capacity, kMostTimedKeys) > 1.1 * kRate * kMostTimedKeys) fail("a filter missed its rate");

  Score score;
  const auto mixed = [&](uint64_t i) { return i + (Hasher{1}.of_integer(i) >> 63) * capacity; };
  for (uint64_t run = 0; run < kRuns * (kMostTimedKeys / timed); ++run) {
    const double probing = time_calls(timed, mixed, [&](Keys keys) { contestant.probe(keys, found.data()); });
    score.probes_per_second = std::max(score.probes_per_second, static_cast<double>(timed) / probing);
    score.adds_per_second = std::max(score.adds_per_second, static_cast<double>(timed) / add(timed));
  }
  return score;
}

void run() {
  fmt::print("| filter | call | bitsift | Boost.Bloom | ratio | Boost.Bloom on huge pages | ratio |\n");
  fmt::print("|---|---|---|---|---|---|---|\n");
  for (const uint64_t bytes : {512 * kKiB, 16 * kMiB, 512 * kMiB}) {
    const uint64_t capacity = capacity_of(BloomLayout::kBlock, bytes, kRate);
    const Score ours = race(Ours{BloomFilter<uint64_t>(capacity, kRate)}, capacity);
    const Score plain = race(Boost<std::allocator>(bytes), capacity);
    const Score huge = race(Boost<HugePageAllocator>(bytes), capacity);
    for (const auto& [call, rate] :
         {std::pair("add", &Score::adds_per_second), {"probe", &Score::probes_per_second}}) {
      fmt::print("| {} | {} | {:.0f} M/s | {:.0f} M/s | {:.1f}x | {:.0f} M/s | {:.1f}x |\n",
                 format_size(bytes), call, ours.*rate / 1e6, plain.*rate / 1e6, ours.*rate / plain.*rate,
                 huge.*rate / 1e6, ours.*rate / huge.*rate);
    }
  }
}

}  // namespace
}  // namespace bitsift::bench

int main() { bitsift::bench::run(); }  // NOLINT(bugprone-exception-escape)
