#pragma once

// How rows travel between ranks. A parcel holds runs, each a header and then rows of one kind. A row is its
// payload, unless the header has the one for all, and then its key: the low 4 or 8 bytes of an integer, or a
// 16-bit size and a text. A long key's tail is kept by one process, so such a key goes as runs of its own,
// each with a piece of the tail.

#include <functional>
#include <span>
#include <vector>

#include "host/memory/pages.hpp"
#include "kernels/long_keys.hpp"
#include "kernels/rows.hpp"

namespace bitsift {

inline constexpr size_t kMinParcelBytes = 8 * kKiB;

struct RunKind {
  enum Form : uint8_t { kOnePayload, kOwnPayloads, kLongKey };

  uint64_t payload = 0;
  Lane lane = Lane::kBytes;
  Form form = kOnePayload;

  auto operator<=>(const RunKind&) const = default;
};

struct LongKeyPiece {
  uint64_t transfer = 0;  // the same in all pieces of one row, and in no others
  uint64_t from = 0;      // within the tail
  uint64_t payload = 0;
  std::string_view key;  // shortened
  std::string_view bytes;
};

// A parcel for each rank, filled by one worker.
class Outbox {
 public:
  // `send` is called when a parcel is full, and must seal and clear the box.
  Outbox(unsigned ranks, size_t parcel_bytes, std::function<void()> send);

  // Packs the `chosen` rows for their `owners`. None may have a long key.
  void add(const Rows& rows, std::span<const uint16_t> chosen, const uint32_t* owners);
  void add_long(unsigned owner, std::string_view key, uint64_t payload, uint64_t transfer,
                const Tails& tails);

  const char* parcels() const { return memory_.data(); }
  size_t stride() const { return parcel_bytes_ + kPadding; }
  // Returns the size of each parcel.
  std::span<const int> seal();
  void clear();

 private:
  struct Parcel {
    char* at = nullptr;
    char* end = nullptr;
    char* run = nullptr;  // the open one
    RunKind kind;
  };

  template <size_t kKeyBytes, bool kPayloads>
  void pack(const Rows& rows, std::span<const uint16_t> chosen, const uint32_t* owners);
  void open_run(Parcel& parcel, const RunKind& kind, size_t row_bytes);
  static void close_run(Parcel& parcel);

  const size_t parcel_bytes_;
  const std::function<void()> send_;
  const Pages memory_;
  std::vector<Parcel> parcels_;
  std::vector<int> sizes_;
};

// Reads padded parcels. Rows of a kind are put together, so batches are full however many ranks sent them.
void unpack(std::span<const std::string_view> parcels, RowSink& sink,
            const std::function<void(const LongKeyPiece&)>& take_piece);

}  // namespace bitsift
