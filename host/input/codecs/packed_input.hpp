#pragma once

#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

#include "host/input/byte_stream.hpp"

namespace bitsift {

// The bytes of a stream that have been read but not yet used.
class PackedInput {
 public:
  static constexpr size_t kCapacity = 128 << 10;

  explicit PackedInput(std::unique_ptr<ByteStream> source) : source_(std::move(source)) {}

  std::string_view bytes() const { return {buffer_.get() + begin_, end_ - begin_}; }
  void consume(size_t count) { begin_ += count; }

  // Adds to bytes(), of which there are only a few. Returns false at the end of the stream.
  bool read_more() {
    std::memmove(buffer_.get(), buffer_.get() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
    const size_t got = source_->read({buffer_.get() + end_, kCapacity - end_});
    end_ += got;
    return got > 0;
  }

  // bytes(), at least `count` of them unless the stream ends first.
  std::string_view peek(size_t count) {
    while (bytes().size() < count && read_more()) {
    }
    return bytes();
  }

 private:
  std::unique_ptr<ByteStream> source_;
  std::unique_ptr<char[]> buffer_ = std::make_unique_for_overwrite<char[]>(kCapacity);
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace bitsift
