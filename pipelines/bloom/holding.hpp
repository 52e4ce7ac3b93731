#pragma once

#include <utility>
#include <vector>

#include "kernels/bloom/view.hpp"
#include "kernels/cpu/bloom.hpp"
#include "pipelines/engine/engine.hpp"

namespace bitsift {

// The job with its backend settled. The cores parse and hash for a filter whichever it is, and that is most
// of the work, so a GPU is taken only if it is asked for.
inline Job preferring_cpu(Job job) {
  if (job.resources.backend == BackendChoice::kAuto) job.resources.backend = BackendChoice::kCpu;
  return job;
}

// The filter on the job's backend or, where that has no room, on the CPU.
inline std::unique_ptr<BloomHolder> hold(Engine& engine, const BloomView& filter) {
  if (auto holder = engine.backend().hold_bloom(filter)) return holder;
  Stats& stats = engine.stats();
  if (engine.backend().traits().name == "cpu") {
    stats.backend_reason = "the cores do most of a Bloom filter's work";
  } else if (std::exchange(stats.backend, "cpu") != "cpu") {
    engine.notify(
        "the Bloom filter does not fit the device's memory (see --gpu-memory), so the CPU holds it");
    stats.backend_reason = "the filter does not fit the device";
  }
  return std::make_unique<cpu::Bloom>(filter);
}

// Gathers one worker's hashes into batches of the size that a filter's holder likes.
class alignas(64) BloomAdder {
 public:
  BloomAdder(BloomHolder& holder, BloomLayout layout) : holder_(holder), words_(hash_words(layout)) {}

  // A place for the hashes of so many keys, at most kBatchRows, to be filled before the next call.
  uint64_t* append(size_t keys) {
    if (keys_ + keys > std::max(holder_.batch_keys(), kBatchRows)) flush();
    hashes_.resize(std::max(hashes_.size(), (keys_ + keys) * words_));
    return hashes_.data() + std::exchange(keys_, keys_ + keys) * words_;
  }
  void flush() { holder_.add(hashes_.data(), std::exchange(keys_, 0)); }

 private:
  BloomHolder& holder_;
  const unsigned words_;
  std::vector<uint64_t> hashes_;
  size_t keys_ = 0;
};

// Calls `feed` with an adder for each worker, and flushes them.
template <typename Feed>
void with_adders(Engine& engine, BloomHolder& holder, BloomLayout layout, Feed feed) {
  std::vector adders(engine.plan().workers, BloomAdder(holder, layout));
  feed(adders);
  for (BloomAdder& adder : adders) adder.flush();
}

}  // namespace bitsift
