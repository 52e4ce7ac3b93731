#include "pipelines/cluster/parcels.hpp"

#include <algorithm>
#include <utility>

namespace bitsift {
namespace {

struct RunHeader {
  uint64_t payload;
  uint32_t bytes;  // that follow
  Lane lane;
  RunKind::Form form;
  uint16_t unused = 0;
};

// Followed by the shortened key, and then the piece.
struct PieceHeader {
  uint64_t transfer;
  uint64_t from;
  uint64_t key_bytes;
};

static_assert(sizeof(RunHeader) + sizeof(PieceHeader) + kMaxRowKeyBytes < kMinParcelBytes / 2);

struct Run {
  RunKind kind;
  std::string_view rows;
};

// Calls `body` with the bytes of an integer key, or 0 for texts, and whether rows have payloads.
template <typename Body>
void with_row_shape(Lane lane, bool has_payloads, Body body) {
  const auto with_key_bytes = [&]<bool kPayloads> {
    if (lane == Lane::kBytes) return body.template operator()<0, kPayloads>();
    if (is_narrow(lane)) return body.template operator()<4, kPayloads>();
    return body.template operator()<8, kPayloads>();
  };
  has_payloads ? with_key_bytes.template operator()<true>() : with_key_bytes.template operator()<false>();
}

// The runs are of one kind.
template <size_t kKeyBytes, bool kPayloads>
void unpack_rows(std::span<const Run> runs, RowSink& sink) {
  const RunKind kind = runs.front().kind;
  const uint64_t high_bits = is_negative(kind.lane) ? ~uint64_t{0} << 32 : 0;
  uint64_t integers[kBatchRows];
  std::string_view texts[kKeyBytes == 0 ? kBatchRows : 1];
  uint64_t payloads[kBatchRows];
  size_t size = 0;
  const auto give = [&] {
    sink.add(
        {kind.lane, std::exchange(size, 0), integers, texts, kPayloads ? payloads : nullptr, kind.payload});
  };
  for (const Run& run : runs) {
    for (const char *at = run.rows.data(), *end = at + run.rows.size(); at < end;) {
      if constexpr (kPayloads) payloads[size] = load<uint64_t>(std::exchange(at, at + sizeof(uint64_t)));
      if constexpr (kKeyBytes == 0) {
        texts[size] = {at + sizeof(uint16_t), load<uint16_t>(at)};
        at += sizeof(uint16_t) + texts[size].size();
      } else {
        integers[size] = kKeyBytes == 8 ? load<uint64_t>(at) : high_bits | load<uint32_t>(at);
        at += kKeyBytes;
      }
      if (++size == kBatchRows) give();
    }
  }
  if (size > 0) give();
}

LongKeyPiece unpack_piece(const Run& run) {
  const auto header = load<PieceHeader>(run.rows.data());
  return {header.transfer, header.from, run.kind.payload, run.rows.substr(sizeof header, header.key_bytes),
          run.rows.substr(sizeof header + header.key_bytes)};
}

}  // namespace

Outbox::Outbox(unsigned ranks, size_t parcel_bytes, std::function<void()> send)
    : parcel_bytes_(parcel_bytes),
      send_(std::move(send)),
      memory_(ranks * stride()),
      parcels_(ranks),
      sizes_(ranks) {
  clear();
}

void Outbox::clear() {
  char* start = memory_.data();
  for (Parcel& parcel : parcels_) {
    parcel = {start, start + parcel_bytes_};
    start += stride();
  }
}

std::span<const int> Outbox::seal() {
  for (size_t rank = 0; rank < parcels_.size(); ++rank) {
    close_run(parcels_[rank]);
    sizes_[rank] = static_cast<int>(parcels_[rank].at - (parcels_[rank].end - parcel_bytes_));
  }
  return sizes_;
}

void Outbox::add(const Rows& rows, std::span<const uint16_t> chosen, const uint32_t* owners) {
  with_row_shape(rows.lane, rows.payloads != nullptr,
                 [&]<size_t kKeyBytes, bool kPayloads> { pack<kKeyBytes, kPayloads>(rows, chosen, owners); });
}

template <size_t kKeyBytes, bool kPayloads>
void Outbox::pack(const Rows& rows, std::span<const uint16_t> chosen, const uint32_t* owners) {
  constexpr size_t kKeyOffset = kPayloads ? sizeof(uint64_t) : 0;
  const Rows batch = rows;  // a copy, which the stores below cannot alias
  const RunKind kind{kPayloads ? 0 : batch.payload, batch.lane,
                     kPayloads ? RunKind::kOwnPayloads : RunKind::kOnePayload};
  Parcel* const parcels = parcels_.data();
  for (const size_t row : chosen) {
    const size_t row_bytes =
        kKeyOffset + (kKeyBytes > 0 ? kKeyBytes : sizeof(uint16_t) + batch.texts[row].size());
    Parcel& parcel = parcels[owners[row]];
    if (parcel.run == nullptr || parcel.kind != kind || parcel.at + row_bytes > parcel.end) [[unlikely]] {
      open_run(parcel, kind, row_bytes);
    }
    char* const at = std::exchange(parcel.at, parcel.at + row_bytes);
    if constexpr (kPayloads) store(at, batch.payloads[row]);
    if constexpr (kKeyBytes > 0) {
      store(at + kKeyOffset, batch.integers[row]);
    } else {
      store(at + kKeyOffset, static_cast<uint16_t>(batch.texts[row].size()));
      copy_padded(at + kKeyOffset + sizeof(uint16_t), batch.texts[row]);
    }
  }
}

void Outbox::add_long(unsigned owner, std::string_view key, uint64_t payload, uint64_t transfer,
                      const Tails& tails) {
  const Tail tail = tail_of(key);
  const size_t before_piece = sizeof(PieceHeader) + key.size();
  const size_t most = parcel_bytes_ - sizeof(RunHeader) - before_piece;
  Parcel& parcel = parcels_[owner];
  for (uint64_t from = 0; from < tail.size; from += most) {
    const size_t size = std::min(most, tail.size - from);
    open_run(parcel, {payload, Lane::kBytes, RunKind::kLongKey}, before_piece + size);
    store(parcel.at, PieceHeader{transfer, from, key.size()});
    key.copy(parcel.at + sizeof(PieceHeader), key.size());
    tails.read(tail, from, {parcel.at + before_piece, size});
    parcel.at += before_piece + size;
  }
}

void Outbox::open_run(Parcel& parcel, const RunKind& kind, size_t row_bytes) {
  close_run(parcel);
  if (sizeof(RunHeader) + row_bytes > static_cast<size_t>(parcel.end - parcel.at)) send_();
  parcel.kind = kind;
  parcel.run = std::exchange(parcel.at, parcel.at + sizeof(RunHeader));
}

void Outbox::close_run(Parcel& parcel) {
  if (parcel.run == nullptr) return;
  const auto bytes = static_cast<uint32_t>(parcel.at - parcel.run - sizeof(RunHeader));
  store(std::exchange(parcel.run, nullptr),
        RunHeader{parcel.kind.payload, bytes, parcel.kind.lane, parcel.kind.form});
}

void unpack(std::span<const std::string_view> parcels, RowSink& sink,
            const std::function<void(const LongKeyPiece&)>& take_piece) {
  std::vector<Run> runs;
  for (std::string_view left : parcels) {
    while (!left.empty()) {
      const auto header = load<RunHeader>(left.data());
      const Run run{{header.payload, header.lane, header.form}, left.substr(sizeof header, header.bytes)};
      left.remove_prefix(sizeof header + header.bytes);
      run.kind.form == RunKind::kLongKey ? take_piece(unpack_piece(run)) : runs.push_back(run);
    }
  }
  std::ranges::sort(runs, {}, &Run::kind);
  for (auto first = runs.begin(); first != runs.end();) {
    const auto last = std::ranges::upper_bound(first, runs.end(), first->kind, {}, &Run::kind);
    with_row_shape(
        first->kind.lane, first->kind.form == RunKind::kOwnPayloads,
        [&]<size_t kKeyBytes, bool kPayloads> { unpack_rows<kKeyBytes, kPayloads>({first, last}, sink); });
    first = last;
  }
}

}  // namespace bitsift
