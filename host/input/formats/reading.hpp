#pragma once

#include <memory>

#include "host/input/formats/format.hpp"
#include "kernels/recipe.hpp"

namespace bitsift {

// Throws an Error if the parts of a spec are not valid, or do not go together.
void check_spec(const KeySpec& spec);
// The type of the spec's keys: as given, but for a log's clients, which are addresses unless told otherwise.
KeyType key_type(const KeySpec& spec);
bool groups_by_time(const KeySpec& spec);
bool needs_time(const KeySpec& spec);
// Of a name that is all digits.
std::optional<unsigned> field_number(std::string_view name);

// A KeySpec bound to the format of one file.
class Reading : public std::enable_shared_from_this<Reading> {
 public:
  // `spec` must outlive it. Throws an Error for a name that the format lacks.
  Reading(const KeySpec& spec, Format format, std::string file_name);

  const Recipe& recipe() const { return recipe_; }
  const Format& format() const { return format_; }
  // What to check when no record has a key.
  std::string remedy() const;
  // Whether printing must escape them.
  bool decodes_keys() const {
    return format_.decodes && !key_is_joined_ && recipe_.type != KeyType::kInt && has_key_field_;
  }
  bool decodes_groups() const { return format_.decodes && recipe_.is_grouped; }

  // Visits the parts of a chunk between the lines that change the fields, each with its own reading.
  // Returns the reading for what follows the chunk.
  std::shared_ptr<const Reading> for_each_section(
      std::string_view chunk, const std::function<void(std::string_view, const Reading&)>& visit) const;

 private:
  FieldPtr find(const std::string& name) const;
  FieldPtr require(const std::string& name) const;
  FieldPtr numbered(unsigned number) const;
  std::string describe_missing(const std::string& name) const;
  std::string known_names() const;
  void add_time_and_group();
  void add_key();

  const KeySpec& spec_;
  const Format format_;
  const std::string file_name_;
  Recipe recipe_;
  bool has_key_field_ = false;
  bool key_is_joined_ = false;
};

}  // namespace bitsift
