// The first input becomes a Bloom filter, and the keys of the second that pass it are tallied. A filter too
// large for the budget is never made whole: both inputs are partitioned by hash, and each partition gets a
// filter of its own in turn. So the rate does not depend on the budget.

#include <cmath>
#include <deque>

#include "host/error.hpp"
#include "pipelines/bloom/hash_store.hpp"
#include "pipelines/bloom/keys.hpp"
#include "pipelines/bloom/sifter.hpp"
#include "pipelines/bloom_jobs.hpp"
#include "pipelines/engine/steps.hpp"

namespace bitsift {
namespace {

class FingerprintRouter final : public cpu::Router {
 public:
  explicit FingerprintRouter(unsigned bits) : bits_(bits) {}

  size_t partitions(Lane /*lane*/) const override { return size_t{1} << bits_; }
  void route(const Rows& rows, uint32_t* partitions) const override {
    uint64_t prints[kBatchRows];
    take_fingerprints(rows, prints);
    for (size_t row = 0; row < rows.size; ++row) partitions[row] = partition_of(prints[row], bits_);
  }

 private:
  const unsigned bits_;
};

class Intersection {
 public:
  Intersection(Engine& engine, double rate)
      : engine_(engine),
        rate_(rate),
        layout_(default_layout(rate)),
        ledger_(engine),
        tally_(engine, {State::kSeen}),
        first_(std::in_place, engine, 1, engine.plan().fanout_bits) {}

  void run(ByteSink& out) {
    read(0, [&](Worker& worker, const Rows& rows) {
      uint64_t prints[kBatchRows];
      take_fingerprints(rows, prints);
      first_->add(worker, prints, rows.size);
    });
    const uint64_t keys = first_->close();
    if (const double least_rate = 20 * static_cast<double>(keys) * 0x1p-64; rate_ < least_rate) {
      fail("with {} keys that rate is too low; give --fpr {:.0e}, or leave out --approx for the exact answer",
           keys, std::pow(10, std::ceil(std::log10(least_rate))));
    }
    // The tally needs the other three fifths of the pools, for a block in each of its lists.
    const auto whole = shape_for(layout_, false, keys, rate_);
    whole && whole->bytes() <= first_->room() / 5 * 2 ? sift_whole(*whole) : sift_in_slices(keys);
    ledger_.close();
    tally_.close(prints_in_order(engine_.job()));
    report(engine_, tally_, {}, false, out);
  }

 private:
  void read(size_t input, const WorkerSink& sink) {
    read_every_key(engine_, ledger_, input, input + 1,
                   engine_.context({State::kSeen}, engine_.workers().front()), sink);
  }

  void add_first(Worker& worker, size_t partition, Slice slice, BloomAdder& adder) const {
    first_->read(worker, partition, [&](const uint64_t* prints, size_t keys) {
      uint64_t chosen[kBatchRows];
      size_t count = 0;
      for (size_t key = 0; key < keys; ++key) count += slice.holds(chosen[count] = prints[key]);
      cpu::hash_for_bloom(layout_, {chosen, count}, sizeof *prints, adder.append(count));
    });
  }

  Sifter::Pass to_tally(Worker& worker) {
    return [this, &worker](const Rows& rows) { tally_.add(worker, rows); };
  }

  void sift_whole(const BloomShape& shape) {
    first_->set_aside(shape.bytes());
    {
      const OwnedBloom filter({shape});
      const auto holder = hold(engine_, filter.view());
      with_adders(engine_, *holder, layout_, [&](std::vector<BloomAdder>& adders) {
        engine_.for_each(first_->partitions(), [&](Worker& worker, size_t partition) {
          add_first(worker, partition, {}, adders[worker.index]);
        });
      });
      first_.reset();
      std::deque<Sifter> sifters;
      for (Worker& worker : engine_.workers()) sifters.emplace_back(*holder, layout_, to_tally(worker));
      read(1, [&](Worker& worker, const Rows& rows) { sifters[worker.index].add(rows, {}); });
      for (Sifter& sifter : sifters) sifter.flush();
    }
    for (Worker& worker : engine_.workers()) worker.pool.set_aside(0);
  }

  // The fewest slices of a partition whose filter fits a worker's table, and that filter.
  std::pair<uint64_t, BloomShape> plan_slices(uint64_t keys) const {
    for (uint64_t slices = 1;; slices += 1 + slices / 8) {
      const double mean = static_cast<double>(keys) / static_cast<double>(slices * first_->partitions());
      const auto shape =
          shape_for(layout_, false, static_cast<uint64_t>(mean + 2 * std::sqrt(mean)) + 1, rate_);
      if (shape && shape->bytes() <= engine_.plan().table_bytes) return {slices, *shape};
    }
  }

  void sift_in_slices(uint64_t keys) {
    first_->set_aside(first_->room());  // which spills it all
    for (Worker& worker : engine_.workers()) worker.pool.set_aside(0);
    const auto second =
        engine_.make_store(std::make_unique<FingerprintRouter>(engine_.plan().fanout_bits), 0);
    read(1, [&](Worker& worker, const Rows& rows) { second->add(worker.index, rows); });
    second->seal();
    engine_.for_each(second->writers(), [&](Worker& worker, size_t writer) {
      second->writer(writer).make_room(worker.pool.capacity());
    });

    const auto [slices, shape] = plan_slices(keys);
    std::vector<std::unique_ptr<BloomHolder>> holders;
    for (Worker& worker : engine_.workers())
      holders.push_back(hold(engine_, {shape, worker.table_memory.data()}));
    engine_.enter(Stage::kReduce, first_->partitions());
    engine_.for_each(first_->partitions(), [&, count = slices](Worker& worker, size_t partition) {
      BloomHolder& holder = *holders[worker.index];
      BloomAdder adder(holder, layout_);
      Sifter sifter(holder, layout_, to_tally(worker));
      for (Slice slice{0, count}; slice.index < count; ++slice.index) {
        holder.clear();
        add_first(worker, partition, slice, adder);
        adder.flush();
        for (const Lane lane : kLanes) {
          Partition{*second, lane, partition}.read_all(worker.extent_buffer.padded_span(),
                                                       [&](const Rows& rows) { sifter.add(rows, slice); });
        }
        sifter.flush();
      }
      ++engine_.progress().partitions_done;
    });
    engine_.close(*second);
    first_.reset();
  }

  Engine& engine_;
  const double rate_;
  const BloomLayout layout_;
  Ledger ledger_;
  Tally tally_;
  std::optional<HashStore> first_;
};

}  // namespace

Stats intersect_approx(const Job& job, double rate, ByteSink& out) {
  check_bloom_rate(rate);
  if (job.inputs.size() != 2) fail("intersect --approx takes two inputs");
  if (job.resources.cluster != nullptr) fail("--approx runs in one process only; leave it out");
  Engine engine(preferring_cpu(job));
  Intersection(engine, rate).run(out);
  return engine.finish();
}

}  // namespace bitsift
