#pragma once

#include "kernels/distinct_sketch.hpp"
#include "pipelines/engine/engine.hpp"

namespace bitsift {

// Keeps the hashes of keys, in memory and then on disk, until they have been counted and a filter can be
// sized. A hash is one or more words, and the top bits of the first choose its partition.
class HashStore {
 public:
  using Take = std::function<void(const uint64_t* hashes, size_t keys)>;

  HashStore(Engine& engine, unsigned words, unsigned fanout_bits);
  ~HashStore() { engine_.close(*store_); }

  // At most kBatchRows keys, in a padded array.
  void add(Worker& worker, const uint64_t* hashes, size_t keys);
  // Ends the adding. Returns a number that the distinct keys are very unlikely to exceed.
  uint64_t close();

  size_t partitions() const { return store_->router().partitions(lane_); }
  void read(Worker& worker, size_t partition, const Take& take) const;

  // The most that `set_aside` can give.
  uint64_t room() const;
  // Takes so many bytes of the workers' pools out of use, and spills the hashes that lie there.
  void set_aside(uint64_t bytes);

 private:
  struct alignas(64) Count {
    DistinctSketch distinct;
    uint64_t keys = 0;
  };

  Engine& engine_;
  const unsigned words_;
  const Lane lane_;
  const std::unique_ptr<Store> store_;
  std::vector<Count> counts_;  // by worker
};

// The partition, of 2^bits, of a hash.
inline uint32_t partition_of(uint64_t hash, unsigned bits) {
  return static_cast<uint32_t>(hash >> 32 >> (32 - bits));
}

}  // namespace bitsift
