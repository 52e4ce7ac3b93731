#include "host/saved/writer.hpp"

#include <array>
#include <utility>

#include "host/error.hpp"
#include "host/input/files.hpp"
#include "host/saved/bytes_of.hpp"

namespace bitsift {
namespace {

// The disk works while the rest is computed, which leaves little for commit() to wait for.
constexpr uint64_t kWriteBackBytes = uint64_t{8} << 20;

}  // namespace

SaveMode mode_for(const std::string& path, const std::vector<std::string>& inputs) {
  return is_among(path, inputs) ? SaveMode::kUpdate : SaveMode::kReplace;
}

SavedWriter::SavedWriter(const std::string& path, SavedKind kind, SaveMode mode)
    : path_(path), header_{.version = kSavedVersion, .kind = kind}, out_(path) {
  if (out_.is_terminal()) fail("a saved {} is not for a terminal; give -o FILE", name_of(kind));
  if (mode == SaveMode::kUpdate) {
    if (!out_.replaced_path()) fail("{}: only a regular file can be updated", path);
    lock_.emplace(*out_.replaced_path(), path);
  }
  write_header();
}

SavedWriter::SavedWriter(const File& file, SavedKind kind)
    : header_{.version = kSavedVersion, .kind = kind}, out_(file.duplicate()) {
  write_header();
}

void SavedWriter::write_header() {
  kSavedMagic.copy(header_.magic, sizeof header_.magic);
  out_.write(bytes_of(std::span(&header_, 1)));
}

void SavedWriter::append(std::string_view bytes, uint64_t key, uint64_t count) {
  const uint64_t start = std::exchange(size_, size_ + bytes.size());
  directory_.append(bytes_of(std::array{SavedBlock{key, count, size_, saved_checksum(bytes)}}));
  out_.write(bytes);
  if (start / kWriteBackBytes != size_ / kWriteBackBytes) out_.start_write_back();
}

void SavedWriter::append_all(std::string_view bytes) {
  for (size_t start = 0; start < bytes.size(); start += kMostSavedBlockBytes) {
    append(bytes.substr(start, kMostSavedBlockBytes));
  }
}

void SavedWriter::commit(std::span<const uint64_t> fields) {
  uint64_t checksum = saved_checksum(bytes_of(std::span(&header_, 1)));
  const auto write = [&](std::string_view part) {
    checksum = saved_checksum(part, checksum);
    out_.write(part);
  };
  std::array<char, 16384> piece;
  for (uint64_t done = 0; done < directory_.size(); done += piece.size())
    write(bytes_of(directory_.read(done, piece)));
  write(bytes_of(fields));
  const SavedTrailer trailer{directory_.size() / sizeof(SavedBlock), fields.size(), checksum, kSavedEndMark};
  out_.write(bytes_of(std::span(&trailer, 1)));
  // Or an update that had already read the old file would undo this one.
  if (!lock_ && out_.replaced_path()) lock_.emplace(*out_.replaced_path(), path_);
  out_.commit_durably();
  lock_.reset();
}

}  // namespace bitsift
