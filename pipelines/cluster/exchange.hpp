#pragma once

#include <chrono>
#include <map>
#include <mutex>

#include "pipelines/cluster/cluster.hpp"
#include "pipelines/cluster/parcels.hpp"
#include "pipelines/engine/engine.hpp"

namespace bitsift {

// Carries rows to the ranks that own them, while they are being made. Every worker has an outbox and an
// inbox. In a round, one worker of each rank sends its outbox, and then delivers what it got while the next
// round goes on. A parcel has a fixed size, so no skew can overfill an inbox.
//
// In a job of one process, it delivers every row at once.
class Exchange {
 public:
  using Deliver = std::function<void(Worker&, const Rows&)>;

  // The partitions of `owners` are ranks, and it is the same on all of them. Without it, a hash of the key
  // decides, which is the same throughout the job.
  Exchange(Engine& engine, Deliver deliver, const cpu::Router* owners = nullptr);

  void add(Worker& worker, const Rows& rows);
  // To be called often by workers that add little, so that other ranks need not wait for a round.
  void keep_pace(Worker& worker);
  // Ends the adding, and delivers rows until all ranks have ended theirs.
  void finish();

 private:
  using Clock = std::chrono::steady_clock;
  enum class Reason : uint8_t { kFull, kDue, kFinished };

  struct Boxes {
    Boxes(unsigned ranks, size_t parcel_bytes, std::function<void()> send)
        : out(ranks, parcel_bytes, std::move(send)) {}

    Outbox out;
    Cluster::Inbox in;
  };
  // A tail of which some pieces have come.
  struct Arrival {
    Tail tail;
    uint64_t missing_bytes = 0;
  };

  Boxes& boxes_of(Worker& worker);
  void find_owners(const Rows& rows, uint32_t* owners) const;
  void deliver_own(Worker& worker, const Rows& rows, std::span<const uint16_t> chosen);
  void join_round(Worker& worker, Reason reason);
  std::optional<Tail> assemble(const LongKeyPiece& piece);

  Engine& engine_;
  Cluster* const cluster_;
  const cpu::Router* const owners_;
  const Deliver deliver_;
  std::vector<std::unique_ptr<Boxes>> boxes_;  // by worker
  std::atomic<uint64_t> next_transfer_ = 0;

  std::mutex round_mutex_;
  Clock::time_point last_round_ = Clock::now();
  std::chrono::microseconds pace_;
  std::atomic<Clock::time_point> due_;
  std::atomic<bool> all_finished_ = false;

  std::mutex arrivals_mutex_;
  std::map<uint64_t, Arrival> arrivals_;  // by transfer
};

}  // namespace bitsift
