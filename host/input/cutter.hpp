#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "host/input/byte_stream.hpp"
#include "host/memory/pages.hpp"
#include "kernels/key_spec.hpp"

namespace bitsift {

// The one place where a record longer than a chunk can be, so that the budget pays for only one.
class LongRecordBuffer {
 public:
  explicit LongRecordBuffer(size_t chunk_bytes);

 private:
  friend class Cutter;
  std::mutex mutex_;
  Pages bytes_;
};

// Whole records, padded. Text ends with a record's end, even where the input did not.
struct Cut {
  std::string_view bytes;
  uint64_t offset = 0;                 // in the stream
  std::unique_lock<std::mutex> lease;  // for a long record: the hold on the shared buffer
};

// Cuts a stream into chunks of whole records. Throws RecordError for input that it cannot cut.
class Cutter {
 public:
  Cutter(std::unique_ptr<ByteStream> stream, const Framing& framing, LongRecordBuffer& long_record);

  // Fills `buffer`, which is padded and of the same size on every call, unless the stream is idle first.
  // Empty at the end. `before_lease`, if there is one, is called before the shared buffer is taken.
  std::optional<Cut> next(std::span<char> buffer, const std::function<void()>& before_lease = {});
  bool ended() const { return ended_; }

 private:
  size_t whole_records(std::string_view bytes) const;
  size_t first_record_size(std::string_view bytes) const;
  Cut cut(char* start, size_t whole, size_t filled);
  Cut cut_at_end(char* start, size_t filled);
  Cut cut_long_record(std::string_view start);

  std::unique_ptr<ByteStream> stream_;
  Framing framing_;
  LongRecordBuffer& long_record_;
  std::string carried_;  // the start of the next record
  uint64_t offset_ = 0;
  bool ended_ = false;
};

}  // namespace bitsift
