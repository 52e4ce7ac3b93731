#include "kernels/bloom/check.hpp"

#include <array>

#include "kernels/cpu/bloom.hpp"

namespace bitsift {
namespace {

constexpr size_t kAdded = 1000;
constexpr size_t kProbed = 2 * kAdded;
constexpr uint64_t kCells = 27 * kBlockCells;  // few enough for false positives

bool holds_rightly(Backend& backend, const BloomShape& shape) {
  struct alignas(64) Words : std::array<uint64_t, kCells / 16> {};
  Words expected{};
  Words actual{};
  const BloomView by_key(shape, expected.data());
  const BloomView in_bulk(shape, actual.data());
  std::unique_ptr<BloomHolder> holder = backend.hold_bloom(in_bulk);
  if (!holder) holder = std::make_unique<cpu::Bloom>(in_bulk);

  std::array<uint64_t, kProbed> keys{};
  for (size_t key = 0; key < kProbed; ++key) keys[key] = key % 10 == 0 ? 0 : key;  // so some counters stick
  std::array<uint64_t, kProbed * kMostHashWords> hashes{};
  cpu::hash_for_bloom(shape.layout, keys, sizeof keys[0], hashes.data());
  const auto hash_of = [&](size_t key) { return &hashes[key * hash_words(shape.layout)]; };
  for (size_t key = 0; key < kAdded; ++key) {
    for (unsigned probe = 0; probe < shape.probes; ++probe) by_key.mark(by_key.cell_of(hash_of(key), probe));
  }

  std::array<bool, kProbed> found{};
  holder->add(hashes.data(), kAdded);
  holder->probe(hashes.data(), kProbed, found.data());
  holder->write_back();
  for (size_t key = 0; key < kProbed; ++key) {
    if (found[key] != by_key.may_contain(hash_of(key))) return false;
  }
  return actual == expected;
}

}  // namespace

bool holds_blooms_rightly(Backend& backend) {
  for (const bool counting : {false, true}) {
    if (!holds_rightly(backend, {BloomLayout::kBlock, counting, kBlockProbes, kCells}) ||
        !holds_rightly(backend, {BloomLayout::kClassic, counting, 5, kCells}) ||
        !holds_rightly(backend, {BloomLayout::kTextbook, counting, 3, kCells})) {
      return false;
    }
  }
  return true;
}

}  // namespace bitsift
