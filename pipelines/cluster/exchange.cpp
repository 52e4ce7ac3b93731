#include "pipelines/cluster/exchange.hpp"

#include <algorithm>

#include "kernels/cpu/hashing.hpp"

namespace bitsift {
namespace {

using std::chrono::microseconds;

constexpr microseconds kFastestPace{100};
constexpr microseconds kSlowestPace{20'000};
// The note of a rank that has no more to send. Any other is the pace that the rank asks for.
constexpr uint32_t kFinishedNote = ~uint32_t{0};

}  // namespace

Exchange::Exchange(Engine& engine, Deliver deliver, const cpu::Router* owners)
    : engine_(engine),
      cluster_(engine.cluster()),
      owners_(owners),
      deliver_(std::move(deliver)),
      boxes_(engine.plan().workers),
      pace_(kFastestPace),
      due_(last_round_ + pace_) {}

void Exchange::find_owners(const Rows& rows, uint32_t* owners) const {
  if (owners_ != nullptr) return owners_->route(rows, owners);
  cpu::hash_keys(rows, engine_.plan().rank_hasher, 32, owners);
  const uint64_t ranks = cluster_->ranks();
  for (uint32_t& hash : std::span(owners, rows.size)) hash = static_cast<uint32_t>(hash * ranks >> 32);
}

Exchange::Boxes& Exchange::boxes_of(Worker& worker) {
  std::unique_ptr<Boxes>& boxes = boxes_[worker.index];
  if (!boxes) {
    const auto send = [this, &worker] { join_round(worker, Reason::kFull); };
    boxes = std::make_unique<Boxes>(cluster_->ranks(), engine_.plan().parcel_bytes, send);
    boxes->in.bytes.reserve(cluster_->ranks() * boxes->out.stride() + 2 * kPadding);
  }
  return *boxes;
}

void Exchange::add(Worker& worker, const Rows& rows) {
  if (cluster_ == nullptr) return deliver_(worker, rows);
  uint32_t owners[kBatchRows];
  find_owners(rows, owners);
  Outbox& outbox = boxes_of(worker).out;
  const unsigned rank = cluster_->rank();
  const std::string_view* const texts = rows.lane == Lane::kBytes ? rows.texts : nullptr;

  uint16_t own[kBatchRows];
  uint16_t foreign[kBatchRows];
  size_t own_rows = 0;
  size_t foreign_rows = 0;
  for (size_t row = 0, size = rows.size; row < size; ++row) {
    if (texts != nullptr && is_shortened(texts[row]) && owners[row] != rank) [[unlikely]] {
      outbox.add_long(owners[row], texts[row], rows.payload_of(row),
                      next_transfer_++ * cluster_->ranks() + rank, engine_.tails());
      continue;
    }
    own[own_rows] = foreign[foreign_rows] = static_cast<uint16_t>(row);
    own_rows += owners[row] == rank;
    foreign_rows += owners[row] != rank;
  }
  outbox.add(rows, {foreign, foreign_rows}, owners);
  if (own_rows > 0) deliver_own(worker, rows, {own, own_rows});
  keep_pace(worker);
}

void Exchange::deliver_own(Worker& worker, const Rows& rows, std::span<const uint16_t> chosen) {
  union Keys {
    Keys() {}  // NOLINT(modernize-use-equals-default): leaves the texts unset
    uint64_t integers[kBatchRows];
    std::string_view texts[kBatchRows];
  } keys;
  uint64_t payloads[kBatchRows];
  const auto pick = [&](const auto* from, auto* into) {
    for (const size_t row : chosen) *into++ = from[row];
  };
  rows.lane == Lane::kBytes ? pick(rows.texts, keys.texts) : pick(rows.integers, keys.integers);
  if (rows.payloads != nullptr) pick(rows.payloads, payloads);
  deliver_(worker, {rows.lane, chosen.size(), keys.integers, keys.texts,
                    rows.payloads != nullptr ? payloads : nullptr, rows.payload});
}

void Exchange::keep_pace(Worker& worker) {
  if (cluster_ != nullptr && Clock::now() >= due_.load(std::memory_order_relaxed))
    join_round(worker, Reason::kDue);
}

// A round waits for its last rank, so all aim to come at once. One that had to come because a parcel was full
// asks for the next round after as long again; if none did, the pace slackens.
void Exchange::join_round(Worker& worker, Reason reason) {
  Boxes& boxes = boxes_of(worker);
  {
    std::unique_lock lock(round_mutex_, std::defer_lock);
    if (reason != Reason::kDue) lock.lock();
    if (all_finished_ || !(lock || lock.try_lock())) return;
    const microseconds wish = reason == Reason::kFull
                                  ? std::chrono::duration_cast<microseconds>(Clock::now() - last_round_)
                                  : pace_ + pace_ / 8;
    const auto note = reason == Reason::kFinished
                          ? kFinishedNote
                          : static_cast<uint32_t>(std::clamp(wish, kFastestPace, kSlowestPace).count());
    const uint32_t least =
        cluster_->round(boxes.out.parcels(), boxes.out.stride(), boxes.out.seal(), boxes.in, note);
    all_finished_ = least == kFinishedNote;
    pace_ = microseconds(least);
    last_round_ = Clock::now();
    due_ = last_round_ + pace_;
  }
  boxes.out.clear();

  SinkOf sink([&](const Rows& rows) { deliver_(worker, rows); });
  unpack(boxes.in.from, sink, [&](const LongKeyPiece& piece) {
    const std::optional<Tail> tail = assemble(piece);
    if (!tail) return;
    std::array<char, kMaxRowKeyBytes + 2 * kPadding> space{};
    const std::string_view key(&space[kPadding], piece.key.copy(&space[kPadding], piece.key.size()));
    store(&space[kPadding + head_of(key).size()], *tail);
    sink.add({.size = 1, .texts = &key, .payload = piece.payload});
  });
}

// Returns the tail as this rank keeps it, once it is whole. Workers may bring its pieces in any order.
std::optional<Tail> Exchange::assemble(const LongKeyPiece& piece) {
  TailStore& tails = engine_.tails();
  const Tail sent = tail_of(piece.key);
  if (piece.bytes.size() == sent.size) return tails.keep(piece.bytes);

  const std::lock_guard lock(arrivals_mutex_);
  const auto [entry, is_new] = arrivals_.try_emplace(piece.transfer);
  Arrival& arrival = entry->second;
  if (is_new) arrival = {tails.make_room(sent), sent.size};
  tails.fill(arrival.tail, piece.from, piece.bytes);
  arrival.missing_bytes -= piece.bytes.size();
  if (arrival.missing_bytes > 0) return std::nullopt;
  return arrivals_.extract(entry).mapped().tail;
}

void Exchange::finish() {
  if (cluster_ == nullptr) return;
  engine_.for_each(boxes_.size(), [&](Worker& /*any*/, size_t owner) {
    if (boxes_[owner]) join_round(engine_.workers()[owner], Reason::kFull);
  });
  engine_.for_each(boxes_.size(), [&](Worker& worker, size_t /*index*/) {
    while (!all_finished_) join_round(worker, Reason::kFinished);
  });
}

}  // namespace bitsift
