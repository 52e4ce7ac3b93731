#pragma once

#include <memory>
#include <vector>

#include "kernels/backend.hpp"

namespace bitsift::cpu {

// Gathers the states of the keys of one partition.
class Reducer : public Reduced {
 public:
  // Takes all of the rows or, where they might not fit, none.
  [[nodiscard]] virtual bool add(const Rows& rows) = 0;
};

// A Reducer that can be asked about its keys while it takes them.
class KeySet : public Reducer {
 public:
  // As `add`, and says of each row whether it is the first with its key.
  [[nodiscard]] virtual bool add_new(const Rows& rows, bool* is_new) = 0;
  // Calls may overlap each other.
  virtual void find(const Rows& rows, bool* found) const = 0;
  // The part of its memory that it has touched, at the most.
  virtual size_t footprint() const = 0;
};

// A KeySet for any keys and any state.
class Table : public KeySet {
 public:
  virtual uint64_t size() const = 0;
  // Gives the address of each key's payload, or null if the table lacks the key. Calls may overlap each
  // other. The state must not be kSeen.
  virtual void locate(const Rows& rows, uint64_t** payloads) const = 0;
};

inline constexpr size_t kMinTableBytes = size_t{64} << 10;

struct TableSpec {
  Lane lane = Lane::kBytes;
  std::span<char> memory;  // at least kMinTableBytes, aligned to 64
  uint64_t expected_keys = 0;
  bool keys_are_distinct = false;  // then it only has to sort
};

// A plane holds a few bits for every key of an aligned range in a narrow lane. Its memory comes in equal
// pages, so that it can be made of the same blocks as the lists that it replaces.
struct PlaneSpec {
  Lane lane = Lane::kUnsigned32;
  unsigned range_bits = 0;  // at least kMinPlaneRangeBits
  size_t page_bytes = 0;    // a power of two, at most a bit for each key of the range
  std::vector<char*> pages;
  bool is_cold = false;  // it takes turns with other planes, so its pages are not in the cache
};

std::unique_ptr<Table> make_integer_table(const Context& context, const TableSpec& spec);
std::unique_ptr<Table> make_text_table(const Context& context, const TableSpec& spec);
std::unique_ptr<Reducer> make_plane(const Aggregate& aggregate, const PlaneSpec& spec);

// A bit for every key of a narrow lane, for the state kSeen. It touches a page only for a key.
inline constexpr size_t kKeyBitsBytes = size_t{1} << 29;
std::unique_ptr<KeySet> make_key_bits(Lane lane, std::span<char> zeros);

inline std::unique_ptr<Table> make_table(const Context& context, const TableSpec& spec) {
  return spec.lane == Lane::kBytes ? make_text_table(context, spec) : make_integer_table(context, spec);
}

}  // namespace bitsift::cpu
