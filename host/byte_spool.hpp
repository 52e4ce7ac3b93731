#pragma once

#include <optional>
#include <string>

#include "host/file.hpp"

namespace bitsift {

// Bytes that are put by for later: the latest in memory, and the rest in a temporary file.
class ByteSpool {
 public:
  static constexpr size_t kHeldBytes = size_t{256} << 10;

  // The file, if one is needed, goes in `temp_dir`, or in the default folder.
  explicit ByteSpool(std::string temp_dir = {}) : temp_dir_(std::move(temp_dir)) {}

  void append(std::string_view bytes);
  uint64_t size() const { return spilled_ + held_.size(); }
  // Fills the front of `room` from `offset` on, as far as there are bytes, and returns that part.
  std::span<char> read(uint64_t offset, std::span<char> room) const;

 private:
  std::string temp_dir_;
  std::optional<File> file_;
  uint64_t spilled_ = 0;
  std::string held_;
};

}  // namespace bitsift
