#pragma once

#include <memory>
#include <optional>
#include <string>

#include "host/file.hpp"
#include "host/input/byte_stream.hpp"
#include "host/input/formats/reading.hpp"

namespace bitsift {

struct ByteRange {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
};

struct SourceOptions {
  const KeySpec& spec;  // must outlive the source and its reading
  uint64_t skip_lines = 0;
  size_t decoder_bytes = 0;
  bool is_prompt = false;                 // a slow pipe's first lines decide its format, if they can
  cpu::StepPtr first_step;                // before those of the recipe
  std::string temp_dir;                   // for a saved bitmap that comes through a pipe
  std::optional<std::string_view> bytes;  // to read in place of the file
};

// What the start of a compressed regular file asks for its decoder, and at least kMinDecoderBytes. Empty for
// any other file.
std::optional<size_t> foresee_decoder_bytes(const std::string& path);

// An open input, positioned at its first record: decompressed, in UTF-8, and past leading NULs, a
// byte-order mark, skipped lines and a header.
class Source {
 public:
  Source(const std::string& path, const SourceOptions& options);

  const std::string& name() const { return name_; }
  uint64_t skipped_nuls() const { return skipped_nuls_; }
  uint64_t skipped_lines() const { return skipped_lines_; }
  const std::shared_ptr<const Reading>& reading() const { return reading_; }
  // Whether the records lie in the named file just as they are read, from `start` on.
  bool can_be_read_again() const { return can_be_read_again_; }
  uint64_t start() const { return start_; }

  // Where the records lie, for a large plain file. Then `open_range` reads them; else `take_stream` does.
  const std::optional<ByteRange>& records() const { return records_; }
  // These two are thread-safe.
  ByteRange records_starting_in(ByteRange part) const;
  std::unique_ptr<ByteStream> open_range(ByteRange range) const;
  std::unique_ptr<ByteStream> take_stream() { return std::move(stream_); }

 private:
  // Where the input lies, if it can be read from any place.
  std::optional<ByteRange> open(const std::string& path, const SourceOptions& options);
  void read_at(uint64_t offset, std::span<char> into) const;
  void refuse_damaged_saved_file(ByteRange extent) const;
  uint64_t next_record_start(uint64_t from, uint64_t limit) const;

  std::optional<File> file_;
  std::string_view bytes_;  // if there is no file
  std::string name_;
  Framing framing_;
  uint64_t skipped_nuls_ = 0;
  uint64_t skipped_lines_ = 0;
  std::shared_ptr<const Reading> reading_;
  bool can_be_read_again_ = false;
  uint64_t start_ = 0;
  std::optional<ByteRange> records_;
  std::unique_ptr<ByteStream> stream_;
};

}  // namespace bitsift
