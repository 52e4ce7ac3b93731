#pragma once

#include <cstdint>

namespace bitsift {

// How a bitmap's values are read and printed. It is saved in files.
enum class BitmapType : uint8_t { kInteger, kIpv4 };

enum class BitmapOp : uint8_t {
  kAnd,   // the values in all inputs
  kOr,    // in any
  kXor,   // in an odd number of them
  kDiff,  // in the first and no other
  kOne,   // in exactly one
};

}  // namespace bitsift
