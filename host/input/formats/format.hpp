#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/cpu/steps.hpp"
#include "kernels/key_spec.hpp"

namespace bitsift {

using cpu::FieldPtr;

// What one file's records are like: the names of their fields, and how each is found.
struct Format {
  std::string noun = "field";      // what a name is called in messages
  std::vector<std::string> names;  // those to suggest
  // Null for a name that it does not know.
  std::function<FieldPtr(const std::string& name)> field = [](const std::string& /*name*/) {
    return nullptr;
  };
  std::function<FieldPtr(unsigned number)> numbered;  // if not as -f finds it in plain text
  cpu::StepPtr first_step;

  std::optional<char> cell_separator;
  size_t preamble_bytes = 0;  // before the first record
  std::string header;         // to print before the records
  // Where a line that begins with `directive` sets the fields of those that follow: their format.
  std::string_view directive;
  std::function<Format(std::string_view line)> after_directive;

  bool decodes = false;          // values are unquoted or unescaped, and so may hold any byte
  bool is_log = false;           // a time that cannot be read is damage, not another way to write one
  bool times_are_utc = false;    // whatever zone was given
  std::string why_no_fields;     // for a file in which nothing can be found
  bool may_stand_aside = false;  // with no key in it, however long, it is no fault among good files
};

// The start of a file, from which its format is told.
struct Head {
  std::string_view text;                // padded
  std::vector<std::string_view> lines;  // the first that are not blank, without their ends
  std::string_view file_name;
  std::vector<std::string> wanted;  // the names that the job uses
  std::optional<char> delimiter;    // as given
};

// Each returns nothing if the head is not of its kind, unless the user `insists` that it is.
std::optional<Format> access_log_format(const Head& head, std::string_view insists);
std::optional<Format> error_log_format(const Head& head);
std::optional<Format> w3c_format(const Head& head, bool insists);
std::optional<Format> json_format(const Head& head, bool allows_prefix, bool insists);
// One whose header, among the first `rows`, has all the wanted names.
std::optional<Format> table_format(const Head& head, size_t rows);
// One that looks like a table, whatever its names. Without `has_header`, it has only numbered columns.
std::optional<Format> guess_table_format(const Head& head, bool has_header, bool insists);

std::vector<std::string_view> access_log_names();

// Without UTF-8's byte-order mark, which files that were joined still have at the start of each.
inline std::string_view without_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

// Names match in any letter case, Unicode's included.
bool same_name(std::string_view a, std::string_view b);

}  // namespace bitsift
