#pragma once

#include <span>

#include "host/output/digits.hpp"
#include "pipelines/engine/record_stream.hpp"

namespace bitsift {

// The keys of a batch as the texts that are hashed.
class KeyTexts {
 public:
  // Sets the text of each row at the place that `place_of` gives for it.
  template <typename PlaceOf>
  void set(const Rows& rows, PlaceOf place_of) {
    const auto write = rows.lane == Lane::kIpv4 ? write_ipv4
                       : is_negative(rows.lane) ? write_negative
                                                : write_unsigned;
    for (size_t row = 0; row < rows.size; ++row) {
      const size_t place = place_of(row);
      texts_[place] = rows.lane == Lane::kBytes
                          ? rows.texts[row]
                          : std::string_view(digits_[place], write(rows.integers[row], digits_[place]));
    }
  }
  std::span<std::string_view> first(size_t count) { return {texts_, count}; }

 private:
  std::string_view texts_[kBatchRows];
  char digits_[kBatchRows][kMaxDigitsWritten];
};

// A handler of records that needs their keys as texts.
class KeyedHandler : public RecordHandler {
 public:
  uint64_t first_payload() const final { return 0; }
  void add(const Rows& rows) final {
    keys_.set(rows, [&](size_t row) { return rows.payloads[row]; });
  }

 protected:
  // Of those records that have one, in order. Ask once for each batch.
  std::span<const std::string_view> keys_of(const cpu::Records& records) {
    const std::span<std::string_view> keys = keys_.first(records.texts.size);
    size_t count = 0;
    for (size_t id = 0; id < keys.size(); ++id) {
      keys[count] = keys[id];
      count += records.fates[id] == cpu::Fate::kKeyed;
    }
    return keys.first(count);
  }

 private:
  KeyTexts keys_;
};

// The job as placing needs it. Where a number would only be printed back as it was, it is never parsed.
Job for_placing(Job job);

}  // namespace bitsift
