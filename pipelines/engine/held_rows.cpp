#include "pipelines/engine/held_rows.hpp"

#include <algorithm>
#include <utility>

#include "kernels/bytes.hpp"

namespace bitsift {

template <typename T>
T* HeldRows::take(size_t count) {
  const size_t bytes = (count * sizeof(T) + 7) & ~size_t{7};
  return reinterpret_cast<T*>(memory_.data() + std::exchange(used_, used_ + bytes));
}

bool HeldRows::add(const Rows& rows) {
  size_t text_bytes = 0;
  for (size_t row = 0; rows.lane == Lane::kBytes && row < rows.size; ++row)
    text_bytes += rows.texts[row].size();
  if (used_ + rows.size * (sizeof(uint64_t) + sizeof(std::string_view)) + text_bytes > memory_.size()) {
    return false;
  }
  const auto copy = [&](const uint64_t* words) {
    return std::copy_n(words, rows.size, take<uint64_t>(rows.size)) - rows.size;
  };
  Rows& held =
      batches_.emplace_back(Rows{.lane = rows.lane, .size = rows.size, .payloads = copy(rows.payloads)});
  if (rows.lane != Lane::kBytes) {
    held.integers = copy(rows.integers);
    return true;
  }
  auto* const texts = take<std::string_view>(rows.size);
  char* at = take<char>(text_bytes);
  for (size_t row = 0; row < rows.size; at += texts[row++].size()) {
    copy_padded(at, rows.texts[row]);
    texts[row] = {at, rows.texts[row].size()};
  }
  held.texts = texts;
  return true;
}

void HeldRows::clear() {
  used_ = 0;
  batches_.clear();
}

}  // namespace bitsift
