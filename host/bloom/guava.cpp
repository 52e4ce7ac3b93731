#include "host/bloom/guava.hpp"

#include <endian.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "host/error.hpp"
#include "host/input/file_stream.hpp"
#include "host/saved/bytes_of.hpp"
#include "kernels/bytes.hpp"

namespace bitsift {
namespace {

// The strategy, the probes, and the number of words in 32 big-endian bits.
using Header = std::array<uint8_t, 6>;

constexpr uint8_t kMurmur128Mitz64 = 1;
constexpr uint64_t kMostWords = INT32_MAX;

}  // namespace

GuavaReader::GuavaReader(const std::string& path, BloomKey key) : file_(open_input(path)) {
  Header header{};
  read_exactly(writable_bytes_of(header));
  const uint64_t words = be32toh(load<uint32_t>(&header[2]));
  if (header[0] > kMurmur128Mitz64 || header[1] == 0 || words == 0 || words > kMostWords) {
    fail("{}: not a filter that Guava wrote", file_.name());
  }
  if (header[0] != kMurmur128Mitz64) {
    fail("{}: it has the 32-bit hashing of early Guava versions; build it again with a current one",
         file_.name());
  }
  struct stat status{};
  if (::fstat(file_.descriptor(), &status) == 0 && S_ISREG(status.st_mode) &&
      static_cast<uint64_t>(status.st_size) < sizeof header + 8 * words) {
    fail("{}: truncated, or not a filter that Guava wrote", file_.name());
  }
  const BloomShape shape{BloomLayout::kClassic, false, header[1], 64 * words};
  const double keys = std::ceil(static_cast<double>(shape.cells) * std::numbers::ln2 / shape.probes);
  terms_ = {shape, key, static_cast<uint64_t>(keys), std::min(0.5, expected_rate(shape, keys))};
}

void GuavaReader::read_exactly(std::span<char> into) const {
  while (!into.empty()) {
    const size_t got = file_.read(into);
    if (got == 0) fail("{}: truncated, or not a filter that Guava wrote", file_.name());
    into = into.subspan(got);
  }
}

void GuavaReader::read_into(const OwnedBloom& filter) const {
  read_exactly(filter.bytes());
  if (char more = 0; file_.read({&more, 1}) != 0) {
    fail("{}: damaged: bytes follow the end of the filter", file_.name());
  }
  for (uint64_t& word : std::span(filter.view().words(), terms_.shape.cells / 64)) word = be64toh(word);
}

void check_fits_guava(const BloomTerms& terms, std::string_view name) {
  if (terms.shape.layout != BloomLayout::kClassic || terms.shape.counting) {
    fail("{}: Guava has only the classic layout, with no counters; build it with --layout classic", name);
  }
  if (terms.shape.cells / 64 > kMostWords) fail("{}: Guava's filters hold at most 16 GiB", name);
}

void write_guava(const OwnedBloom& filter, ByteSink& out) {
  const BloomShape& shape = filter.terms().shape;
  std::span<const uint64_t> left(filter.view().words(), shape.cells / 64);
  Header header{kMurmur128Mitz64, static_cast<uint8_t>(shape.probes)};
  store(&header[2], htobe32(static_cast<uint32_t>(left.size())));
  out.write(bytes_of(header));
  for (std::vector<uint64_t> piece; !left.empty(); left = left.subspan(piece.size())) {
    piece.resize(std::min<size_t>(left.size(), 32 * kKiB));
    std::ranges::transform(left.first(piece.size()), piece.begin(),
                           [](uint64_t word) { return htobe64(word); });
    out.write(bytes_of(piece));
  }
}

}  // namespace bitsift
