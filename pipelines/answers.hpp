#pragma once

// Ways to take a job's answer.

#include <functional>
#include <string>
#include <string_view>

#include "pipelines/jobs.hpp"

namespace bitsift {

// Gathers the text that the command would print.
struct StringSink final : ByteSink {
  void write(std::string_view bytes) override { text += bytes; }
  std::string text;
};

// One row, with its exact bytes. What a job does not give is empty, or 0. The views last for one call.
struct Row {
  std::string_view group;
  std::string_view key;
  uint64_t count = 0;
  std::string_view record;  // of `filter`, `dedup` and Bloom probes; a table's header is the first
  std::string_view node;    // of `locate`
};

// Runs `question`, and gives `take` each row of its answer in order. Calls never overlap, but may come from
// any thread.
//
//     for_each_row(job, count, [](const Row& row) { ... });
Stats for_each_row(Job job, const std::function<Stats(const Job&, ByteSink&)>& question,
                   const std::function<void(const Row&)>& take);

}  // namespace bitsift
