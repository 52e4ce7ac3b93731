#include "pipelines/bitmap/parts.hpp"

#include <algorithm>

#include "host/error.hpp"
#include "pipelines/engine/record_stream.hpp"

namespace bitsift {
namespace {

// Code, libraries, heap, and the buffers of a few cursors, writers and spools.
constexpr uint64_t kProcessBytes = 14 * kMiB;
// Its stack and its malloc arena.
constexpr uint64_t kThreadBytes = kMiB;

}  // namespace

uint64_t memory_left(const Job& job, uint64_t taken, uint64_t least) {
  const uint64_t memory = job.resources.memory_or_default();
  if (const uint64_t needed = kProcessBytes + taken + least; needed > memory) {
    fail("this job needs --memory of at least {}M", needed / kMiB + 1);
  }
  return memory - kProcessBytes - taken;
}

Job job_for_threads(Job job, uint64_t shared_bytes, uint64_t bytes_per_thread) {
  bytes_per_thread += kThreadBytes;
  const uint64_t fitting = memory_left(job, shared_bytes, bytes_per_thread) / bytes_per_thread;
  job.inputs.clear();
  job.resources.threads = std::min<uint64_t>(job.resources.threads_or_default(), fitting);
  return on_cpu(std::move(job));
}

BitmapFile open_bitmap(const Job& job, const std::string& path) {
  BitmapFile file(path, job.resources.temp_dir.value_or(""));
  if (file.footprint() > kMiB) memory_left(job, file.footprint());
  return file;
}

Stats run_alone(const Job& job, const std::function<void()>& step) {
  on_cpu(job);  // for its check of the backend
  const auto start = std::chrono::steady_clock::now();
  step();
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
  return {.memory = job.resources.memory_or_default(),
          .threads = 1,
          .backend = "cpu",
          .backend_reason = "this job only moves bytes",
          .seconds = {spent.count()}};
}

std::vector<uint64_t> cut_keys(std::span<const BitmapFile> inputs, uint64_t first_key, uint64_t end_key,
                               size_t most_blocks, unsigned threads) {
  std::vector<uint64_t> keys;
  for (const BitmapFile& input : inputs) {
    for (const SavedBlock& block : input.blocks()) {
      if (first_key < block.key && block.key < end_key) keys.push_back(block.key);
    }
  }
  std::ranges::sort(keys);
  const size_t blocks = std::clamp<size_t>(keys.size() / (inputs.size() * 4 * threads), 1, most_blocks);
  std::vector<uint64_t> starts{first_key};
  for (size_t i = blocks * inputs.size(); i < keys.size(); i += blocks * inputs.size()) {
    starts.push_back(keys[i]);
  }
  starts.push_back(end_key);
  return starts;
}

void ChunkRelay::run(size_t parts, const Produce& produce) {
  const uint64_t first_ticket = turnstile_.reserve(parts);
  engine_.for_each(parts, [&](Worker& worker, size_t part) {
    Turnstile::Turn turn(turnstile_, first_ticket + part);
    const size_t room = std::min(worker.output_memory.span().size(), kBufferBytes) - kMostPackedChunkBytes;
    const BlockPacker empty(worker.output_memory.data(), 0);
    BlockPacker packer = empty;
    ChunkSinkOf pack([&](const BitmapChunk& chunk) {
      if (packer.bytes().size() > room) turn.write(std::exchange(packer, empty).bytes());
      packer.add(chunk);
    });
    produce(worker, part, pack);
    if (!packer.bytes().empty()) turn.write(packer.bytes());
    turn.finish();
    ++engine_.progress().partitions_done;
  });
}

void ChunkRelay::write(std::string_view packed) {
  for (BlockParser parser(packed, 0); !parser.ended();) sink_.add(*parser.next());
}

}  // namespace bitsift
