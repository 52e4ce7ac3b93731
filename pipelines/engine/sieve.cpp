#include "pipelines/engine/sieve.hpp"

namespace bitsift {

void Sieve::add(Worker& worker, const Rows& rows) {
  if (!overflowed_) {
    const std::lock_guard lock(mutex_);
    if (!overflowed_ && index_.add(worker, rows)) return;
    SinkOf to_fallback([&](const Rows& held) { fallback_.add(worker, held); });
    if (!overflowed_) index_.move_to(to_fallback, rows.payload_of(0));  // that of every row of one input
    overflowed_ = true;
  }
  fallback_.add(worker, rows);
}

void Sieve::mark(const Rows& rows) {
  const cpu::Table* const table = index_.table(rows.lane);
  if (table == nullptr) return;
  uint64_t* payloads[kBatchRows];
  uint16_t held[kBatchRows];
  table->locate(rows, payloads);
  size_t count = 0;
  for (size_t row = 0; row < rows.size; ++row) {
    held[count] = static_cast<uint16_t>(row);
    count += payloads[row] != nullptr;
  }
  for (const size_t row : std::span(held, count)) {
    // A repeat only reads, so frequent keys do not contend.
    const std::atomic_ref shared(*payloads[row]);
    const uint64_t bits = rows.payload_of(row);
    if ((shared.load(std::memory_order_relaxed) & bits) != bits)
      shared.fetch_or(bits, std::memory_order_relaxed);
  }
}

}  // namespace bitsift
