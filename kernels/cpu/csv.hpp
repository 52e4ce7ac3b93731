#pragma once

// CSV and TSV. A cell that begins with a quote runs to the closing one, over separators and line ends, and
// has its own quotes doubled. Anywhere else a quote is a character.

#include <string_view>

#include "kernels/cpu/field.hpp"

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

// Lists the line ends that end rows, from the start of a row at `from`, until `most` less 64 are found or
// `stop` is passed. Unless `text` is all there is, a row whose quote is still open has no end yet. Returns
// how many, which is 0 only if there are no more.
size_t find_row_ends(std::string_view text, size_t from, size_t stop, char separator, bool is_all,
                     size_t most, uint32_t* ends);

// The length of the rows that have ended in `text`, which more may follow.
size_t whole_rows(std::string_view text, char separator);

// Lists the rows that may not be `columns` well-formed cells, some of them filled. Returns how many.
size_t find_unusual_rows(const Spans& rows, size_t columns, char separator, uint16_t* unusual);

// The decoded cells of a column, counted from 0. With `trims`, those not in quotes lose the blanks around.
FieldPtr table_column(size_t column, char separator, bool trims);

}  // namespace bitsift::cpu
