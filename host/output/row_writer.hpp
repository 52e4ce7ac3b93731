#pragma once

#include <optional>
#include <span>

#include "host/output/byte_sink.hpp"
#include "host/output/row_format.hpp"
#include "kernels/long_keys.hpp"
#include "kernels/parse.hpp"
#include "kernels/rows.hpp"

namespace bitsift {

// Prints rows into a buffer, which goes to the sink when it is full.
class RowWriter final : public RowSink {
 public:
  static constexpr size_t kMinBufferBytes = size_t{32} << 10;

  RowWriter(RowFormat format, bool with_counts, const Tails& tails, std::span<char> buffer, ByteSink& sink);

  void add(const Rows& rows) override;
  // Each as it was read, and then the end of a row unless it `is_binary`.
  void add_records(std::span<const std::string_view> records, bool is_binary);
  // A whole key, and the node that owns it.
  void add_placed(std::string_view key, bool is_escaped, std::string_view node);
  void flush();

 private:
  // A text of any length.
  struct Value {
    std::string_view head;
    std::optional<Tail> tail;
    bool is_escaped = false;
  };

  template <typename WriteKey>
  void add_numbers(const Rows& rows, WriteKey write_key);
  void add_text(std::string_view key, uint64_t count);
  void add_grouped(std::string_view key, uint64_t count);
  void write_field(std::string_view name, const Value& value);
  void write_field(std::string_view name, const Number& number);
  template <typename Write>
  void write_in_pieces(const Value& value, Write write);
  char* begin_row(uint64_t count, char* out) const;
  void end_row();
  void reserve(size_t bytes);

  const RowFormat format_;
  const bool with_counts_;
  const Tails& tails_;
  const std::span<char> buffer_;
  ByteSink& sink_;
  char* at_;
};

// The whole output of a job that only counts its rows.
void write_row_count(uint64_t count, RowFormat format, ByteSink& sink);

}  // namespace bitsift
