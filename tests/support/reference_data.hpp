#pragma once

#include <filesystem>

namespace bitsift::test {

// The folder of other programs' files, which lies beside the repository where there is one.
inline std::filesystem::path reference_data() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../../shared/data";
}

}  // namespace bitsift::test
