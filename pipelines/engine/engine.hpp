#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "host/input/files.hpp"
#include "host/memory/plan.hpp"
#include "host/output/row_writer.hpp"
#include "host/store/store.hpp"
#include "host/store/tail_store.hpp"
#include "kernels/cpu/reducers.hpp"
#include "pipelines/jobs.hpp"

namespace bitsift {

FileSet list_files(const Input& input);

// What one thread works with. Nothing here is shared, so nothing needs a lock.
struct Worker {
  Worker(size_t number, const Plan& plan, Hasher first_hasher);

  const size_t index;
  BlockPool pool;
  const Pages table_memory;
  const Pages output_memory;
  const Pages compaction_memory;
  const Pages extent_buffer;
  Hasher hasher;
};

// Reads a partition into a reducer, through the worker's buffer. Returns false if it did not all fit.
inline bool read_into(cpu::Reducer& reducer, const Partition& partition, const Worker& worker) {
  return partition.read(worker.extent_buffer.padded_span(),
                        [&](const Rows& rows) { return reducer.add(rows); });
}

// The resources of one job: its plan, backend, threads and temporary space.
class Engine {
 public:
  // The job takes `own_bytes` of the budget for itself.
  explicit Engine(const Job& job, uint64_t own_bytes = 0);
  ~Engine();

  const Job& job() const { return job_; }
  const FileSet& files(size_t input) const { return files_[input]; }
  const Plan& plan() const { return plan_; }
  Backend& backend() const { return *backend_; }
  TailStore& tails() { return tails_; }
  SpillArea& spill_area() { return spill_area_; }
  Progress& progress() const { return progress_; }
  Stats& stats() { return stats_; }
  std::deque<Worker>& workers() { return workers_; }

  // Null in a job of one process, which is its own first rank.
  Cluster* cluster() const { return job_.resources.cluster; }
  bool is_first_rank() const;
  // Every rank must ask.
  uint64_t sum_of_ranks(uint64_t own) const;

  // The job's, with what its inputs have shown so far.
  RowFormat& row_format() { return row_format_; }
  void notify(const std::string& message) const;
  // With a hash function of its own.
  Context context(const Aggregate& aggregate, Worker& worker);
  // With a writer for each worker.
  std::unique_ptr<Store> make_store(std::unique_ptr<cpu::Router> router, size_t keep_free);
  // Closing a large file takes time, so all are closed at once.
  void close(Store& store);
  // Turns on what only a large job repays.
  void expect_large_job();

  // Runs `body` with this job's threads; within it, `current_worker` is the calling thread's.
  void with_threads(const std::function<void()>& body);
  Worker& current_worker();
  // Calls `body` for each index below `count`, in parallel. They start in ascending order.
  void for_each(size_t count, const std::function<void(Worker&, size_t)>& body);

  void enter(Stage stage, uint64_t partitions = 0);
  Stats finish();

 private:
  struct Threads;

  void warn_if_spilling_to_memory() const;

  std::chrono::steady_clock::time_point stage_start_ = std::chrono::steady_clock::now();
  const Job job_;
  Progress own_progress_;
  Progress& progress_;
  Stats stats_;
  RowFormat row_format_;
  std::vector<FileSet> files_;
  std::unique_ptr<Backend> backend_;
  Plan plan_;
  SpillArea spill_area_;
  TailStore tails_;
  std::deque<Worker> workers_;
  std::unique_ptr<Threads> threads_;
  std::once_flag large_job_;
};

}  // namespace bitsift
