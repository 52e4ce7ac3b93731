#include <algorithm>

#include "host/bitmap/queries.hpp"
#include "host/bitmap/writer.hpp"
#include "host/error.hpp"
#include "pipelines/bitmap/parts.hpp"

namespace bitsift {
namespace {

// A part's result then mostly fits the relay's buffer, and few blocks are read for two parts.
constexpr size_t kBlocksPerPart = 32;
// Such a complement takes 100 MB, and all 64-bit values would take a petabyte.
constexpr unsigned kMostComplementBits = 40;

// The inputs of an operation, and where its result goes.
class Operation final : public ChunkSink {
 public:
  Operation(const Job& job, const std::string& path) : job_(job) {
    std::vector<std::string> paths(job.inputs.size());
    std::ranges::transform(job.inputs, paths.begin(), &Input::path);
    paths = list_all_files(paths, "saved bitmap");
    if (!path.empty()) writer_.emplace(saved_.emplace(path, SavedKind::kBitmap, mode_for(path, paths)));
    inputs_.reserve(paths.size());
    for (const std::string& input : paths) open(input);
  }

  std::span<const BitmapFile> inputs() const { return inputs_; }
  uint64_t footprint() const { return footprint_; }
  bool saves() const { return writer_.has_value(); }

  void add(const BitmapChunk& chunk) override {
    if (job_.only_count) count_ += chunk.count();
    if (writer_) writer_->add(chunk);
  }

  void finish(ByteSink& out) {
    if (writer_) writer_->commit(inputs_.front().type(), redis_bytes_);
    if (job_.only_count) write_row_count(count_, job_.format, out);
  }

 private:
  void open(const std::string& path) {
    const BitmapFile& input = inputs_.emplace_back(open_bitmap(job_, path));
    const BitmapFile& first = inputs_.front();
    if (input.type() != first.type()) {
      fail("{} holds {}, but {} holds {}", input.saved().name(), name_of(input.type()), first.saved().name(),
           name_of(first.type()));
    }
    redis_bytes_ = std::max(redis_bytes_, input.fields().redis_bytes);
    footprint_ += 2 * input.footprint();  // cutting into parts sorts a copy of its keys
    if (footprint_ > kMinMemory / 2) memory_left(job_, footprint_);
  }

  const Job& job_;
  std::optional<SavedWriter> saved_;
  std::optional<BitmapWriter> writer_;
  std::vector<BitmapFile> inputs_;
  uint64_t footprint_ = 0;
  uint64_t redis_bytes_ = 0;
  std::atomic<uint64_t> count_ = 0;
};

ValueRange range_to_complement(const BitmapFile& input, const std::vector<std::string>& words) {
  if (words.empty()) {
    require_within(input, kNarrowValues, "not without --range");
    return {0, BitmapValue{8} * input.fields().redis_bytes - 1};
  }
  const ValueRange range = parse_range(input.type(), words);
  if ((range.high - range.low) >> kMostComplementBits != 0) {
    fail("--range: not takes at most 2^{} values; give a narrower range", kMostComplementBits);
  }
  return range;
}

}  // namespace

Stats combine_bitmaps(const Job& job, BitmapOp op, const std::string& path, ByteSink& out) {
  Operation operation(job, path);
  const std::span<const BitmapFile> inputs = operation.inputs();
  Engine engine(job_for_threads(job, operation.footprint(),
                                inputs.size() * kCombineBytesPerInput + ChunkRelay::kBufferBytes));
  const std::vector<uint64_t> starts = cut_keys(inputs, 0, kEndKey, kBlocksPerPart, engine.plan().workers);
  const size_t parts = starts.size() - 1;
  const auto combine = [&](Worker& /*worker*/, size_t part, ChunkSink& sink) {
    combine_chunks(op, inputs, starts[part], starts[part + 1], sink);
  };
  engine.enter(Stage::kReduce, parts);
  if (operation.saves()) {
    ChunkRelay(engine, operation).run(parts, combine);
  } else {
    engine.for_each(parts, [&](Worker& worker, size_t part) {
      combine(worker, part, operation);
      ++engine.progress().partitions_done;
    });
  }
  operation.finish(out);
  return engine.finish();
}

Stats complement_bitmap(const Job& job, const std::vector<std::string>& range, const std::string& path,
                        ByteSink& out) {
  return run_alone(job, [&] {
    Operation operation(job, path);
    if (operation.inputs().size() != 1)
      fail("not takes one bitmap, and was given {}", operation.inputs().size());
    const BitmapFile& input = operation.inputs().front();
    complement_chunks(input, range_to_complement(input, range), operation);
    operation.finish(out);
  });
}

}  // namespace bitsift
