#pragma once

// CSV and TSV. A cell that begins with a quote runs to the closing one, over separators and line ends, and
// has its own quotes doubled. Anywhere else a quote is a character.

#include <string_view>

#include "kernels/cpu/field.hpp"
#include "kernels/cpu/records.hpp"

namespace bitsift::cpu {

// One cell, read a byte at a time. This is the definition; the vector forms leave all that is unusual to it.
struct Cell {
  std::string_view text;  // without the quotes around it
  const char* end;        // its separator, its line end, or the end of the text
  bool is_quoted = false;
  bool is_broken = false;    // its quote is not closed, or more follows that; it is then read as if unquoted
  bool is_unclosed = false;  // more text might close it

  Cell(const char* at, const char* text_end, char separator);
  std::string decoded() const;
};

// For a row whose cells were not counted, since its quotes are unusual.
inline constexpr uint32_t kUncounted = ~uint32_t{0};

// As find_records. It also gives the number of cells in each row.
void find_rows(RecordCursor& cursor, char separator, Spans& rows, uint32_t* cells);

// The length of the rows that have ended in `text`, which more may follow.
size_t whole_rows(std::string_view text, char separator);

// The decoded cells of a column, counted from 0. With `trims`, those not in quotes lose the blanks around.
FieldPtr table_column(size_t column, char separator, bool trims);

}  // namespace bitsift::cpu
