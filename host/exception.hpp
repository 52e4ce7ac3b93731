#pragma once

#include <stdexcept>

namespace bitsift {

// A fault of the input, the options or the machine. The message names the cause and, if there is one,
// the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace bitsift
