#pragma once

// Consistent hashing. Every placement here is fixed for ever, and specified in docs/sharding.md.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bitsift {

struct Node {
  std::string name;
  uint64_t weight = 1;

  bool operator==(const Node&) const = default;
};

// Reads a list with one `name [weight]` a line, in which `#` starts a comment. Throws Error.
std::vector<Node> read_nodes(const std::string& path);

enum class Scheme : uint8_t {
  kKetama,  // libketama's ring of 2^32. The order of the nodes never matters
  kJump,    // jump hashing: an even spread, for a list that changes only at its end
};

// Gives each key to one of the nodes. It never changes, so any threads may use it at once.
class Ring {
 public:
  // Throws Error if there is no node, a name comes twice, or a node would own nothing.
  explicit Ring(std::vector<Node> nodes, Scheme scheme = Scheme::kKetama);

  // The most memory that such a ring takes, also while it is built.
  static uint64_t footprint(std::span<const Node> nodes, Scheme scheme);
  uint64_t footprint() const { return footprint(nodes_, scheme_); }

  // As they were given.
  const std::vector<Node>& nodes() const { return nodes_; }

  const Node& locate(std::string_view key) const;
  // Writes the index in `nodes()` of each key's owner. Several times as fast as one key at a time.
  void locate(std::span<const std::string_view> keys, uint32_t* owners) const;

 private:
  void build_ketama();
  void build_jump();

  std::vector<Node> nodes_;
  Scheme scheme_;
  // Ascending. Each is the last position that its owner takes, in the high half, and the owner's index. A
  // position is a hash for kKetama, and a bucket for kJump.
  std::vector<uint64_t> points_;
  // For each run of 2^shift_ positions, the first point that can take one of them.
  std::vector<uint32_t> first_points_;
  unsigned shift_ = 0;
};

inline constexpr uint32_t kMostBuckets = 0x7FFFFFFF;

// Lamping and Veach's jump hash, for 1 to kMostBuckets buckets.
uint32_t jump_hash(uint64_t key, uint32_t buckets);

// The numbered part of each key, as `split --parts` deals them: the jump hash of its XXH3.
void find_parts(std::span<const std::string_view> keys, uint32_t parts, uint32_t* found);

}  // namespace bitsift
