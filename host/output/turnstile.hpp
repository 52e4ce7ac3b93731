#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>

#include "host/output/byte_sink.hpp"

namespace bitsift {

// Thrown at a worker that must stop because another has failed.
struct Cancelled : std::exception {};

// Lets workers that print at the same time write one at a time, in the order of their tickets.
class Turnstile {
 public:
  explicit Turnstile(ByteSink& sink) : sink_(sink) {}

  // Reserves the next `count` tickets and returns the first. Each must be used, by a Turn that is running
  // before any with a later ticket.
  uint64_t reserve(uint64_t count);

  // One worker's stretch of output. Its first write waits for all earlier tickets to finish. If it is
  // destroyed by an exception, all that wait are Cancelled.
  class Turn final : public ByteSink {
   public:
    // With no ticket, it joins the end of the queue when it has something to write.
    Turn(Turnstile& turnstile, std::optional<uint64_t> ticket) : turnstile_(turnstile), ticket_(ticket) {}
    ~Turn() override;

    void write(std::string_view bytes) override;
    // Waits as the first write does.
    void begin();
    bool has_begun() const { return has_begun_; }
    // Lets the next one write. It has no ticket afterwards.
    void finish();

   private:
    Turnstile& turnstile_;
    std::optional<uint64_t> ticket_;
    bool has_begun_ = false;
  };

 private:
  ByteSink& sink_;
  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t issued_ = 0;
  uint64_t serving_ = 0;
  bool broken_ = false;
};

}  // namespace bitsift
