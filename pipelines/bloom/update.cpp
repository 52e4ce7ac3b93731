// The jobs that put the keys of inputs into a saved filter, or take them out.

#include "host/error.hpp"
#include "host/size.hpp"
#include "kernels/address.hpp"
#include "pipelines/bloom/hash_store.hpp"
#include "pipelines/bloom/holding.hpp"
#include "pipelines/bloom/keys.hpp"
#include "pipelines/bloom_jobs.hpp"

namespace bitsift {
namespace {

// Regions enough for all workers, and few enough for a small input to touch little memory.
constexpr unsigned kRegionBits = 6;

// Reads all inputs, and calls `take(worker, rows)` with each key as often as the filter should count it.
template <typename Take>
uint64_t read_keys(Engine& engine, BloomKey key, bool counting, Take take) {
  if (!engine.job().inputs.front().key.by.empty()) fail("a filter has no groups; leave out --by");
  std::atomic<uint64_t> keys = 0;
  Ledger ledger(engine);
  const Context context{.aggregate = {counting ? State::kCount : State::kSeen}};
  read_every_key(
      engine, ledger, 0, engine.job().inputs.size(), context, [&](Worker& worker, const Rows& rows) {
        for (size_t row = 0; key == BloomKey::kInt32 && row < rows.size; ++row) {
          if (can_hold(key, rows, row)) continue;
          fail("the filter holds 32-bit integers, which {}{} is not", is_negative(rows.lane) ? "-" : "",
               is_negative(rows.lane) ? 0 - rows.integers[row] : rows.integers[row]);
        }
        for (size_t row = 0; key == BloomKey::kAddress && rows.lane == Lane::kBytes && row < rows.size;
             ++row) {
          if (rows.texts[row].find('/') == std::string_view::npos || !parse_address_range(rows.texts[row]))
            continue;
          fail("a filter cannot hold the range {}; give `filter --in` the list itself", rows.texts[row]);
        }
        keys.fetch_add(rows.size, std::memory_order_relaxed);
        if (rows.payloads == nullptr) return take(worker, rows);
        for (size_t row = 0; row < rows.size; ++row) {
          for (uint64_t i = 0; i < std::min(rows.payloads[row], BloomView::kStuck); ++i)
            take(worker, rows.key_of(row));
        }
      });
  ledger.close();
  return keys;
}

// Returns how many keys it read.
uint64_t add_inputs(Engine& engine, const OwnedBloom& filter) {
  const BloomTerms& terms = filter.terms();
  const auto holder = hold(engine, filter.view());
  uint64_t keys = 0;
  with_adders(engine, *holder, terms.shape.layout, [&](std::vector<BloomAdder>& adders) {
    keys = read_keys(engine, terms.key, terms.shape.counting, [&](Worker& worker, const Rows& rows) {
      hash_rows(rows, terms.key, terms.shape.layout, adders[worker.index].append(rows.size));
    });
  });
  holder->write_back();
  return keys;
}

BloomTerms terms_for(const Job& job, const BloomRequest& request, BloomKey key, uint64_t capacity) {
  BloomTerms terms =
      plan_bloom(capacity, request.rate, request.options.layout, request.options.counting, key);
  terms.prefix = job.inputs.front().key.prefix;
  return terms;
}

// The input is read once, so it may be a pipe: its hashes wait until they are counted.
Stats build_to_fit(const Job& job, const BloomRequest& request, BloomKey key, SavedWriter& writer) {
  check_bloom_rate(request.rate);
  const BloomLayout layout = request.options.layout.value_or(default_layout(request.rate));
  const unsigned words = hash_words(layout);
  Engine engine(job);
  HashStore store(engine, words, std::min(kRegionBits, engine.plan().fanout_bits));
  read_keys(engine, key, request.options.counting, [&](Worker& worker, const Rows& rows) {
    uint64_t hashes[kBatchRows * kMostHashWords + kPadding];
    hash_rows(rows, key, layout, hashes);
    store.add(worker, hashes, rows.size);
  });

  const BloomTerms terms = terms_for(job, request, key, store.close());
  const uint64_t bytes = terms.shape.bytes();
  // What reading took is free again.
  const uint64_t freed = engine.plan().workers * engine.plan().table_bytes;
  if (bytes > store.room() + freed) {
    fail("about {} distinct keys need a filter of {}; give --memory {}M or more, or allow a higher rate",
         terms.capacity, format_size(bytes),
         (engine.stats().memory + (bytes - store.room()) * 3 / 2) / kMiB + 1);
  }
  if (bytes > freed) store.set_aside(bytes - freed);

  const OwnedBloom filter(terms);
  const auto holder = hold(engine, filter.view());
  engine.enter(Stage::kReduce, store.partitions());
  with_adders(engine, *holder, layout, [&](std::vector<BloomAdder>& adders) {
    engine.for_each(store.partitions(), [&](Worker& worker, size_t index) {
      const size_t partition = index * 13 % store.partitions();  // so workers are far apart in the filter
      store.read(worker, partition, [&](const uint64_t* hashes, size_t keys) {
        std::copy_n(hashes, keys * words, adders[worker.index].append(keys));
      });
      ++engine.progress().partitions_done;
    });
  });
  holder->write_back();
  filter.save(writer);
  return engine.finish();
}

// Lets `change` work on the saved filter, which nobody else can replace meanwhile.
template <typename Change>
Stats update(const Job& job, const std::string& path, Change change) {
  SavedWriter writer(path, SavedKind::kBloomFilter, SaveMode::kUpdate);
  const SavedReader file(path, SavedKind::kBloomFilter);
  const BloomTerms terms = read_bloom_terms(file);
  Engine engine(preferring_cpu(reading_as(job, terms, path)), terms.shape.bytes());
  const OwnedBloom filter(file, engine.plan().workers);
  change(engine, filter);
  filter.save(writer);
  return engine.finish();
}

}  // namespace

Stats build_bloom(const Job& given, const BloomRequest& request, const std::string& path) {
  const BloomKey key = request.key.value_or(bloom_key_of(given));
  const Job job =
      preferring_cpu(reading_as(given, {.key = key, .prefix = given.inputs.front().key.prefix}, path));
  SavedWriter writer(path, SavedKind::kBloomFilter);
  if (!request.capacity) return build_to_fit(job, request, key, writer);

  const BloomTerms terms = terms_for(job, request, key, *request.capacity);
  Engine engine(job, terms.shape.bytes());
  const OwnedBloom filter(terms);
  filter.check_rate(path, static_cast<double>(add_inputs(engine, filter)));
  filter.save(writer);
  return engine.finish();
}

Stats add_to_bloom(const Job& job, const std::string& path) {
  return update(job, path, [&](Engine& engine, const OwnedBloom& filter) {
    const double before = take_census(filter.view()).keys;
    filter.check_rate(path, before + 2 * std::sqrt(before) + static_cast<double>(add_inputs(engine, filter)));
  });
}

Stats remove_from_bloom(const Job& job, const std::string& path) {
  Job in_order = job;  // which keys are absent may depend on those removed before
  in_order.resources.threads = 1;
  return update(in_order, path, [&](Engine& engine, const OwnedBloom& filter) {
    const BloomTerms& terms = filter.terms();
    if (!terms.shape.counting) fail("{}: only a filter built with --counting can remove keys", path);
    cpu::Bloom cells(filter.view());
    uint64_t absent = 0;
    read_keys(engine, terms.key, true, [&](Worker& /*worker*/, const Rows& rows) {
      uint64_t hashes[kBatchRows * kMostHashWords];
      hash_rows(rows, terms.key, terms.shape.layout, hashes);
      absent += cells.remove(hashes, rows.size);
    });
    if (absent == 0) return;
    engine.notify(fmt::format("{}: {} {} absent, and not removed", path, absent,
                              absent == 1 ? "key was" : "keys were"));
  });
}

}  // namespace bitsift
