#include "host/saved/reader.hpp"

#include <sys/stat.h>

#include <exception>

#include "host/error.hpp"
#include "host/input/file_stream.hpp"
#include "host/machine.hpp"
#include "host/saved/bytes_of.hpp"
#include "host/temp_file.hpp"

namespace bitsift {
namespace {

constexpr size_t kCopyBytes = size_t{256} << 10;

struct stat status_of(const File& file) {
  struct stat status{};
  if (::fstat(file.descriptor(), &status) != 0) file.fail_with_errno();
  return status;
}

SavedReader open_saved(const std::string& path, SavedKind kind, const std::string& temp_dir) {
  const File file = open_input(path);
  FileStream stream(file);
  return {S_ISREG(status_of(file).st_mode) ? file.duplicate() : copy_saved(stream, temp_dir), file.name(),
          kind};
}

}  // namespace

File copy_saved(ByteStream& stream, const std::string& temp_dir) {
  File copy = create_temp_file(temp_dir.empty() ? default_temp_dir() : temp_dir);
  std::string buffer(kCopyBytes, '\0');
  for (uint64_t copied = 0; const size_t size = stream.read(buffer); copied += size) {
    const std::string_view bytes(buffer.data(), size);
    copy.write(bytes);
    // A foreign stream may never end.
    if (copied == 0 && !kSavedMagic.starts_with(bytes.substr(0, kSavedMagic.size()))) break;
  }
  return copy;
}

SavedReader::SavedReader(const std::string& path, SavedKind kind, const std::string& temp_dir)
    : SavedReader(open_saved(path, kind, temp_dir)) {}

SavedReader::SavedReader(File file, std::string name, SavedKind kind)
    : file_(std::move(file)), name_(std::move(name)), file_bytes_(status_of(file_).st_size) {
  read_directory(read_header(kind));
}

SavedHeader SavedReader::read_header(SavedKind kind) const {
  SavedHeader header{};
  const std::span<char> head =
      writable_bytes_of(std::span(&header, 1)).first(std::min<uint64_t>(file_bytes_, sizeof header));
  file_.read_at(0, head);
  if (head.empty() || !kSavedMagic.starts_with(bytes_of(head).substr(0, kSavedMagic.size()))) {
    fail("{}: not a saved {}; `bitsift {} build` or `import` makes one", name_, name_of(kind),
         kind == SavedKind::kBitmap ? "bitmap" : "bloom");
  }
  if (file_bytes_ < sizeof header + sizeof(SavedTrailer)) fail_damaged("it is cut short");
  if (header.version > kSavedVersion) {
    fail("{}: saved in format {}, and this bitsift reads up to {}; use a newer bitsift", name_,
         header.version, kSavedVersion);
  }
  if (header.kind != kind) fail("{}: a saved {}, not a {}", name_, name_of(header.kind), name_of(kind));
  return header;
}

void SavedReader::read_directory(const SavedHeader& header) {
  SavedTrailer trailer{};
  const uint64_t trailer_start = file_bytes_ - sizeof trailer;
  file_.read_at(trailer_start, writable_bytes_of(std::span(&trailer, 1)));
  if (trailer.end_mark != kSavedEndMark) fail_damaged("it is cut short, or has bytes after its end");

  const uint64_t room = trailer_start - sizeof header;
  const uint64_t field_bytes = trailer.fields * sizeof(uint64_t);
  if (trailer.fields > kMostSavedFields || field_bytes > room ||
      trailer.blocks > (room - field_bytes) / sizeof(SavedBlock)) {
    fail_damaged("its directory does not fit it");
  }
  // Checked first, so that a damaged count never decides how much memory to take.
  const uint64_t directory_start = trailer_start - field_bytes - trailer.blocks * sizeof(SavedBlock);
  SavedBlock last{.end = sizeof header};
  if (trailer.blocks > 0) {
    file_.read_at(trailer_start - field_bytes - sizeof last, writable_bytes_of(std::span(&last, 1)));
  }
  if (last.end != directory_start) fail_damaged("its blocks and its directory do not add up to its size");

  blocks_.resize(trailer.blocks);
  fields_.resize(trailer.fields);
  file_.read_at(directory_start, writable_bytes_of(blocks_));
  file_.read_at(trailer_start - field_bytes, writable_bytes_of(fields_));
  const uint64_t of_header = saved_checksum(bytes_of(std::span(&header, 1)));
  if (saved_checksum(bytes_of(fields_), saved_checksum(bytes_of(blocks_), of_header)) != trailer.checksum) {
    fail_damaged("its directory has the wrong checksum");
  }
  for (size_t block = 0; block < blocks_.size(); ++block) {
    if (size_of(block) > kMostSavedBlockBytes) fail_damaged("a block is too large");
  }
}

std::span<const uint64_t> SavedReader::fields(size_t count) const {
  if (fields_.size() != count) fail_damaged("it has the wrong number of fields");
  return fields_;
}

std::span<char> SavedReader::read(size_t block, std::span<char> room) const {
  if (size_of(block) > room.size()) fail_damaged("a block is too large");
  const std::span<char> bytes = room.first(size_of(block));
  file_.read_at(start_of(block), bytes);
  if (saved_checksum(bytes_of(bytes)) != blocks_[block].checksum) {
    fail_damaged(fmt::format("the block at byte {} has the wrong checksum", start_of(block)));
  }
  return bytes;
}

void SavedReader::read_all(std::span<char> into, unsigned threads) const {
  if (into.size() != content_bytes()) fail_damaged("its blocks are not of the size that it states");
  std::exception_ptr fault;
#pragma omp parallel for num_threads(threads) schedule(static) if (blocks_.size() > 1)
  for (size_t block = 0; block < blocks_.size(); ++block) {
    try {
      read(block, into.subspan(start_of(block) - start_of(0)));
    } catch (...) {
#pragma omp critical
      if (!fault) fault = std::current_exception();
    }
  }
  if (fault) std::rethrow_exception(fault);
}

void SavedReader::fail_damaged(std::string_view cause) const {
  fail("{}: the saved file is damaged: {}; restore a copy, or build it again", name_, cause);
}

}  // namespace bitsift
