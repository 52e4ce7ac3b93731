#include "host/input/source.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "host/error.hpp"
#include "host/input/decoders.hpp"
#include "host/input/file_stream.hpp"
#include "host/input/files.hpp"
#include "host/input/formats/detect.hpp"
#include "host/input/lookahead.hpp"
#include "host/input/saved_input.hpp"
#include "host/memory/plan.hpp"
#include "host/saved/bytes_of.hpp"
#include "kernels/bytes.hpp"

namespace bitsift {
namespace {

class RangeStream final : public ByteStream {
 public:
  using ReadAt = std::function<void(uint64_t offset, std::span<char> into)>;

  RangeStream(ReadAt read_at, ByteRange range) : read_at_(std::move(read_at)), left_(range) {}

  size_t read(std::span<char> into) override {
    const size_t count = std::min<uint64_t>(into.size(), left_.size());
    read_at_(left_.begin, into.first(count));
    left_.begin += count;
    return count;
  }

 private:
  ReadAt read_at_;
  ByteRange left_;
};

class ReturnsToNewlines final : public ByteStream {
 public:
  explicit ReturnsToNewlines(std::unique_ptr<ByteStream> source) : source_(std::move(source)) {}

  size_t read(std::span<char> into) override {
    const size_t got = source_->read(into);
    std::ranges::replace(into.first(got), '\r', '\n');
    return got;
  }

 private:
  std::unique_ptr<ByteStream> source_;
};

// Raw integers begin like a compressed file too easily: 559903 does like gzip. So more of the header must
// be what a compressor writes: gzip's level and system, or a real zstd frame after a skippable one.
bool only_begins_as_if_packed(std::string_view head) {
  if (head.starts_with("\x1F\x8B")) {
    if (head.size() < 20) return true;  // the least that gzip makes
    const auto level = static_cast<uint8_t>(head[8]);
    const auto system = static_cast<uint8_t>(head[9]);
    return (level != 0 && level != 2 && level != 4) || (system > 19 && system != 255);
  }
  if (head.size() < 4 || load<uint32_t>(head.data()) >> 4 != 0x184D2A5) return false;
  const size_t next_frame = head.size() < 8 ? head.size() : size_t{8} + load<uint32_t>(head.data() + 4);
  return !head.substr(std::min(next_frame, head.size())).starts_with("\x28\xB5\x2F\xFD");
}

// Puts a decoder on `stream` if `decode_if` finds one to be needed.
template <typename DecodeIf>
bool decode(std::unique_ptr<Lookahead>& stream, DecodeIf decode_if) {
  const std::string_view head = stream->peek();
  const std::optional<char> prompt_line_end = stream->prompt_line_end();
  std::unique_ptr<ByteStream> source = std::move(stream);
  auto decoded = decode_if(head, source);
  if (!decoded) {
    stream.reset(static_cast<Lookahead*>(source.release()));
    return false;
  }
  stream = std::make_unique<Lookahead>(std::move(decoded), prompt_line_end);
  return true;
}

uint64_t skip_nuls(Lookahead& stream) {
  for (uint64_t total = 0;;) {
    const std::string_view ahead = stream.peek();
    const size_t count = std::min(ahead.find_first_not_of('\0'), ahead.size());
    if (count == 0) return total;
    stream.skip(count);
    total += count;
  }
}

uint64_t skip_lines(Lookahead& stream, uint64_t wanted, char line_end) {
  uint64_t skipped = 0;
  while (skipped < wanted && !stream.peek().empty()) {
    const std::string_view ahead = stream.peek();
    std::string_view left = ahead;
    while (skipped < wanted && !left.empty()) {
      const size_t end = left.find(line_end);
      skipped += end != std::string_view::npos;
      left.remove_prefix(std::min(end, left.size() - 1) + 1);
    }
    stream.skip(ahead.size() - left.size());
  }
  return skipped;
}

// As spreadsheets on a Mac can still save them.
bool ends_lines_with_cr(std::string_view head) {
  return head.find('\n') == std::string_view::npos && std::ranges::count(head, '\r') > 1;
}

Format find_format(Lookahead& stream, const KeySpec& spec, const std::string& name) {
  for (std::string_view head = stream.peek();; head = stream.peek_further()) {
    if (auto format = detect_format(spec, head, !stream.can_peek_further(), name)) {
      if (format->preamble_bytes == Lookahead::kMostBytes)
        fail("{}:1: the header is longer than 1 MiB, which is the limit", name);
      return std::move(*format);
    }
  }
}

}  // namespace

std::optional<size_t> foresee_decoder_bytes(const std::string& path) {
  if (std::error_code ignored; path == kStandardInput || !std::filesystem::is_regular_file(path, ignored))
    return std::nullopt;
  std::unique_ptr<ByteStream> decoded;
  try {
    const File file = File::open_to_read(path);
    std::array<char, 2 * kKiB> head;
    const size_t size = file.read(head);
    std::unique_ptr<ByteStream> start =
        std::make_unique<RangeStream>(std::bind_front(&File::read_at, &file), ByteRange{0, size});
    decoded = decompress_if_packed({head.data(), size}, start, path, kMinDecoderBytes);
    if (decoded) decoded->read({head.data(), 1});
  } catch (const DecoderMemoryError& error) {
    return error.needed_bytes;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): only its start was given
  }
  return decoded ? std::optional(kMinDecoderBytes) : std::nullopt;
}

std::optional<ByteRange> Source::open(const std::string& path, const SourceOptions& options) {
  if (options.bytes) {
    name_ = path;
    bytes_ = *options.bytes;
    return ByteRange{0, bytes_.size()};
  }
  const File& file = file_.emplace(open_input(path));
  name_ = file.name();
  struct stat status{};
  if (::fstat(file.descriptor(), &status) != 0) file.fail_with_errno();
  if (S_ISFIFO(status.st_mode)) ::fcntl(file.descriptor(), F_SETPIPE_SZ, static_cast<int>(kMiB));
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  const auto position =
      static_cast<uint64_t>(path == kStandardInput ? ::lseek(file.descriptor(), 0, SEEK_CUR) : 0);
  return ByteRange{position, std::max<uint64_t>(position, status.st_size)};
}

void Source::read_at(uint64_t offset, std::span<char> into) const {
  file_ ? file_->read_at(offset, into) : void(bytes_.copy(into.data(), into.size(), offset));
}

void Source::refuse_damaged_saved_file(ByteRange extent) const {
  SavedTrailer trailer{};
  if (extent.size() < sizeof trailer) return;
  read_at(extent.end - sizeof trailer, writable_bytes_of(std::span(&trailer, 1)));
  if (!ends_saved_file(trailer)) return;
  fail("{}: it ends as a saved file does, but its start is damaged; restore a copy, or build it again",
       name());
}

Source::Source(const std::string& path, const SourceOptions& options) : framing_(options.spec.framing) {
  const std::optional<ByteRange> extent = open(path, options);
  const bool is_large_file = extent && extent->end > Lookahead::kBytes;
  const uint64_t start = extent ? extent->begin : 0;

  const bool is_text = framing_.binary == Binary::kNone;
  auto stream = std::make_unique<Lookahead>(
      file_ ? std::make_unique<FileStream>(*file_) : open_range(*extent),
      options.is_prompt && is_text ? std::optional(framing_.line_end) : std::nullopt);
  bool is_decoded = (is_text || !only_begins_as_if_packed(stream->peek())) &&
                    decode(stream, [&](std::string_view head, auto& source) {
                      return decompress_if_packed(head, source, name(), options.decoder_bytes);
                    });
  if (const std::optional<SavedKind> kind = saved_kind_of_bytes(stream->peek())) {
    if (kind == SavedKind::kBloomFilter) {
      fail("{}: a Bloom filter cannot list its keys; give it to `bloom probe`, uncompressed", name());
    }
    const bool is_whole_file = file_ && extent && !is_decoded && start == 0;
    reading_ = reading_of_saved_keys(options.spec, name());
    stream_ = list_as_lines({is_whole_file ? file_->duplicate() : copy_saved(*stream, options.temp_dir),
                             name(), SavedKind::kBitmap},
                            framing_.line_end);
    return;
  }
  // Only what was read proves a size: a file of /sys has less than it states.
  if (extent && !is_decoded &&
      stream->peek().size() >= std::min<uint64_t>(extent->size(), Lookahead::kBytes)) {
    refuse_damaged_saved_file(*extent);
  }
  if (is_text) {
    is_decoded |=
        decode(stream, [&](auto head, auto& source) { return decode_if_utf16(head, source, name()); });
    if (!framing_.ends_record('\0')) skipped_nuls_ = skip_nuls(*stream);
    const std::string_view head = stream->peek();
    stream->skip(head.size() - without_mark(head).size());
    if (framing_.line_end == '\n' && !framing_.ends_record('\r') && ends_lines_with_cr(stream->peek())) {
      const std::optional<char> prompt_line_end = stream->prompt_line_end();
      stream = std::make_unique<Lookahead>(std::make_unique<ReturnsToNewlines>(std::move(stream)),
                                           prompt_line_end);
      is_decoded = true;
    }
    skipped_lines_ = skip_lines(*stream, options.skip_lines, framing_.line_end);
  }

  Format format = needs_format(options.spec) ? find_format(*stream, options.spec, name()) : Format{};
  if (format.preamble_bytes > 0) {
    skipped_lines_ += std::ranges::count(stream->peek().substr(0, format.preamble_bytes), framing_.line_end);
    stream->skip(format.preamble_bytes);
  }
  if (options.first_step) format.first_step = options.first_step;
  // The meaning of a line depends on all before it where quotes may hide line ends, or fields may change.
  const bool can_start_anywhere = !format.cell_separator && format.directive.empty();
  reading_ = std::make_shared<Reading>(options.spec, std::move(format), name());
  can_be_read_again_ = file_ && is_large_file && !is_decoded && path != kStandardInput;
  start_ = start + stream->skipped();

  if (is_large_file && !is_decoded && can_start_anywhere) {
    records_ = {start_, std::max(start_, extent->end)};
    if (file_) ::lseek(file_->descriptor(), 0, SEEK_END);  // as if read, for whoever shares standard input
  } else {
    stream_ = std::move(stream);
  }
}

ByteRange Source::records_starting_in(ByteRange part) const {
  const uint64_t begin = next_record_start(part.begin, part.end);
  // The search may stop inside a record that is too long, which is then refused as it is read.
  const uint64_t farthest = std::min(records_->end, part.end + kMaxRecordBytes + 2);
  return {begin, begin < part.end ? next_record_start(part.end, farthest) : begin};
}

std::unique_ptr<ByteStream> Source::open_range(ByteRange range) const {
  return std::make_unique<RangeStream>(std::bind_front(&Source::read_at, this), range);
}

// The first start of a record from `from` on, or `limit` if there is none before that.
uint64_t Source::next_record_start(uint64_t from, uint64_t limit) const {
  if (const unsigned width = framing_.width()) {
    return std::min(limit, from + (records_->begin - from) % width);
  }
  if (from == records_->begin) return from;
  std::array<char, 2 * kKiB> piece;
  for (uint64_t at = from - 1; at + 1 < limit; at += piece.size()) {
    const auto bytes = std::span(piece).first(std::min<uint64_t>(piece.size(), limit - at));
    read_at(at, bytes);
    const auto end = std::ranges::find_if(bytes, [&](char c) { return framing_.ends_record(c); });
    if (end != bytes.end()) return at + (end - bytes.begin()) + 1;
  }
  return limit;
}

}  // namespace bitsift
