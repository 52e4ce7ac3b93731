#pragma once

// What libFuzzer is pointed at. A target takes any bytes. To refuse them it throws Error, and any other
// exception is a fault.

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "host/error.hpp"
#include "host/file.hpp"

namespace bitsift::fuzz {

struct Target {
  std::string_view name;
  void (*take)(std::string_view bytes);
  std::vector<std::string> (*seeds)();  // inputs that it does not refuse
};

Target records_target();
Target streams_target();
Target saved_target();
Target imports_target();
Target values_target();

inline std::array<Target, 5> all_targets() {
  return {records_target(), streams_target(), saved_target(), imports_target(), values_target()};
}

inline void require(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(fmt::format("it is not so that {}", claim));
}

// Returns whether the step went through.
template <typename Step>
bool attempt(Step step) {
  try {
    step();
    return true;
  } catch (const Error&) {
    return false;
  }
}

// A regular file that never reaches a disk.
struct MemoryFile : File {
  explicit MemoryFile(std::string_view content = {});
  std::string path() const { return fmt::format("/proc/self/fd/{}", descriptor()); }
  std::string content() const;
};

// Bytes with kPadding of `filler` at each end, and then the end of their allocation.
class Padded {
 public:
  Padded(std::string_view bytes, char filler);
  std::span<char> span();
  std::string_view view() { return {span().data(), span().size()}; }

 private:
  std::vector<char> all_;
};

}  // namespace bitsift::fuzz
