#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "host/output/row_writer.hpp"
#include "pipelines/ring.hpp"

namespace bitsift {

// What becomes of some keys when one ring gives way to another. Nodes are the same if their names are.
class Moves {
 public:
  Moves(const Ring& from, const Ring& to);

  // The most that it takes, beside the rings.
  static uint64_t footprint(const Ring& from, const Ring& to);

  // Takes a batch of distinct keys, each with its count in `rows`. Thread-safe.
  void add(std::span<const std::string_view> keys, const Rows& rows);
  uint64_t keys() const { return all_.keys; }

  void print(Style style, bool is_sample, ByteSink& out) const;

 private:
  struct Amount {
    uint64_t keys = 0;
    uint64_t records = 0;
  };
  struct Load {
    std::string_view name;
    uint64_t weight_after = 0;
    uint64_t before = 0;
    uint64_t after = 0;
  };

  void print_text(bool is_sample, ByteSink& out) const;
  void print_json(bool is_sample, ByteSink& out) const;

  const Ring& from_;
  const Ring& to_;
  // The nodes of `from`, and then those that only `to` has.
  std::vector<Load> loads_;
  std::vector<uint32_t> load_of_new_owner_;
  double total_weight_after_ = 0;

  std::mutex mutex_;
  Amount all_;
  Amount moved_;
  uint64_t moved_by_modulo_ = 0;
  // The keys that move between each pair of nodes; nothing once there are too many pairs.
  std::optional<std::map<std::pair<uint32_t, uint32_t>, uint64_t>> routes_{std::in_place};
};

}  // namespace bitsift
