#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string_view>

#include "host/input/byte_stream.hpp"

namespace bitsift {

// A stream whose next bytes can be looked at before they are read.
class Lookahead final : public ByteStream {
 public:
  static constexpr size_t kBytes = size_t{64} << 10;
  static constexpr size_t kMostBytes = size_t{1} << 20;

  // With a `prompt_line_end`, a look at an idle stream is content with one line.
  Lookahead(std::unique_ptr<ByteStream> source, std::optional<char> prompt_line_end)
      : source_(std::move(source)), prompt_line_end_(prompt_line_end) {}

  std::optional<char> prompt_line_end() const { return prompt_line_end_; }

  // The next kBytes, or all that are left. Valid until the next call.
  std::string_view peek() {
    while (!ended_ && ahead_.size() < capacity_) {
      const bool has_line = prompt_line_end_ && ahead_.find(*prompt_line_end_) != std::string_view::npos;
      if (has_line && source_->is_idle_until(deadline_)) break;
      read_once();
    }
    return ahead_;
  }

  bool can_peek_further() const { return !ended_ && ahead_.size() < kMostBytes; }
  // Waits for more than the last look gave.
  std::string_view peek_further() {
    if (ahead_.size() == capacity_) {
      auto larger = std::make_unique_for_overwrite<char[]>(capacity_ *= 4);
      ahead_ = {larger.get(), ahead_.copy(larger.get(), ahead_.size())};
      buffer_ = std::move(larger);
    }
    read_once();
    return peek();
  }

  // Drops bytes that were peeked.
  void skip(size_t count) {
    ahead_.remove_prefix(count);
    skipped_ += count;
  }
  uint64_t skipped() const { return skipped_; }

  size_t read(std::span<char> into) override {
    if (ahead_.empty()) return ended_ ? 0 : source_->read(into);
    const size_t count = ahead_.copy(into.data(), into.size());
    ahead_.remove_prefix(count);
    return count;
  }
  bool is_idle_until(Deadline deadline) override {
    return ahead_.empty() && !ended_ && source_->is_idle_until(deadline);
  }

 private:
  void read_once() {
    if (ahead_.data() != buffer_.get()) std::ranges::copy(ahead_, buffer_.get());
    const size_t got = source_->read({buffer_.get() + ahead_.size(), capacity_ - ahead_.size()});
    ahead_ = {buffer_.get(), ahead_.size() + got};
    ended_ = got == 0;
  }

  std::unique_ptr<ByteStream> source_;
  const std::optional<char> prompt_line_end_;
  const Deadline deadline_ = soon();
  size_t capacity_ = kBytes;
  std::unique_ptr<char[]> buffer_ = std::make_unique_for_overwrite<char[]>(kBytes);
  std::string_view ahead_;
  uint64_t skipped_ = 0;
  bool ended_ = false;
};

}  // namespace bitsift
