#include "cli/console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <utility>

#include "host/machine.hpp"
#include "host/output/escape.hpp"
#include "host/size.hpp"
#include "kernels/cpu/instruction_set.hpp"

namespace bitsift::cli {
namespace {

using namespace std::chrono_literals;

void write_to_stderr(const std::string& text) { std::fputs(text.c_str(), stderr); }

std::string describe(const Progress& progress, double seconds) {
  const uint64_t read = progress.bytes_read;
  std::string text;
  if (const Stage stage = progress.stage; stage == Stage::kRead) {
    const uint64_t expected = progress.bytes_expected;
    text = fmt::format("read {}", format_size(read));
    if (expected > 0 && read <= expected) text += fmt::format(" ({}%)", 100 * read / expected);
    text += fmt::format(", {}/s", format_size(static_cast<uint64_t>(static_cast<double>(read) / seconds)));
  } else {
    text = fmt::format("{} partition {} of {}", stage == Stage::kSort ? "sorting" : "reducing",
                       progress.partitions_done.load(), progress.partitions_expected.load());
  }
  if (const uint64_t spilled = progress.bytes_spilled) {
    text += fmt::format(", spilled {}", format_size(spilled));
  }
  return fmt::format("bitsift: {:.0f} s, {}", seconds, text);
}

}  // namespace

void Console::say(const std::string& message) {
  const std::lock_guard lock(mutex_);
  erase_progress();
  write_to_stderr(fmt::format("bitsift: {}\n", escape_for_terminal(message)));
}

void Console::print_stats(const Stats& stats) {
  const std::lock_guard lock(mutex_);
  const auto [read, reduce, sort] = stats.seconds;
  const std::string of_cluster = stats.cluster
                                     ? fmt::format(R"("ranks":{},"bytes_exchanged":{},)",
                                                   stats.cluster->ranks, stats.cluster->bytes_exchanged)
                                     : "";
  write_to_stderr(fmt::format(
      R"({{"records":{},"skipped":{},"bytes_read":{},"bytes_spilled":{},"peak_memory":{},"memory_budget":{},)"
      R"({}"threads":{},"backend":"{}","backend_reason":"{}","instruction_set":"{}",)"
      R"("seconds":{{"read":{:.4f},"reduce":{:.4f},"sort":{:.4f},"total":{:.4f}}}}})"
      "\n",
      stats.records, stats.skipped, stats.bytes_read, stats.bytes_spilled,
      stats.cluster ? stats.cluster->peak_memory : peak_resident_bytes(), stats.memory, of_cluster,
      stats.threads, stats.backend, escape_for_json(stats.backend_reason), cpu::instruction_set(), read,
      reduce, sort, read + reduce + sort));
}

Progress& Console::start_progress(bool plain) {
  if (!plain && ::isatty(STDERR_FILENO) == 0) return progress_;
  meter_ = std::thread([this, plain] {
    const auto start = std::chrono::steady_clock::now();
    std::unique_lock lock(mutex_);
    for (auto pause = 1000ms; !stopped_.wait_for(lock, pause, [&] { return is_stopping_; });
         pause = plain ? 10'000ms : 250ms) {
      const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
      erase_progress();
      write_to_stderr(describe(progress_, elapsed.count()) + (plain ? "\n" : ""));
      progress_is_shown_ = !plain;
    }
    erase_progress();
  });
  return progress_;
}

void Console::stop_progress() {
  if (!meter_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  stopped_.notify_all();
  meter_.join();
}

void Console::erase_progress() {
  if (std::exchange(progress_is_shown_, false)) write_to_stderr("\r\x1b[K");
}

}  // namespace bitsift::cli
