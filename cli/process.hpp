#pragma once

#include <exception>
#include <string>

namespace bitsift::cli {

inline constexpr int kFailure = 2;

// Sets signals, limits and malloc as every job needs them. Call it first in main().
void prepare_process();

// What the user is told of an exception that ends the run.
std::string describe_failure(const std::exception& failure);

}  // namespace bitsift::cli
