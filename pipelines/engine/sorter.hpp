#pragma once

#include <memory>

#include "pipelines/engine/engine.hpp"

namespace bitsift {

// Sorts distinct keys of one lane, however many, inside the budget. It is a sample sort on the partition
// store: rows are dealt into ranges, and each range is sorted in cache or dealt again. There is no merge.
class Sorter {
 public:
  Sorter(Engine& engine, Lane lane, bool with_payloads);
  ~Sorter();

  void add(Worker& worker, const Rows& rows) { store_->add(worker.index, rows); }
  // Chooses the ranges from the rows so far, which must be a random one in `scale` of all. Later rows go
  // straight to their ranges, so an early call saves a pass over them.
  void choose_ranges(uint64_t scale);
  // Among ranks, one of these comes after the adding and in place of `choose_ranges`. The first gives each
  // rank a stretch of the order, and the second gives rank 0 all.
  void spread_over_ranks();
  void collect_on_first_rank();
  // Ends the adding, and returns the number of ranges.
  size_t close();

  uint64_t rows_in(size_t range) const { return store_->volume(lane_, range).rows; }
  // Gives the rows of a range in order, once. Workers may drain different ranges at once.
  void drain(Worker& worker, size_t range, RowSink& sink) { drain(worker, {*store_, lane_, range}, sink); }

 private:
  std::unique_ptr<cpu::Table> make_table(Worker& worker) const;
  void choose_splitters(Worker& worker, const Partition& partition, size_t ranges, size_t splitter_bytes,
                        RowSink& sink) const;
  std::unique_ptr<cpu::Router> sample(Worker& worker, const Partition& partition, size_t ranges,
                                      size_t splitter_bytes) const;
  void move_out(const std::function<void(Worker&, const Rows&)>& take);
  void send_to(const cpu::Router& owners);
  void drain(Worker& worker, const Partition& partition, RowSink& sink);

  Engine& engine_;
  const Lane lane_;
  const bool with_payloads_;
  std::unique_ptr<Store> store_;
  bool has_ranges_ = false;
};

}  // namespace bitsift
