#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "host/memory/pages.hpp"
#include "host/store/spill_area.hpp"

namespace bitsift {

// Records that wait on disk, in order, each with a tag. One that can be read again from its file takes only
// a reference. For one thread at a time.
class Spool {
 public:
  struct Origin {
    const std::string* path = nullptr;  // null if there is none; must outlive the spool
    uint64_t offset = 0;
  };
  using Visit = std::function<void(std::string_view record)>;

  explicit Spool(SpillArea& area) : file_(area) {}

  void add(std::string_view record, uint64_t tag, Origin origin);

  // Ends the adding. Visits the next records that are `wanted`, and stops before the first whose tag is
  // above `last_tag`. Records are padded. Throws an Error if a file has changed.
  void read(uint64_t last_tag, const std::function<bool(uint64_t tag)>& wanted, const Visit& visit);

 private:
  struct Entry {
    uint64_t tag;
    uint32_t size;
    uint32_t path;  // from 1, and a Reference follows; or 0, and the record does
  };
  struct Reference {
    uint64_t offset;
    uint64_t hash;
  };
  // Part of a file, held for reads that move forward.
  struct Window {
    template <typename Read>
    std::string_view view(uint64_t offset, size_t size, uint64_t file_size, Read read);

    std::optional<Pages> memory;
    uint64_t begin = 0;
    uint64_t end = 0;
  };

  void append(std::string_view bytes);
  void flush();
  std::string_view read_again(const Entry& entry, const Reference& reference);

  SpillFile file_;
  std::string unwritten_;
  std::vector<const std::string*> paths_;

  uint64_t next_ = 0;
  Window own_;
  Window original_;
  std::optional<File> open_file_;
  uint64_t open_size_ = 0;
  uint32_t open_path_ = 0;
};

}  // namespace bitsift
