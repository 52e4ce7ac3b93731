#pragma once

#include <filesystem>
#include <string>

#include "host/file.hpp"

namespace bitsift {

// The sole right, among threads and processes, to replace or create the file at a path. It makes no file,
// and ends with its holder however that ends.
class UpdateLock {
 public:
  // Waits its turn. `target` is no symbolic link. Errors carry `name`.
  UpdateLock(const std::filesystem::path& target, const std::string& name);

 private:
  // The file itself, or its folder while there is no file.
  File locked_;
};

}  // namespace bitsift
