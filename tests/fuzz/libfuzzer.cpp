// The entry points of `bitsift_fuzz --target=NAME [LIBFUZZER_OPTIONS] CORPUS`, and the targets' tools.

#include <sys/mman.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "kernels/bytes.hpp"
#include "tests/fuzz/target.hpp"

namespace bitsift::fuzz {

MemoryFile::MemoryFile(std::string_view content) : File(::memfd_create("input", MFD_CLOEXEC), "input") {
  if (!content.empty()) write_at(0, {&content, 1});
}

std::string MemoryFile::content() const {
  std::string bytes(std::filesystem::file_size(path()), '\0');
  read_at(0, bytes);
  return bytes;
}

Padded::Padded(std::string_view bytes, char filler) : all_(bytes.size() + 2 * kPadding, filler) {
  bytes.copy(&all_[kPadding], bytes.size());
}

std::span<char> Padded::span() { return std::span(all_).subspan(kPadding, all_.size() - 2 * kPadding); }

namespace {

Target chosen;

void plant_seeds(const std::filesystem::path& corpus) {
  size_t number = 0;
  for (const std::string& seed : chosen.seeds()) {
    std::ofstream(corpus / fmt::format("seed-{}", number++), std::ios::binary) << seed;
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter): libFuzzer declares them
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::vector<std::string> words(*argv, *argv + *argc);
  for (const Target& target : all_targets()) {
    if (std::ranges::count(words, fmt::format("--target={}", target.name)) > 0) chosen = target;
  }
  if (chosen.name.empty()) fail("give --target=NAME");
  if (std::filesystem::is_directory(words.back())) plant_seeds(words.back());
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  attempt([&] { chosen.take({reinterpret_cast<const char*>(data), size}); });
  return 0;
}
// NOLINTEND(readability-identifier-naming,readability-non-const-parameter)

}  // namespace bitsift::fuzz
