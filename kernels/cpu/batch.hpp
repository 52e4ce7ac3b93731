#pragma once

#include <numeric>
#include <string>

#include "kernels/cpu/room.hpp"
#include "kernels/cpu/spans.hpp"
#include "kernels/parse.hpp"

namespace bitsift::cpu {

enum class Fate : uint8_t { kLeftOut, kKeyless, kKeyed };

// Records on their way to keys. Each step is one tight loop over those that are left.
class Batch {
 public:
  Spans records;
  Column<uint16_t> ids;   // of each record that is left: its row at the start
  Spans values;           // of the step at work; after the last, the keys
  bool has_keys = false;  // if not, the records are the keys
  Room room;

  // By id.
  Column<uint64_t> counts;
  Column<std::string_view> groups;  // encoded
  Column<Fate> fates;
  Column<uint32_t> cells;  // of a table's row, or kUncounted

  // Of the chunk. Places are offsets in it until it ends.
  ScanReport report;

  const Spans& keys() const { return has_keys ? values : records; }

  void begin() {
    std::iota(ids.begin(), ids.end(), 0);
    has_keys = false;
    room.clear();
    report.records += records.size;
  }

  // Drops the records, and their values, that `keep(row)` refuses.
  template <typename Keep>
  void keep_if(Keep keep) {
    const size_t size = records.size;
    size_t kept = 0;
    while (kept < size && keep(kept)) ++kept;  // often all, and those need not move
    for (size_t row = kept + 1; row < size; ++row) {
      const bool is_kept = keep(row);
      records.starts[kept] = records.starts[row];
      records.sizes[kept] = records.sizes[row];
      values.starts[kept] = values.starts[row];
      values.sizes[kept] = values.sizes[row];
      ids[kept] = ids[row];
      kept += is_kept;
    }
    records.size = values.size = kept;
  }

  // Each of these notes why a record goes, and returns false for `keep_if`.
  bool reject_keyless(size_t row, std::string_view cause) {
    if (is_first(report.keyless, row)) report.keyless.cause = cause;
    if (!is_blank_record(row)) fates[ids[row]] = Fate::kKeyless;
    return false;
  }
  bool reject_bad(size_t row, std::string_view value, std::string_view complaint) {
    constexpr size_t kShown = 40;
    if (!is_first(report.bad, row)) return false;
    report.bad.cause.assign(1, '"').append(value.substr(0, kShown)).append("\" ").append(complaint);
    return false;
  }
  // For a comment or an empty row.
  bool reject_as_no_record() {
    --report.records;
    return false;
  }

 private:
  bool is_blank_record(size_t row) const { return trim_blanks(records[row]).empty(); }

  // Counts the record. Where one is searched for a value, nothing but blanks is as good as empty.
  bool is_first(Rejects& rejects, size_t row) {
    if (is_blank_record(row)) return reject_as_no_record();
    ++rejects.count;
    if (rejects.count > 1 && rejects.lines_before_first < records.starts[row]) return false;
    rejects.lines_before_first = records.starts[row];
    return true;
  }
};

class Step {
 public:
  virtual ~Step() = default;
  // Thread-safe.
  virtual void apply(Batch& batch) const = 0;
};

}  // namespace bitsift::cpu
