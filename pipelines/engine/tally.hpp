#pragma once

#include <atomic>
#include <memory>

#include "pipelines/engine/reduction.hpp"
#include "pipelines/engine/resident_planes.hpp"
#include "pipelines/engine/totals.hpp"

namespace bitsift {

// The one aggregation behind every job. Rows are scattered into partitions, which are kept small
// while the input is read and then reduced one by one.
class Tally final : public Totals {
 public:
  // A tally that takes the rows of another must leave it `keep_free` blocks of each pool.
  Tally(Engine& engine, const Aggregate& aggregate, size_t keep_free = 0);
  ~Tally() override;

  // Where the backend keeps what its scanners do not pass on to `add`.
  Intake& intake() { return *intake_; }
  void add(Worker& worker, const Rows& rows);
  // Says that only a few rows are still to come. If they are the first, one partition serves for all, and
  // a tiny input touches little memory.
  void expect_few_more();
  // Spills until half of each pool is free.
  void step_aside();
  // Ends the adding. `will_sort` leaves room to sort the answer.
  void close(bool will_sort);

  size_t partitions(Lane lane) const override;
  bool in_key_order(Lane lane) const override;
  void reduce(Worker& worker, Lane lane, size_t partition, uint64_t least_count, const Visit& visit) override;

 private:
  void tidy(Worker& worker);
  void spill_a_step(Worker& worker);

  Engine& engine_;
  const Aggregate aggregate_;
  const std::unique_ptr<Intake> intake_;
  const std::unique_ptr<Store> store_;
  ResidentPlanes planes_;
  std::vector<size_t> next_tidy_blocks_;  // by worker
  std::vector<size_t> room_to_keep_;      // by worker; 0 unless it is spilling in steps
  std::vector<Reduction> reductions_;     // by worker
  std::atomic<bool> has_rows_ = false;
};

}  // namespace bitsift
