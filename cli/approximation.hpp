#pragma once

#include "cli/options.hpp"

namespace bitsift::cli {

// --approx and --fpr, for a command that is otherwise exact.
class Approximation {
 public:
  explicit Approximation(double default_rate) : default_rate_(default_rate) {}

  void define(Options& options, std::string help) {
    options.flag("--approx", is_asked_, std::move(help));
    options.value("--fpr", "P",
                  fmt::format("With --approx: the rate of those errors (default {})", default_rate_),
                  [this](auto& text) { rate_ = parse_rate(text); });
  }

  // Empty for an exact answer.
  std::optional<double> rate() const {
    if (rate_ && !is_asked_) fail("--fpr needs --approx; without it the answer is exact");
    return is_asked_ ? std::optional(rate_.value_or(default_rate_)) : std::nullopt;
  }

 private:
  const double default_rate_;
  bool is_asked_ = false;
  std::optional<double> rate_;
};

}  // namespace bitsift::cli
