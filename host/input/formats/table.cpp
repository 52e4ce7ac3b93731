#include <algorithm>

#include "host/error.hpp"
#include "host/input/formats/format.hpp"
#include "host/input/formats/pattern.hpp"
#include "kernels/cpu/csv.hpp"

namespace bitsift {
namespace {

using cpu::Cell;

constexpr std::string_view kSeparators = ",;\t|";
// Stands in for the separator of a table with one column, whose commas are text.
constexpr char kNoSeparator = '\x1F';
constexpr size_t kRowsToGuessFrom = 20;

struct Row {
  char separator = ',';
  std::string_view text;  // without its end
  std::vector<std::string> cells;
  size_t filled = 0;
  bool is_padded = false;
};

std::vector<Row> first_rows(std::string_view text, char separator, size_t most_filled_rows) {
  std::vector<Row> rows;
  for (const char* at = text.begin(); at < text.end() && most_filled_rows > 0; ++at) {
    Row& row = rows.emplace_back(Row{separator});
    const char* const start = at;
    for (;; ++at) {
      const Cell cell(at, text.end(), separator);
      at = cell.end;
      const std::string value(without_returns(cell.decoded()));
      row.is_padded |= row.cells.emplace_back(trim_blanks(value)).size() != value.size() && !cell.is_quoted;
      row.filled += !row.cells.back().empty();
      if (at == text.end() || *at == '\n') break;
    }
    row.text = without_returns({start, at});
    most_filled_rows -= row.filled > 0;
  }
  return rows;
}

std::string separators_for(const Head& head) {
  return head.delimiter ? std::string(1, *head.delimiter) : std::string(kSeparators);
}

bool check_row(cpu::Batch& batch, size_t row, const Row& header, bool has_header) {
  const std::string_view text = batch.records[row];
  bool is_empty = true;
  size_t column = 0;
  for (const char* at = text.begin(); at <= text.end(); ++at, ++column) {
    const Cell cell(at, text.end(), header.separator);
    at = cell.end;
    if (cell.is_broken) {
      return batch.reject_bad(row, cell.text,
                              "has broken quoting: its quote is not closed, or text follows that");
    }
    if (trim_blanks(cell.text).empty()) continue;
    is_empty = false;
    if (has_header && column >= header.cells.size()) {
      return batch.reject_bad(row, text,
                              "has more cells than the header: a cell that holds the separator needs quotes");
    }
  }
  return !is_empty || batch.reject_as_no_record();
}

// Empty rows are no records, nor is a header that comes again, as after `cat`.
cpu::StepPtr check_rows(const Row& header, bool has_header) {
  return cpu::make_step([header, has_header, text = std::string(header.text)](cpu::Batch& batch) {
    const cpu::Spans& rows = batch.records;
    const auto columns = static_cast<uint32_t>(has_header ? header.cells.size() : cpu::kUncounted - 1);
    const std::string_view again = has_header && columns > 1 ? text : std::string_view();
    const auto is_unusual = [&](size_t row) {  // or has nothing but separators
      return batch.cells[row] > columns || rows.sizes[row] < batch.cells[row];
    };
    bool any = false;
    for (size_t row = 0; row < rows.size; ++row) {
      const char first = rows[row].front();
      any |= is_unusual(row) || first == '\xEF' || (first == text.front() && rows.sizes[row] == again.size());
    }
    if (!any) return;
    batch.keep_if([&](size_t row) {
      if (rows[row] == again || (has_header && rows[row] != text && without_mark(rows[row]) == text))
        return batch.reject_as_no_record();
      return !is_unusual(row) || check_row(batch, row, header, has_header);
    });
  });
}

// A row of data may hold the names too, so all that is above the header must look like titles.
std::optional<Row> find_header(const std::vector<Row>& rows, const std::vector<std::string>& wanted) {
  const auto has_all = [&](const Row& row) {
    return std::ranges::all_of(wanted, [&](auto& name) {
      return std::ranges::any_of(row.cells, [&](auto& cell) { return same_name(cell, name); });
    });
  };
  auto header = std::ranges::find_if(rows, has_all);
  if (header == rows.end()) return std::nullopt;
  // A title may be the name of a column.
  const auto next = std::find_if(header + 1, rows.end(), [](const Row& row) { return row.filled > 0; });
  if (header->filled == 1 && next != rows.end() && next->filled > 1 && has_all(*next)) header = next;
  for (auto above = header; above != rows.begin() && above[-1].filled > 0;) {
    --above;
    const bool is_phrase = above->text.find_first_of(" :=") != std::string_view::npos;
    const bool is_title =
        header->filled == 1 ? is_phrase : above->filled == 1 || above->cells.size() < header->cells.size();
    if (!is_title) return std::nullopt;
  }
  return *header;
}

Format format_of(const Head& head, Row header, bool has_header) {
  if (header.cells.size() == 1 && !head.delimiter && has_header) header.separator = kNoSeparator;
  Format format{.noun = "column", .cell_separator = header.separator, .decodes = true};
  format.numbered = [separator = header.separator, trims = header.is_padded && has_header](unsigned number) {
    return cpu::table_column(number - 1, separator, trims);
  };
  format.first_step = check_rows(header, has_header);
  if (!has_header) return format;

  format.names = header.cells;
  format.header = header.text;
  format.preamble_bytes =
      std::min(head.text.find('\n', header.text.end() - head.text.begin()), head.text.size() - 1) + 1;
  format.field = [names = header.cells, numbered = format.numbered,
                  file = std::string(head.file_name)](const std::string& name) {
    const bool is_exact = std::ranges::count(names, name) > 0;
    std::vector<unsigned> found;
    for (unsigned i = 0; i < names.size(); ++i) {
      if (is_exact ? names[i] == name : same_name(names[i], name)) found.push_back(i + 1);
    }
    if (found.size() > 1) {
      fail("{}: columns {} and {} are both called \"{}\"; give the number of the one that you mean", file,
           found[0], found[1], name);
    }
    return found.empty() ? nullptr : numbered(found.front());
  };
  return format;
}

}  // namespace

std::optional<Format> table_format(const Head& head, size_t rows) {
  std::optional<Row> best;
  for (const char separator : head.wanted.empty() ? "" : separators_for(head)) {
    const std::optional<Row> header = find_header(first_rows(head.text, separator, rows), head.wanted);
    if (header && (!best || header->filled > best->filled)) best = header;
  }
  // A lone name on the first row may be the title of a wider table.
  if (!best || (rows == 1 && best->filled == 1 && head.lines.size() > 1)) return std::nullopt;
  return format_of(head, *best, true);
}

std::optional<Format> guess_table_format(const Head& head, bool has_header, bool insists) {
  static const Pattern table_name(R"((?i)\.[ct]sv(\.(gz|zst|xz|bz2))?$)");
  std::optional<Row> best;
  std::optional<Row> first;
  for (const char separator : separators_for(head)) {
    std::vector<Row> rows = first_rows(head.text, separator, kRowsToGuessFrom);
    std::erase_if(rows, [](const Row& row) { return row.filled == 0; });
    if (!rows.empty() && (!first || rows.front().cells.size() > first->cells.size())) first = rows.front();
    for (auto row = rows.begin(); row != rows.end(); ++row) {
      const auto is_alike = [&](const Row& below) { return below.cells.size() == row->cells.size(); };
      const auto below = static_cast<size_t>(rows.end() - row - 1);
      const size_t alike = std::count_if(row + 1, rows.end(), is_alike);
      if (row->filled < 2 || 2 * alike < below || below == 0) continue;
      if (!best || row->filled > best->filled) best = *row;
      break;
    }
  }
  const bool is_sure = insists || head.delimiter || table_name.matches(head.file_name);
  if (!best && is_sure) best = first.value_or(Row{.text = head.lines.front(), .cells = {""}});
  const bool is_prose = best && best->is_padded && !is_sure && !head.wanted.empty();
  return best && !is_prose ? std::optional(format_of(head, *best, has_header)) : std::nullopt;
}

}  // namespace bitsift
