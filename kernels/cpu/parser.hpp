#pragma once

#include <string_view>

#include "kernels/backend.hpp"
#include "kernels/cpu/batch.hpp"
#include "kernels/cpu/numbers.hpp"

namespace bitsift::cpu {

// A batch of records in input order, by id.
struct Records {
  const Spans& texts;  // without their ends
  const Fate* fates;
  const std::string_view* groups;  // encoded; empty for a record that has none
};

// Takes the keys of a batch through `add`, and then its records. The payload of a key says whose it is.
class RecordSink : public RowSink {
 public:
  // The payload of the record with id 0 of the next batch.
  virtual uint64_t first_payload() const = 0;
  virtual void add_records(const Records& records) = 0;
};

// Takes a chunk to rows a batch at a time: its records, then the recipe's steps, then the keys' lanes.
// Without `Context::tails` it gives long keys whole.
class Parser {
 public:
  explicit Parser(const Context& context);

  ScanReport parse(const Chunk& chunk, const Recipe& recipe, RowSink& sink);
  // With `joins_groups`, each key begins with its group, as those of `parse` do.
  ScanReport parse_records(const Chunk& chunk, const Recipe& recipe, bool joins_groups, RecordSink& sink);

 private:
  ScanReport parse_chunk(const Chunk& chunk, const Recipe& recipe, RowSink& sink);
  void parse_binary();
  void parse_text();
  void begin_batch();
  void end_batch();

  void classify();
  void take_integers();
  void take_addresses();

  void emit();
  template <typename T>
  size_t select(uint32_t flag, const Column<T>& from, Column<T>& into) const;
  const uint64_t* payloads_of(Lane lane, bool is_whole_batch);
  void emit_numbers();
  void emit_grouped();
  void emit_texts(size_t count, const uint64_t* payloads);

  const bool adds_counts_;
  Tails* const tails_;

  // Of the chunk being parsed.
  const Chunk* chunk_ = nullptr;
  const Recipe* recipe_ = nullptr;
  RowSink* sink_ = nullptr;
  RecordSink* record_sink_ = nullptr;
  bool joins_groups_ = false;
  bool has_payloads_ = false;

  // Of the batch.
  Batch batch_;
  Spans all_records_;
  Numbers numbers_;
  Column<std::string_view> texts_;
  Column<uint64_t> payloads_;
  Column<uint64_t> lane_values_;
  Column<uint64_t> lane_payloads_;
};

}  // namespace bitsift::cpu
