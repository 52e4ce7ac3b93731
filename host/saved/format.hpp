#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The container of saved bitmaps and Bloom filters, as docs/formats.md specifies it:
//
//     header | blocks | directory | fields | trailer
namespace bitsift {

enum class SavedKind : uint16_t { kBitmap = 1, kBloomFilter = 2 };

// The first byte starts no UTF-8 text, and the last four show a transfer that changed line ends.
inline constexpr std::string_view kSavedMagic{"\211bitsift\r\n\032\n"};
inline constexpr uint16_t kSavedVersion = 1;
inline constexpr uint64_t kSavedEndMark = 0x646E'652D'7466'6973;  // "sift-end"
inline constexpr size_t kMostSavedBlockBytes = size_t{1} << 20;
inline constexpr size_t kMostSavedFields = 64;

struct SavedHeader {
  char magic[kSavedMagic.size()];
  uint16_t version;
  SavedKind kind;
};

// An entry of the directory. What `key` and `count` mean is up to the kind.
struct SavedBlock {
  uint64_t key;
  uint64_t count;
  // The offset after its last byte. It starts where the block before it ends.
  uint64_t end;
  uint64_t checksum;
};

struct SavedTrailer {
  uint64_t blocks;
  uint64_t fields;
  // Of the header, the directory and the fields.
  uint64_t checksum;
  uint64_t end_mark;
};

// CRC-64/XZ. `before` is the checksum of the bytes that came before these.
uint64_t saved_checksum(std::string_view bytes, uint64_t before = 0);

// Whether bytes that start with `head` are a saved file, and of which kind, known or not. A header that is
// cut short or has one wrong byte counts, so that reading it fails and it is not taken for text.
std::optional<SavedKind> saved_kind_of_bytes(std::string_view head);
// The same for a regular file. Nothing for anything else, so a pipe loses no bytes.
std::optional<SavedKind> saved_kind_of_file(const std::string& path);

// Whether a file whose last bytes these are was saved by bitsift, whatever has become of its start.
bool ends_saved_file(const SavedTrailer& trailer);

// "bitmap" or "Bloom filter".
std::string_view name_of(SavedKind kind);

}  // namespace bitsift
