#pragma once

#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "host/machine/neighbours.hpp"
#include "host/output/byte_sink.hpp"
#include "kernels/bytes.hpp"
#include "pipelines/cluster/transport.hpp"

namespace bitsift {

// Thrown at a rank that must stop because another has failed. That one reports why.
struct OtherRankFailed : std::exception {};

// The ranks of a job, as one of them sees them. All that they do together is made of one operation, the
// round. So a rank that fails need not know what the others are doing: it joins the next round, and says so.
//
// Every rank makes the same calls in the same order, never two at once.
class Cluster {
 public:
  // The most that one round of `print_in_turns` carries.
  static constexpr size_t kRelayBytes = size_t{512} << 10;

  struct Inbox {
    std::vector<char> bytes;
    std::vector<std::string_view> from;  // each rank, and padded
  };

  // `transport_bytes` is the memory that the transport itself may make resident.
  explicit Cluster(Transport& transport, NodeShare node_share = {}, uint64_t transport_bytes = 0);

  unsigned rank() const { return rank_; }
  unsigned ranks() const { return ranks_; }
  const NodeShare& node_share() const { return node_share_; }
  uint64_t transport_bytes() const { return transport_bytes_; }
  // To other ranks, so far.
  uint64_t bytes_sent() const { return bytes_sent_; }

  // All other calls belong inside `body`. If it throws on any rank, this throws on all: the exception itself
  // on the lowest rank that failed, and OtherRankFailed on the rest.
  void run(const std::function<void()>& body);

  // Sends each rank r the `sizes[r]` bytes at `out + r * stride`. Returns the least `note` of any rank.
  uint32_t round(const char* out, size_t stride, std::span<const int> sizes, Inbox& inbox, uint32_t note = 0);

  // What each rank gave, by rank.
  std::vector<std::string> gather_texts(std::string_view own);
  template <typename T>
  std::vector<T> gather(const T& own) {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> all;
    for (const std::string& bytes : gather_texts({reinterpret_cast<const char*>(&own), sizeof own})) {
      all.push_back(load<T>(bytes.data()));
    }
    return all;
  }
  uint64_t sum(uint64_t own);

  // The ranks `print` one after another, and all of it goes to the `out` of rank 0.
  void print_in_turns(ByteSink& out, const std::function<void(ByteSink&)>& print);

 private:
  // What a rank tells each other one before the bytes.
  struct Envelope {
    static constexpr int kFailed = -1;
    int size = 0;
    uint32_t note = 0;
  };

  void swap_envelopes();

  Transport& transport_;
  const unsigned rank_;
  const unsigned ranks_;
  const NodeShare node_share_;
  const uint64_t transport_bytes_;
  uint64_t bytes_sent_ = 0;
  std::optional<unsigned> first_failed_;  // once it is known, there are no more rounds

  // By rank.
  std::vector<uint64_t> out_envelopes_;
  std::vector<uint64_t> in_envelopes_;
  std::vector<int> out_offsets_;
  std::vector<int> in_offsets_;
  std::vector<int> in_sizes_;
};

}  // namespace bitsift
