#include "pipelines/bloom/sifter.hpp"

#include "kernels/cpu/bloom_vectors.hpp"

namespace bitsift {

void take_fingerprints(const Rows& rows, uint64_t* prints) {
  if (rows.lane == Lane::kBytes) {
    std::string_view identities[kBatchRows];
    std::transform(rows.texts, rows.texts + rows.size, identities, identity_of);
    return cpu::xxh64_padded_texts({identities, rows.size}, prints);
  }
  // Lanes share values: an address is also a 32-bit number.
  const uint64_t salt = Hasher{1}.of_integer(static_cast<uint64_t>(rows.lane));
  for (size_t row = 0; row < rows.size; ++row) prints[row] = rows.integers[row] ^ salt;
  cpu::xxh64_integers({prints, rows.size}, sizeof *prints, prints);
}

Sifter::Sifter(const BloomHolder& filter, BloomLayout layout, Pass pass)
    : filter_(filter), layout_(layout), pass_(std::move(pass)) {}

void Sifter::add(const Rows& rows, Slice slice) {
  uint64_t prints[kBatchRows];
  take_fingerprints(rows, prints);
  if (keys_ + rows.size > kMostKeys) flush();
  for (size_t row = 0; row < rows.size; ++row) {
    if (!slice.holds(prints[row])) continue;
    if (rows.lane == Lane::kBytes) {
      const std::string_view text = rows.texts[row];
      if (text_bytes_ + text.size() > kTextBytes) flush();
      copy_padded(&kept_->texts[kPadding + text_bytes_], text);
      kept_->values[keys_] = (kPadding + text_bytes_) << 32 | text.size();
      text_bytes_ += text.size();
    } else {
      kept_->values[keys_] = rows.integers[row];
    }
    kept_->lanes[keys_] = rows.lane;
    kept_->prints[keys_++] = prints[row];
  }
}

void Sifter::flush() {
  Kept& kept = *kept_;
  cpu::hash_for_bloom(layout_, {kept.prints.data(), keys_}, sizeof(uint64_t), kept.hashes.data());
  filter_.probe(kept.hashes.data(), keys_, kept.found.data());
  for (size_t key = 0; key < keys_;) {
    const Lane lane = kept.lanes[key];
    uint64_t values[kBatchRows];
    std::string_view texts[kBatchRows];
    size_t count = 0;
    for (; key < keys_ && kept.lanes[key] == lane && count < kBatchRows; ++key) {
      values[count] = kept.values[key];
      count += kept.found[key];
    }
    for (size_t row = 0; lane == Lane::kBytes && row < count; ++row) {
      texts[row] = {&kept.texts[values[row] >> 32], values[row] & 0xFFFFFFFF};
    }
    if (count > 0) pass_({lane, count, values, texts});
  }
  keys_ = text_bytes_ = 0;
}

}  // namespace bitsift
