#pragma once

#include <functional>

#include "pipelines/engine/engine.hpp"

namespace bitsift {

// Prints rows that workers produce and format in parallel.
class Printer {
 public:
  using Produce = std::function<void(Worker&, size_t part, RowSink&)>;

  // No count is printed as more than `most_count`.
  Printer(Engine& engine, bool with_counts, ByteSink& out, uint64_t most_count = kUnbounded)
      : engine_(engine), with_counts_(with_counts), most_count_(most_count), out_(out) {}

  bool prints_counts() const { return with_counts_; }

  // Prints the rows of each part, and the parts in order if `ordered`. Ranks print one after another.
  void print(size_t parts, bool ordered, const Produce& produce);

 private:
  void print_own(size_t parts, bool ordered, const Produce& produce, ByteSink& out);

  Engine& engine_;
  const bool with_counts_;
  const uint64_t most_count_;
  ByteSink& out_;
};

}  // namespace bitsift
