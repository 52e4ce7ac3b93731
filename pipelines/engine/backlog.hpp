#pragma once

#include <atomic>

#include "host/store/spool.hpp"
#include "pipelines/engine/key_index.hpp"
#include "pipelines/engine/selection.hpp"
#include "pipelines/engine/sorter.hpp"

namespace bitsift {

// Where filter and dedup go on when their keys outgrow memory. Each further key goes to a partition with the
// position of its record, and the record to a spool. In the end the partitions give the positions to which
// the answer is yes, and those, sorted, pick the records.
class Backlog {
 public:
  // The verdict on a key that is here.
  static constexpr uint8_t kLater = 2;

  enum class Question : uint8_t {
    kIsKnown,  // the key is among the known ones
    kIsFirst,  // it is not, and no earlier record has it
  };

  Backlog(Engine& engine, Question question)
      : engine_(engine), question_(question), spool_(engine.spill_area()) {}
  ~Backlog();

  bool is_open() const { return is_open_; }
  // Takes over the keys of the index, as known.
  void open(Worker& worker, KeyIndex& index);
  void add_known(Worker& worker, Rows rows);
  // The keys on the docket that have no verdict yet.
  void add(Rows rows, const Docket& docket);
  // The tag of a record is its position, or 0 if it is picked already.
  Spool& spool() { return spool_; }

  // Visits the records picked, in order.
  void settle(bool inverts, const Spool::Visit& visit);

 private:
  void answer(Worker& worker, const Partition& partition, Sorter& positions, unsigned depth);
  bool answer_in_table(Worker& worker, const Partition& partition, Sorter& positions) const;

  Engine& engine_;
  const Question question_;
  std::unique_ptr<Store> store_;
  Spool spool_;
  std::atomic<bool> is_open_ = false;
};

}  // namespace bitsift
