#pragma once

// What the jobs on saved bitmaps share: their memory, and working on parts of the key space in parallel.

#include "host/bitmap/combine.hpp"
#include "host/output/turnstile.hpp"
#include "pipelines/bitmap_jobs.hpp"
#include "pipelines/engine/engine.hpp"

namespace bitsift {

// Opens a bitmap for a job, and fails if even its directory is too much for the job's memory.
BitmapFile open_bitmap(const Job& job, const std::string& path);
// Runs a step that needs one thread and little memory, and returns its figures.
Stats run_alone(const Job& job, const std::function<void()>& step);

// The job's memory less the process itself and `taken`. Fails if that leaves less than `least`.
uint64_t memory_left(const Job& job, uint64_t taken, uint64_t least = 0);

// A job for an Engine that reads no input itself, and only lends as many threads as fit in memory.
Job job_for_threads(Job job, uint64_t shared_bytes, uint64_t bytes_per_thread);

// Cuts the keys from `first_key` up to `end_key` into parts of about `most_blocks` blocks of each input, or
// fewer if that would leave threads idle. Returns where each starts, and then `end_key`.
std::vector<uint64_t> cut_keys(std::span<const BitmapFile> inputs, uint64_t first_key, uint64_t end_key,
                               size_t most_blocks, unsigned threads);

// Passes the chunks that workers make in parallel to one sink, in the order of their parts.
class ChunkRelay final : private ByteSink {
 public:
  // The most of a worker's output memory that it uses.
  static constexpr size_t kBufferBytes = 3 * kMiB;
  using Produce = std::function<void(Worker&, size_t part, ChunkSink&)>;

  ChunkRelay(Engine& engine, ChunkSink& sink) : engine_(engine), sink_(sink), turnstile_(*this) {}

  void run(size_t parts, const Produce& produce);

 private:
  void write(std::string_view packed) override;

  Engine& engine_;
  ChunkSink& sink_;
  Turnstile turnstile_;
};

}  // namespace bitsift
