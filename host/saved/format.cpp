#include "host/saved/format.hpp"

#include <isa-l/crc64.h>

#include <array>
#include <filesystem>

#include "host/file.hpp"
#include "kernels/bytes.hpp"

namespace bitsift {

static_assert(sizeof(SavedHeader) == 16 && sizeof(SavedBlock) == 32 && sizeof(SavedTrailer) == 32);

uint64_t saved_checksum(std::string_view bytes, uint64_t before) {
  return crc64_ecma_refl(before, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

std::optional<SavedKind> saved_kind_of_bytes(std::string_view head) {
  constexpr size_t kBytesToTell = 8;
  if (head.size() < sizeof(SavedHeader)) {
    return head.starts_with(kSavedMagic.substr(0, kBytesToTell)) ? std::optional(SavedKind::kBitmap)
                                                                 : std::nullopt;
  }
  size_t wrong_bytes = 0;
  for (size_t at = 0; at < kSavedMagic.size(); ++at) wrong_bytes += head[at] != kSavedMagic[at];
  return wrong_bytes <= 1 ? std::optional(load<SavedHeader>(head.data()).kind) : std::nullopt;
}

std::optional<SavedKind> saved_kind_of_file(const std::string& path) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return {};
  std::array<char, sizeof(SavedHeader)> head;
  return saved_kind_of_bytes({head.data(), File::open_to_read(path).read(head)});
}

bool ends_saved_file(const SavedTrailer& trailer) {
  return trailer.end_mark == kSavedEndMark && trailer.fields <= kMostSavedFields;
}

std::string_view name_of(SavedKind kind) {
  switch (kind) {
    case SavedKind::kBitmap:
      return "bitmap";
    case SavedKind::kBloomFilter:
      return "Bloom filter";
  }
  return "file of a kind that this bitsift does not know";
}

}  // namespace bitsift
