#include "pipelines/planes.hpp"

#include <algorithm>
#include <array>

#include "host/error.hpp"
#include "host/machine.hpp"
#include "host/memory/pages.hpp"
#include "kernels/cpu/prefetch.hpp"
#include "kernels/cpu/words.hpp"

namespace bitsift {
namespace {

// Calls `pass(first, size)` for parts of so many words, in parallel, and adds up what it returns.
template <typename Pass>
uint64_t in_parts(size_t words, Pass pass) {
  constexpr size_t kPartWords = size_t{1} << 15;  // enough work to be worth waking a thread
  static const auto threads = static_cast<int>(default_threads().value);
  uint64_t total = 0;
#pragma omp parallel for schedule(static) num_threads(threads) reduction(+ : total) if (words > kPartWords)
  for (size_t first = 0; first < words; first += kPartWords)
    total += pass(first, std::min(kPartWords, words - first));
  return total;
}

template <unsigned kCellsPerWord, typename Value, typename Update>
void update_all(const PlaneWords& plane, std::span<const Value> values, Update update) {
  if (values.empty()) return;
  if (const Value most = std::ranges::max(values); most >= plane.size()) {
    fail("{} is not below the size, which is {}", most, plane.size());
  }
  const uint64_t* const words = plane.words().data();
  cpu::for_each_prefetched(
      values.size(), plane.words().size_bytes() > cpu::cached_bytes,
      [&](size_t i) { return words + values[i] / kCellsPerWord; }, [&](size_t i) { update(values[i]); });
}

// `prepare` changes a copy of some words so that the wanted cells are bits, every 2^shift.
template <typename Prepare>
void visit_cells(const PlaneWords& plane, unsigned shift, Prepare prepare,
                 const std::function<void(uint64_t)>& visit) {
  std::array<uint64_t, 32> part;
  std::array<uint64_t, part.size() * 64 + cpu::kListSlack> values;
  for (size_t first = 0; first < plane.words().size(); first += part.size()) {
    const std::span words(part.data(), std::min(part.size(), plane.words().size() - first));
    std::copy_n(&plane.words()[first], words.size(), words.data());
    prepare(words);
    for (const uint64_t value :
         std::span(values.data(), cpu::list_bits(words, first * 64 >> shift, shift, values.data()))) {
      if (value < plane.size()) visit(value);
    }
  }
}

}  // namespace

PlaneWords::PlaneWords(uint64_t cells, unsigned cells_per_word) : size_(cells) {
  const uint64_t count = cells / cells_per_word + (cells % cells_per_word != 0);
  const auto pages = std::make_shared<Pages>(std::max<uint64_t>(count, 1) * sizeof(uint64_t));
  if (pages->span().size() > kHugePageBytes) pages->prefer_huge_pages();
  words_ = {reinterpret_cast<uint64_t*>(pages->data()), count};
  memory_ = pages;
}

void PlaneWords::require_size_of(const PlaneWords& other) const {
  if (size_ != other.size_) fail("the sizes differ: {} and {}", size_, other.size_);
}

void Bitset::set_all(std::span<const uint32_t> values) {
  update_all<64>(*this, values, [bits = view()](uint64_t value) { bits.set(value); });
}
void Bitset::set_all(std::span<const uint64_t> values) {
  update_all<64>(*this, values, [bits = view()](uint64_t value) { bits.set(value); });
}

uint64_t Bitset::count() const {
  return in_parts(words().size(),
                  [&](size_t first, size_t size) { return cpu::count_bits(words().subspan(first, size)); });
}

void Bitset::for_each(const std::function<void(uint64_t)>& visit) const {
  visit_cells(*this, 0, [](std::span<uint64_t> /*words*/) {}, visit);
}

Bitset& Bitset::combine(cpu::BitOp operation, const Bitset& other) {
  require_size_of(other);
  in_parts(words().size(), [&](size_t first, size_t size) {
    cpu::combine_bits(operation, words_to_change().subspan(first, size), other.words().subspan(first, size));
    return 0;
  });
  return *this;
}

Bitset& Bitset::operator&=(const Bitset& other) { return combine(cpu::BitOp::kAnd, other); }
Bitset& Bitset::operator|=(const Bitset& other) { return combine(cpu::BitOp::kOr, other); }
Bitset& Bitset::operator^=(const Bitset& other) { return combine(cpu::BitOp::kXor, other); }
Bitset& Bitset::operator-=(const Bitset& other) { return combine(cpu::BitOp::kAndNot, other); }

void Counters::add_all(std::span<const uint32_t> values) {
  update_all<32>(*this, values, [counters = view()](uint64_t value) { counters.add(value); });
}
void Counters::add_all(std::span<const uint64_t> values) {
  update_all<32>(*this, values, [counters = view()](uint64_t value) { counters.add(value); });
}

uint64_t Counters::count(unsigned min, unsigned max) const {
  const uint64_t cells_past_the_size = min == 0 ? words().size() * 32 - size() : 0;
  const auto count_part = [&](size_t first, size_t size) {
    uint64_t found = 0;
    std::array<uint64_t, 1024> copy;
    for (size_t at = first; at < first + size; at += copy.size()) {
      const std::span chosen(copy.data(), std::min(copy.size(), first + size - at));
      std::copy_n(&words()[at], chosen.size(), chosen.data());
      cpu::select_counters(chosen, min, max);
      found += cpu::count_bits(chosen);
    }
    return found;
  };
  return in_parts(words().size(), count_part) - cells_past_the_size;
}

void Counters::for_each(unsigned min, unsigned max, const std::function<void(uint64_t)>& visit) const {
  visit_cells(*this, 1, [&](std::span<uint64_t> words) { cpu::select_counters(words, min, max); }, visit);
}

Counters& Counters::operator+=(const Counters& other) {
  require_size_of(other);
  in_parts(words().size(), [&](size_t first, size_t size) {
    cpu::merge_counters(words_to_change().subspan(first, size), other.words().subspan(first, size));
    return 0;
  });
  return *this;
}

}  // namespace bitsift
