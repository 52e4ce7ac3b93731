#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>

#include "kernels/cpu/room.hpp"
#include "kernels/cpu/spans.hpp"

namespace bitsift::cpu {

// Finds one value of each record of a batch. Fields wrap each other: a path is cut from a URL, which is cut
// from a request, which a tokenizer found.
class Field {
 public:
  virtual ~Field() = default;
  // Values lie in the records' text or in `room`. Thread-safe.
  virtual void read(const Spans& records, Spans& values, Room& room) const = 0;
};

using FieldPtr = std::shared_ptr<const Field>;

template <typename Read>
FieldPtr make_field(Read read) {
  struct Made final : Field {
    explicit Made(Read given) : function(std::move(given)) {}
    void read(const Spans& records, Spans& values, Room& room) const override {
      function(records, values, room);
    }
    Read function;
  };
  return std::make_shared<Made>(std::move(read));
}

// Narrows each value that is there to the part that `cut` returns. One with no `data()` is missing.
template <typename Cut>
FieldPtr part_of(FieldPtr whole, const Cut& cut) {
  return make_field([whole = std::move(whole), cut = std::decay_t<Cut>(cut)](const Spans& records,
                                                                             Spans& values, Room& room) {
    whole->read(records, values, room);
    for (size_t row = 0, size = values.size; row < size; ++row) {
      if (!values.is_missing(row)) values.set(row, cut(values[row]));
    }
  });
}

// Moves the values to `most_bytes` of the room. `write(row, out)` returns the end, or null for none.
template <typename Write>
void rewrite(Spans& values, size_t most_bytes, Room& room, Write write) {
  char* const text = room.take(most_bytes);
  char* out = text;
  for (size_t row = 0, size = values.size; row < size; ++row) {
    char* const end = write(row, out);
    values.starts[row] = end != nullptr ? static_cast<uint32_t>(out - text) : kMissingField;
    values.sizes[row] = end != nullptr ? static_cast<uint32_t>(end - out) : 0;
    out = end != nullptr ? end : out;
  }
  values.text = text;
}

// For `rewrite`: the value as it is.
inline char* copy_value(const Spans& values, size_t row, char* out) {
  if (values.is_missing(row)) return nullptr;
  copy_padded(out, values[row]);
  return out + values.sizes[row];
}

}  // namespace bitsift::cpu
