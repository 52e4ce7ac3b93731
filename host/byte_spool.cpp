#include "host/byte_spool.hpp"

#include <algorithm>

#include "host/machine.hpp"
#include "host/temp_file.hpp"

namespace bitsift {

void ByteSpool::append(std::string_view bytes) {
  if (held_.size() + bytes.size() <= kHeldBytes) {
    held_ += bytes;
    return;
  }
  if (!file_) file_ = create_temp_file(temp_dir_.empty() ? default_temp_dir() : temp_dir_);
  file_->write(held_);
  file_->write(bytes);
  spilled_ = size() + bytes.size();
  held_.clear();
}

std::span<char> ByteSpool::read(uint64_t offset, std::span<char> room) const {
  room = room.first(std::min(room.size(), size() - offset));
  const size_t from_file = std::min(room.size(), spilled_ - std::min(offset, spilled_));
  if (from_file > 0) file_->read_at(offset, room.first(from_file));
  if (from_file < room.size())
    held_.copy(&room[from_file], room.size() - from_file, offset + from_file - spilled_);
  return room;
}

}  // namespace bitsift
