#include "host/bloom/owned.hpp"

#include <array>
#include <bit>
#include <cmath>

#include "host/error.hpp"
#include "host/saved/bytes_of.hpp"
#include "kernels/cpu/bloom.hpp"

namespace bitsift {
namespace {

constexpr double kLeastRate = 1e-15;
constexpr uint64_t kMostProbes = 255;

// The fields of a saved filter.
enum Field : uint8_t { kLayout, kCellBits, kProbes, kCells, kKey, kCapacity, kRate, kPrefix, kFields };

uint64_t field_of(const std::optional<NetworkBits>& prefix) {
  return prefix ? 1 | prefix->ipv4 << 8 | prefix->ipv6 << 16 : 0;
}

std::string describe(const BloomTerms& terms) {
  return fmt::format(
      "a {}{} filter of {} keys{}, with {} cells and {} for each key",
      terms.shape.counting ? "counting " : "", name_of(terms.shape.layout), name_of(terms.key),
      terms.prefix ? fmt::format(" by --prefix {},{}", terms.prefix->ipv4, terms.prefix->ipv6) : "",
      terms.shape.cells, terms.shape.probes);
}

}  // namespace

std::string_view name_of(BloomLayout layout) {
  return std::array{"block", "classic", "textbook"}.at(static_cast<size_t>(layout));
}

std::string_view name_of(BloomKey key) {
  return std::array{"text", "int32", "int64", "ip"}.at(static_cast<size_t>(key));
}

void check_bloom_rate(double rate) {
  if (rate >= kLeastRate && rate < 1) return;
  fail("a false-positive rate must be from {} to below 1, such as 0.01 for 1%, and not {}", kLeastRate, rate);
}

BloomTerms plan_bloom(uint64_t capacity, double rate, std::optional<BloomLayout> layout, bool counting,
                      BloomKey key) {
  check_bloom_rate(rate);
  const auto shape = shape_for(layout.value_or(default_layout(rate)), counting, capacity, rate);
  if (!shape) {
    fail(
        "{} keys at a rate of {} need more than the 2^40 cells that a filter may have; allow a higher rate, "
        "or "
        "split the keys",
        capacity, rate);
  }
  return {*shape, key, capacity, rate};
}

void check_mergeable(const BloomTerms& a, std::string_view a_name, const BloomTerms& b,
                     std::string_view b_name) {
  if (a.shape == b.shape && a.key == b.key && a.prefix == b.prefix) return;
  fail(
      "{} is {}, but {} is {}; to merge filters, build them with the same capacity, rate, layout, key type "
      "and --prefix",
      a_name, describe(a), b_name, describe(b));
}

BloomTerms read_bloom_terms(const SavedReader& file) {
  const auto fields = file.fields(kFields);
  BloomTerms terms{{static_cast<BloomLayout>(fields[kLayout]), fields[kCellBits] == 4,
                    static_cast<uint32_t>(fields[kProbes]), fields[kCells]},
                   static_cast<BloomKey>(fields[kKey]),
                   fields[kCapacity],
                   std::bit_cast<double>(fields[kRate])};
  const NetworkBits prefix{static_cast<uint8_t>(fields[kPrefix] >> 8),
                           static_cast<uint8_t>(fields[kPrefix] >> 16)};
  if (fields[kPrefix] != 0) terms.prefix = prefix;
  const BloomShape& shape = terms.shape;
  const bool is_known = fields[kPrefix] == field_of(terms.prefix) && prefix.ipv4 <= 32 &&
                        prefix.ipv6 <= 128 &&
                        fields[kLayout] <= static_cast<uint64_t>(BloomLayout::kTextbook) &&
                        fields[kKey] <= static_cast<uint64_t>(BloomKey::kAddress) &&
                        (fields[kCellBits] == 1 || shape.counting) && terms.rate > 0 && terms.rate < 1;
  const bool fits_layout =
      shape.layout == BloomLayout::kBlock ? fields[kProbes] == kBlockProbes && shape.cells % kBlockCells == 0
      : shape.layout == BloomLayout::kTextbook ? fields[kProbes] == hash_words(shape.layout)
                                               : fields[kProbes] >= 1 && fields[kProbes] <= kMostProbes;
  if (!is_known || !fits_layout || shape.cells == 0 || shape.cells % 64 != 0 ||
      shape.blocks() > kMostBlocks || shape.bytes() != file.content_bytes()) {
    file.fail_damaged("its fields describe no filter of its size");
  }
  return terms;
}

OwnedBloom::OwnedBloom(const BloomTerms& terms)
    : terms_(terms), pages_(terms.shape.bytes()), view_(terms.shape, pages_.data()) {
  if (terms.shape.bytes() >= kHugePageBytes) pages_.prefer_huge_pages();
}

OwnedBloom::OwnedBloom(const SavedReader& file, unsigned threads) : OwnedBloom(read_bloom_terms(file)) {
  file.read_all(bytes(), threads);
}

void OwnedBloom::merge(std::string_view name, const SavedReader& file) const {
  check_mergeable(terms_, name, read_bloom_terms(file), file.name());
  cpu::Bloom cells(view_);
  std::vector<uint64_t> room(kMostSavedBlockBytes / sizeof(uint64_t));
  for (uint64_t block = 0, first = 0; block < file.blocks().size(); ++block) {
    const size_t bytes = file.read(block, writable_bytes_of(room)).size();
    if (bytes % sizeof(uint64_t) != 0) file.fail_damaged("a block ends inside a word");
    cells.merge(first, std::span(room).first(bytes / sizeof(uint64_t)));
    first += bytes / sizeof(uint64_t);
  }
}

void OwnedBloom::check_rate(std::string_view name, std::optional<double> most_keys) const {
  if (terms_.shape.layout == BloomLayout::kTextbook) return;
  if (most_keys && *most_keys <= static_cast<double>(terms_.capacity)) return;
  const BloomCensus census = take_census(view_);
  if (census.rate <= 2 * terms_.rate) return;
  // An estimate from c clear cells is good to about one part in the root of c.
  const double clear = (1 - census.fill) * static_cast<double>(terms_.shape.cells);
  const double keys = std::min(most_keys.value_or(INFINITY), census.keys * (1.01 + 2 / std::sqrt(clear)));
  fail(
      "{}: its false-positive rate would be {:.2g}, over twice the {:.2g} that it promises for {} keys; "
      "build it "
      "with a capacity of {}",
      name, census.rate, terms_.rate, terms_.capacity,
      std::isfinite(keys) ? fmt::format("{:.0f} or more", std::ceil(keys)) : "all its keys");
}

void OwnedBloom::save(SavedWriter& writer) const {
  const BloomShape& shape = terms_.shape;
  writer.append_all({pages_.data(), shape.bytes()});
  writer.commit(std::array<uint64_t, kFields>{static_cast<uint64_t>(shape.layout), shape.counting ? 4U : 1U,
                                              shape.probes, shape.cells, static_cast<uint64_t>(terms_.key),
                                              terms_.capacity, std::bit_cast<uint64_t>(terms_.rate),
                                              field_of(terms_.prefix)});
}

}  // namespace bitsift
