#include "datagen/dataset.hpp"

#include <cmath>

#include "host/error.hpp"

namespace bitsift::datagen {
namespace {

constexpr uint64_t kMostRows = uint64_t{1} << 63;
// At exponent 1, ten million rows meet about 1.5 million of these.
constexpr uint64_t kDefaultClients = 4'000'000;
constexpr uint64_t kDefaultKeys = 10'000'000;

bool is_web_log(Kind kind) { return kind == Kind::kLog || kind == Kind::kJsonl; }

uint64_t key_space(const Dataset& data) {
  return uint64_t{1} << (data.kind == Kind::kQueries ? kQueryBits : data.bits);
}

}  // namespace

uint64_t Dataset::possible_keys() const {
  if (distinct) return *distinct;
  if (kind == Kind::kInts) return key_space(*this);
  return is_web_log(kind) ? kDefaultClients : kDefaultKeys;
}

double Dataset::zipf_exponent() const { return skew.value_or(is_web_log(kind) ? 1 : 0); }

void Dataset::validate() const {
  if (rows > kMostRows) fail("--rows {}: the most is {}", rows, kMostRows);
  if (bits != 32 && bits != 63) fail("--bits {}: use 32 or 63", bits);
  if (kind != Kind::kInts && bits != 32) fail("--bits is only for `gen ints`");
  if (kind != Kind::kInts && encoding != Binary::kNone) fail("--binary is only for `gen ints`");
  if (bits == 63 && (encoding == Binary::kU32 || encoding == Binary::kI32)) {
    fail("--bits 63 does not fit 32-bit integers; use --binary u64 or i64");
  }
  if (possible_keys() == 0 || possible_keys() > key_space(*this)) {
    fail("--distinct {}: use 1 to {}{}", possible_keys(), key_space(*this),
         kind == Kind::kInts && bits == 32 ? ", or --bits 63 for more" : "");
  }
  if (!std::isfinite(zipf_exponent()) || zipf_exponent() < 0) {
    fail("--skew {}: use 0 for flat, or a positive exponent such as 1.1", zipf_exponent());
  }
}

}  // namespace bitsift::datagen
