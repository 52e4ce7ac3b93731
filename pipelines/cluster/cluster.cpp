#include "pipelines/cluster/cluster.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace bitsift {
namespace {

// The notes of the rounds in which output is relayed.
constexpr uint32_t kTurnEnds = 0;
constexpr uint32_t kTurnGoesOn = 1;

class Relay final : public ByteSink {
 public:
  explicit Relay(Cluster& cluster) : cluster_(cluster), sizes_(cluster.ranks()) {}

  void write(std::string_view bytes) override {
    for (size_t at = 0; at < bytes.size(); at += Cluster::kRelayBytes) {
      round(bytes.substr(at, Cluster::kRelayBytes), kTurnGoesOn);
    }
  }
  void end_turn() { round({}, kTurnEnds); }
  // Only rank 0 hears anything.
  void listen(unsigned printer, ByteSink& out) {
    while (round({}, kTurnGoesOn) == kTurnGoesOn) {
      if (!inbox_.from[printer].empty()) out.write(inbox_.from[printer]);
    }
  }

 private:
  uint32_t round(std::string_view bytes, uint32_t note) {
    sizes_.front() = static_cast<int>(bytes.size());
    return cluster_.round(bytes.empty() ? "" : bytes.data(), 0, sizes_, inbox_, note);
  }

  Cluster& cluster_;
  std::vector<int> sizes_;
  Cluster::Inbox inbox_;
};

}  // namespace

Cluster::Cluster(Transport& transport, NodeShare node_share, uint64_t transport_bytes)
    : transport_(transport),
      rank_(transport.rank()),
      ranks_(transport.ranks()),
      node_share_(node_share),
      transport_bytes_(transport_bytes),
      out_envelopes_(ranks_),
      in_envelopes_(ranks_),
      out_offsets_(ranks_),
      in_offsets_(ranks_),
      in_sizes_(ranks_) {}

void Cluster::run(const std::function<void()>& body) {
  try {
    body();
    sum(0);  // no rank succeeds until all have
  } catch (...) {
    if (!first_failed_) {
      std::ranges::fill(out_envelopes_, std::bit_cast<uint64_t>(Envelope{Envelope::kFailed}));
      swap_envelopes();
    }
    if (first_failed_ == rank_) throw;
    throw OtherRankFailed();
  }
}

void Cluster::swap_envelopes() {
  transport_.swap_words(out_envelopes_.data(), in_envelopes_.data());
  for (unsigned from = ranks_; from-- > 0;) {
    if (std::bit_cast<Envelope>(in_envelopes_[from]).size == Envelope::kFailed) first_failed_ = from;
  }
}

uint32_t Cluster::round(const char* out, size_t stride, std::span<const int> sizes, Inbox& inbox,
                        uint32_t note) {
  if (first_failed_) throw OtherRankFailed();
  for (unsigned to = 0; to < ranks_; ++to) {
    out_envelopes_[to] = std::bit_cast<uint64_t>(Envelope{sizes[to], note});
    out_offsets_[to] = static_cast<int>(to * stride);
    if (to != rank_) bytes_sent_ += sizes[to];
  }
  swap_envelopes();
  if (first_failed_) throw OtherRankFailed();

  size_t end = kPadding;
  for (unsigned from = 0; from < ranks_; ++from) {
    const auto envelope = std::bit_cast<Envelope>(in_envelopes_[from]);
    note = std::min(note, envelope.note);
    in_offsets_[from] = static_cast<int>(end);
    in_sizes_[from] = envelope.size;
    end += envelope.size;
  }
  inbox.bytes.resize(std::max(inbox.bytes.size(), end + kPadding));
  transport_.swap_bytes(out, {out_offsets_, sizes}, inbox.bytes.data(), {in_offsets_, in_sizes_});
  inbox.from.clear();
  for (unsigned from = 0; from < ranks_; ++from) {
    inbox.from.emplace_back(inbox.bytes.data() + in_offsets_[from], in_sizes_[from]);
  }
  return note;
}

std::vector<std::string> Cluster::gather_texts(std::string_view own) {
  Inbox inbox;
  round(own.empty() ? "" : own.data(), 0, std::vector(ranks_, static_cast<int>(own.size())), inbox);
  return {inbox.from.begin(), inbox.from.end()};
}

uint64_t Cluster::sum(uint64_t own) {
  const std::vector<uint64_t> all = gather(own);
  return std::reduce(all.begin(), all.end());
}

void Cluster::print_in_turns(ByteSink& out, const std::function<void(ByteSink&)>& print) {
  Relay relay(*this);
  for (unsigned printer = 0; printer < ranks_; ++printer) {
    if (printer == rank_) {
      print(rank_ == 0 ? out : relay);
      relay.end_turn();
    } else {
      relay.listen(printer, out);
    }
  }
}

}  // namespace bitsift
