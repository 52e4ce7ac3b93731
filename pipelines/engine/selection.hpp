#pragma once

// The one job behind filter, dedup and their approximate forms: print the records whose keys a judge picks.

#include "pipelines/engine/record_stream.hpp"

namespace bitsift {

class Backlog;

// The records that one worker has at hand. Each has its index here as the payload of its key.
struct Docket {
  Station& station;
  uint8_t* verdicts;        // all 0 at first; the judge sets 1 where it says yes
  uint64_t first_position;  // of the one at index 0, among all records; above 0, and rising in input order

  void enter(const Rows& rows, const bool* yes) const {
    for (size_t row = 0; row < rows.size; ++row) verdicts[rows.payloads[row]] = yes[row];
  }
};

// One for each worker. Judges that share a state wait for their station's turn.
class Judge {
 public:
  virtual ~Judge() = default;
  // Keys are valid only during the call, but the verdicts may wait until `finish`.
  virtual void add(const Rows& rows, const Docket& docket) = 0;
  virtual void finish(const Docket& /*docket*/) {}
};

struct Trial {
  std::function<std::unique_ptr<Judge>(Worker&)> make_judge;
  bool inverts = false;        // picks the keys to which the judge says no
  bool keeps_keyless = false;  // prints the records that have no key, too
  bool joins_groups = false;   // then each key begins with its group
  bool shortens_keys = false;  // as tables need
  Backlog* backlog = nullptr;  // where the verdicts that memory cannot hold are reached
};

// Fails if both the file `set` and an input of the job are standard input.
void check_one_standard_input(const Job& job, const std::string& set);

// Goes through the inputs from `first_input` on, and prints the records picked or, as the job asks, their
// number. The caller closes the ledger.
void select_records(Engine& engine, Ledger& ledger, size_t first_input, const Trial& trial, ByteSink& out);

}  // namespace bitsift
