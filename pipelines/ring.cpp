#include "pipelines/ring.hpp"

#define XXH_INLINE_ALL  // a call would cost as much as a short key
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "host/error.hpp"
#include "kernels/cpu/jump.hpp"
#include "kernels/cpu/md5.hpp"
#include "kernels/cpu/sort.hpp"

namespace bitsift {
namespace {

constexpr size_t kKeysAtOnce = 256;
constexpr uint64_t kPointsPerRound = 4;
constexpr uint64_t kRoundsPerNode = 40;
constexpr size_t kMostNodes = 1'000'000;

uint64_t point(uint64_t position, size_t owner) { return position << 32 | owner; }
uint32_t position_of(uint64_t point) { return static_cast<uint32_t>(point >> 32); }
uint32_t owner_of(uint64_t point) { return static_cast<uint32_t>(point); }

// So many runs that a small ring has a point in few of them, and a large one about two in each.
unsigned run_bits_for(uint64_t points) {
  return std::max(std::min(bits_in(points) + 2, 17U), bits_in(points / 4));
}

std::vector<uint32_t> indexes_by_name(const std::vector<Node>& nodes) {
  std::vector<uint32_t> order(nodes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](uint32_t node) -> const std::string& { return nodes[node].name; });
  return order;
}

uint64_t total_weight(const std::vector<Node>& nodes) {
  uint64_t total = 0;
  for (const Node& node : nodes) {
    if (__builtin_add_overflow(total, node.weight, &total)) fail("the weights add up to more than 2^64 - 1");
  }
  return total;
}

void check(const std::vector<Node>& nodes) {
  if (nodes.empty()) fail("there are no nodes; list one `name [weight]` a line");
  if (nodes.size() > kMostNodes) fail("there are {} nodes, and the limit is {}", nodes.size(), kMostNodes);
  const Node* before = nullptr;
  for (const uint32_t index : indexes_by_name(nodes)) {
    const Node& node = nodes[index];
    if (node.weight == 0) fail("node {} would own nothing; give it a weight, or remove it", node.name);
    if (before != nullptr && before->name == node.name) fail("node {} is listed twice", node.name);
    before = &node;
  }
}

// With libketama's own roundings, by which equal weights sometimes give 39.
uint64_t rounds_of(uint64_t weight, uint64_t total, size_t nodes) {
  const float share = static_cast<float>(weight) / static_cast<float>(total);
  const double rounds = static_cast<double>(share) * kRoundsPerNode * static_cast<double>(nodes);
  return static_cast<uint64_t>(std::floor(static_cast<float>(rounds)));
}

}  // namespace

uint32_t jump_hash(uint64_t key, uint32_t buckets) {
  uint32_t bucket = 0;
  for (double next = 0; next < buckets;) {
    bucket = static_cast<uint32_t>(next);
    key = key * 2862933555777941757 + 1;
    next = (bucket + 1) * (0x1p31 / static_cast<double>((key >> 33) + 1));
  }
  return bucket;
}

void find_parts(std::span<const std::string_view> keys, uint32_t parts, uint32_t* found) {
  const auto hash = [](std::string_view key) { return XXH3_64bits(key.data(), key.size()); };
  if (keys.size() == 1) return void(*found = jump_hash(hash(keys.front()), parts));
  uint64_t hashes[kKeysAtOnce];
  for (size_t first = 0; first < keys.size(); first += kKeysAtOnce) {
    const auto some = keys.subspan(first, std::min(kKeysAtOnce, keys.size() - first));
    std::ranges::transform(some, hashes, hash);
    cpu::jump_hashes({hashes, some.size()}, parts, found + first);
  }
}

Ring::Ring(std::vector<Node> nodes, Scheme scheme) : nodes_(std::move(nodes)), scheme_(scheme) {
  check(nodes_);
  scheme == Scheme::kKetama ? build_ketama() : build_jump();

  const unsigned position_bits = bits_in(position_of(points_.back()));
  shift_ = position_bits - std::min(position_bits, run_bits_for(points_.size()));
  first_points_.resize((uint64_t{position_of(points_.back())} >> shift_) + 1);
  uint32_t first = 0;
  for (uint64_t run = 0; run < first_points_.size(); ++run) {
    while (position_of(points_[first]) < run << shift_) ++first;
    first_points_[run] = first;
  }
}

uint64_t Ring::footprint(std::span<const Node> nodes, Scheme scheme) {
  const uint64_t points =
      nodes.size() * (scheme == Scheme::kKetama ? (kRoundsPerNode + 1) * kPointsPerRound : 1);
  uint64_t bytes = points * sizeof(uint64_t) + (sizeof(uint32_t) << run_bits_for(points));
  for (const Node& node : nodes) bytes += 2 * (sizeof node + node.name.size());
  return bytes;
}

void Ring::build_ketama() {
  const uint64_t total = total_weight(nodes_);
  // While they are sorted, points hold the place of their owner's name, so that the least name wins a tie.
  const std::vector<uint32_t> by_name = indexes_by_name(nodes_);
  points_.reserve(nodes_.size() * (kRoundsPerNode + 1) * kPointsPerRound);
  for (size_t place = 0; place < by_name.size(); ++place) {
    const Node& node = nodes_[by_name[place]];
    std::string text = node.name + '-';
    for (uint64_t round = 0, rounds = rounds_of(node.weight, total, nodes_.size()); round < rounds; ++round) {
      text.resize(node.name.size() + 1);
      text += fmt::format_int(round).c_str();
      for (const uint32_t word : cpu::md5(text)) points_.push_back(point(word, place));
    }
  }
  cpu::sort(points_);
  points_.erase(std::ranges::unique(points_, {}, position_of).begin(), points_.end());

  std::vector<bool> owns(nodes_.size());
  for (uint64_t& each : points_) {
    each = point(position_of(each), by_name[owner_of(each)]);
    owns[owner_of(each)] = true;
  }
  for (const uint32_t node : by_name) {
    if (owns[node]) continue;
    fail("node {} would own nothing; give it more than 1/{} of the mean weight, or remove it",
         nodes_[node].name, kRoundsPerNode);
  }
  points_.push_back(point(~uint32_t{0}, owner_of(points_.front())));  // closes the ring
}

// A node takes as many buckets as its weight.
void Ring::build_jump() {
  if (total_weight(nodes_) > kMostBuckets)
    fail("for jump hashing, the weights must add up to less than 2^31");
  uint64_t buckets = 0;
  for (size_t node = 0; node < nodes_.size(); ++node) {
    buckets += nodes_[node].weight;
    points_.push_back(point(buckets - 1, node));
  }
}

const Node& Ring::locate(std::string_view key) const {
  uint32_t owner = 0;
  locate({&key, 1}, &owner);
  return nodes_[owner];
}

void Ring::locate(std::span<const std::string_view> keys, uint32_t* owners) const {
  if (scheme_ == Scheme::kKetama) {
    cpu::first_md5_words(keys, owners);
  } else {
    find_parts(keys, position_of(points_.back()) + 1, owners);
  }
  for (uint32_t& position : std::span(owners, keys.size())) {
    const uint64_t* at = &points_[first_points_[uint64_t{position} >> shift_]];
    at += position_of(*at) < position;  // the usual step, without a branch
    while (position_of(*at) < position) ++at;
    position = owner_of(*at);
  }
}

}  // namespace bitsift
