#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "host/exception.hpp"

namespace bitsift {

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

inline std::string describe_errno(int code = errno) { return std::generic_category().message(code); }

}  // namespace bitsift
