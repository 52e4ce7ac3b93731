// The jobs that print records, in input order, as a Bloom filter judges their keys.

#include "pipelines/bloom/growing.hpp"
#include "pipelines/bloom/holding.hpp"
#include "pipelines/bloom/keys.hpp"
#include "pipelines/bloom_jobs.hpp"
#include "pipelines/engine/selection.hpp"

namespace bitsift {
namespace {

// Hashes keys as they come, and asks about many at once.
class BloomJudge final : public Judge {
 public:
  static constexpr size_t kMostKeys = 16384;

  using Ask = std::function<void(uint64_t* hashes, size_t keys, bool* yes, Station&)>;

  BloomJudge(BloomKey key, BloomLayout layout, size_t batch_keys, const Ask& ask)
      : key_(key), layout_(layout), batch_keys_(std::clamp(batch_keys, kBatchRows, kMostKeys)), ask_(ask) {}

  void add(const Rows& rows, const Docket& docket) override {
    if (keys_ + rows.size > batch_keys_) finish(docket);
    const unsigned words = hash_words(layout_);
    hash_rows(rows, key_, layout_, &hashes_[keys_ * words]);
    if (key_ != BloomKey::kInt32) {
      std::copy_n(rows.payloads, rows.size, &records_[std::exchange(keys_, keys_ + rows.size)]);
      return;
    }
    for (size_t row = 0, first = keys_; row < rows.size; keys_ += can_hold(key_, rows, row++)) {
      std::memmove(&hashes_[keys_ * words], &hashes_[(first + row) * words], words * sizeof hashes_[0]);
      records_[keys_] = rows.payloads[row];
    }
  }

  void finish(const Docket& docket) override {
    const size_t keys = std::exchange(keys_, 0);
    if (keys > 0) ask_(hashes_.data(), keys, yes_.data(), docket.station);
    uint8_t* const verdicts = docket.verdicts;
    for (size_t key = 0; key < keys; ++key) verdicts[records_[key]] = yes_[key];
  }

 private:
  const BloomKey key_;
  const BloomLayout layout_;
  const size_t batch_keys_;
  const Ask& ask_;
  size_t keys_ = 0;
  std::array<uint64_t, kMostKeys * kMostHashWords> hashes_;
  std::array<uint64_t, kMostKeys> records_;
  std::array<bool, kMostKeys> yes_;
};

Stats select(Engine& engine, Trial trial, BloomKey key, BloomLayout layout, size_t batch_keys,
             const BloomJudge::Ask& ask, ByteSink& out) {
  trial.make_judge = [&](Worker& /*worker*/) {
    return std::make_unique<BloomJudge>(key, layout, batch_keys, ask);
  };
  Ledger ledger(engine);
  select_records(engine, ledger, 0, trial, out);
  ledger.close();
  return engine.finish();
}

}  // namespace

Stats probe_bloom(const Job& job, const std::string& path, bool inverts, ByteSink& out) {
  check_one_standard_input(job, path);
  const SavedReader file(path, SavedKind::kBloomFilter, job.resources.temp_dir.value_or(""));
  const BloomTerms terms = read_bloom_terms(file);
  Engine engine(preferring_cpu(reading_as(job, terms, path)), terms.shape.bytes());
  const OwnedBloom filter(file, engine.plan().workers);
  const auto holder = hold(engine, filter.view());
  const auto ask = [&](uint64_t* hashes, size_t keys, bool* yes, Station& /*station*/) {
    holder->probe(hashes, keys, yes);
  };
  return select(engine, {.inverts = inverts, .keeps_keyless = inverts}, terms.key, terms.shape.layout,
                holder->batch_keys(), ask, out);
}

Stats dedup_approx(const Job& given, double rate, ByteSink& out) {
  constexpr unsigned kMostThreads = 4;  // the filter takes one at a time, and more would take its memory
  check_bloom_rate(rate);
  const BloomKey key = bloom_key_of(given);
  Job job = on_cpu(given);
  for (Input& input : job.inputs) {  // a number is hashed as its text, so it need not be parsed
    KeySpec& spec = input.key;
    if (key == BloomKey::kText && spec.type == KeyType::kAuto && spec.names.empty())
      spec.type = KeyType::kText;
  }
  job.resources.threads = std::min(job.resources.threads_or_default(), kMostThreads);
  const bool has_groups = !job.inputs.front().key.by.empty();
  Engine engine(job);
  // Only a count for each group uses the pools.
  const size_t blocks = engine.plan().pool_blocks / (has_groups && job.only_count ? 3 : 1);
  for (Worker& worker : engine.workers()) worker.pool.set_aside(blocks);
  GrowingBloom seen(engine.plan().workers * blocks * engine.plan().block_bytes, rate);
  // Workers parse and hash side by side, and wait for their turn only here.
  const auto ask = [&](uint64_t* hashes, size_t keys, bool* yes, Station& station) {
    station.wait_for_turn();
    seen.add(hashes, keys, yes);
  };
  return select(engine, {.keeps_keyless = true, .joins_groups = true}, key, seen.layout(),
                BloomJudge::kMostKeys, ask, out);
}

}  // namespace bitsift
