#pragma once

#include <string>

#include "host/input/source.hpp"
#include "pipelines/engine/engine.hpp"

namespace bitsift {

// Applies the rules for bad records to scan reports, which it must get in input order.
class Ledger {
 public:
  struct FileStart {
    FileStart() = default;
    explicit FileStart(const Source& source)
        : name(source.name()),
          reading(source.reading()),
          skipped_lines(source.skipped_lines()),
          skipped_nuls(source.skipped_nuls()) {}

    std::string name;
    std::shared_ptr<const Reading> reading;
    uint64_t skipped_lines = 0;
    uint64_t skipped_nuls = 0;
    // Where ranks share the file: whether an earlier one has its start, and a later one its end.
    bool is_sequel = false;
    bool is_unfinished = false;
  };

  explicit Ledger(Engine& engine) : engine_(engine) {}

  void begin_file(const FileStart& file);
  void add(const ScanReport& report);
  // Whether adding the report would be an error. Thread-safe.
  bool would_fail(const ScanReport& report) const;
  // Throws `cause` for the place just after all that was added. In a sequel, the group's end does.
  void fail_here(const std::string& cause);
  // The end of a group of files, of which at least one must have had a key if any had a record.
  void end_group();
  // The same where each rank has read a share of the group.
  void end_group_of_ranks();
  // From now on, records with no key are not left out.
  void keep_keyless() { keeps_keyless_ = true; }
  // Tells the user what was left out.
  void close() const;

 private:
  struct Summary {
    uint64_t count = 0;
    std::string first;
  };

  // This rank's part of a file that an earlier one began. Only that one can tell its line numbers.
  struct Sequel {
    ScanReport report;
    std::string fault;  // which ended it
    bool ends_file = false;
  };

  void end_file();
  void join_sequels();
  void join_findings();
  std::string place(uint64_t lines_before) const;
  std::string describe_junk_file() const;

  Engine& engine_;
  bool keeps_keyless_ = false;
  FileStart start_;
  ScanReport file_;
  Sequel sequel_;
  std::optional<std::pair<FileStart, ScanReport>> unfinished_;

  bool group_has_keys_ = false;
  std::string junk_file_error_;
  __uint128_t weight_ = 0;
  Summary keyless_;
  Summary bad_;
  Summary aside_;  // files
};

}  // namespace bitsift
