#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bitsift {

inline constexpr std::string_view kStandardInput = "-";

// The files that one argument stands for.
struct FileSet {
  std::vector<std::string> paths;
  std::optional<uint64_t> bytes;  // unknown for a pipe
  std::vector<uint64_t> sizes;    // of each file; none for a pipe
  bool is_in_memory = false;      // then its one path is only a name

  // The memory that the list itself takes.
  size_t footprint() const;
};

// A directory means the regular files below it, by name. A symbolic link in it is followed unless it leads
// to something that is listed anyway.
FileSet list_files(const std::string& argument);
// The files of all arguments, none of which may be an empty directory. `what` is what it should have held.
std::vector<std::string> list_all_files(const std::vector<std::string>& arguments, std::string_view what);

// Whether one of the paths leads to the same place as `path`, which need not exist.
bool is_among(const std::string& path, const std::vector<std::string>& paths);

}  // namespace bitsift
