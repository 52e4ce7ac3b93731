#pragma once

#include <span>
#include <string_view>

namespace bitsift {

// The bytes of a vector, span or array of plain values.
template <typename Values>
std::string_view bytes_of(const Values& values) {
  return {reinterpret_cast<const char*>(std::data(values)), std::span(values).size_bytes()};
}

template <typename Values>
std::span<char> writable_bytes_of(Values&& values) {
  return {reinterpret_cast<char*>(std::data(values)), std::span(values).size_bytes()};
}

}  // namespace bitsift
