#include "pipelines/bloom/hash_store.hpp"

#include "kernels/bloom/view.hpp"

namespace bitsift {
namespace {

constexpr uint64_t kKeysOfALargeJob = 1 << 18;

// A block filter takes the same bits to choose a block, so a partition's keys fall in one region of it.
class TopBitsRouter final : public cpu::Router {
 public:
  explicit TopBitsRouter(unsigned bits) : bits_(bits) {}

  size_t partitions(Lane /*lane*/) const override { return size_t{1} << bits_; }
  void route(const Rows& rows, uint32_t* partitions) const override {
    for (size_t row = 0; row < rows.size; ++row) {
      const uint64_t hash =
          rows.lane == Lane::kBytes ? load<uint64_t>(rows.texts[row].data()) : rows.integers[row];
      partitions[row] = partition_of(hash, bits_);
    }
  }

 private:
  const unsigned bits_;
};

}  // namespace

HashStore::HashStore(Engine& engine, unsigned words, unsigned fanout_bits)
    : engine_(engine),
      words_(words),
      lane_(words == 1 ? Lane::kUnsigned64 : Lane::kBytes),
      store_(engine.make_store(std::make_unique<TopBitsRouter>(fanout_bits), 0)),
      counts_(engine.plan().workers) {}

void HashStore::add(Worker& worker, const uint64_t* hashes, size_t keys) {
  Count& count = counts_[worker.index];
  count.keys += keys;
  if (count.keys > kKeysOfALargeJob) engine_.expect_large_job();
  if (words_ == 1) {
    for (size_t key = 0; key < keys; ++key) count.distinct.add(hashes[key]);
    return store_->add(worker.index, {lane_, keys, hashes});
  }
  std::string_view texts[kBatchRows];
  for (size_t key = 0; key < keys; ++key, hashes += words_) {
    count.distinct.add(
        Hasher{hashes[0]}.of_integer(Hasher{}.of_integer(hashes[words_ - 1])));  // it may be weak
    texts[key] = {reinterpret_cast<const char*>(hashes), words_ * sizeof *hashes};
  }
  store_->add(worker.index, {.size = keys, .texts = texts});
}

uint64_t HashStore::close() {
  store_->seal();
  Count& all = counts_.front();
  for (const Count& count : std::span(counts_).subspan(1)) {
    all.distinct.merge(count.distinct);
    all.keys += count.keys;
  }
  const double most = std::ceil(all.distinct.estimate() * (1 + 4 * DistinctSketch::kError));
  return std::min(all.keys, static_cast<uint64_t>(most));
}

void HashStore::read(Worker& worker, size_t partition, const Take& take) const {
  Partition{*store_, lane_, partition}.read_all(worker.extent_buffer.padded_span(), [&](const Rows& rows) {
    if (words_ == 1) return take(rows.integers, rows.size);
    uint64_t hashes[kBatchRows * kMostHashWords];
    for (size_t row = 0; row < rows.size; ++row) {
      std::memcpy(hashes + row * words_, rows.texts[row].data(), rows.texts[row].size());
    }
    take(hashes, rows.size);
  });
}

uint64_t HashStore::room() const {
  const Plan& plan = engine_.plan();
  return plan.workers * plan.pool_blocks * plan.block_bytes;
}

void HashStore::set_aside(uint64_t bytes) {
  const Plan& plan = engine_.plan();
  const size_t blocks = std::min(plan.pool_blocks, bytes / plan.workers / plan.block_bytes + 1);
  engine_.for_each(plan.workers, [&](Worker& /*worker*/, size_t owner) {
    BlockPool& pool = engine_.workers()[owner].pool;
    // Beyond the blocks that were touched, the rest of a huge page may be resident.
    if (pool.untouched() < blocks + std::min(blocks, kHugePageBytes / plan.block_bytes)) {
      store_->writer(owner).make_room(pool.capacity());
      pool.discard();
    }
    pool.set_aside(blocks);
  });
}

}  // namespace bitsift
