// The jobs that put the keys of inputs into a saved filter, or take them out.

#include "host/byte_spool.hpp"
#include "host/error.hpp"
#include "host/saved/bytes_of.hpp"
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

// Rejects the keys of the kind that `is_unfit` finds.
template <typename IsUnfit>
cpu::StepPtr reject_keys(std::string_view complaint, IsUnfit is_unfit) {
  return cpu::make_step([=](cpu::Batch& batch) {
    const cpu::Spans& keys = batch.keys();
    size_t first = 0;
    while (first < keys.size && !is_unfit(keys[first])) ++first;
    if (first == keys.size) return;
    batch.keep_if(
        [&](size_t row) { return !is_unfit(keys[row]) || batch.reject_bad(row, keys[row], complaint); });
  });
}

// Null if the filter can hold any key of its type.
cpu::StepPtr reject_keys_unfit_for(BloomKey key) {
  if (key == BloomKey::kAddress) {
    return reject_keys("is a range, which a filter cannot hold; give `filter --in` the list itself",
                       [](std::string_view text) {
                         return text.substr(text.size() - std::min<size_t>(text.size(), 4)).find('/') !=
                                    std::string_view::npos &&
                                parse_address_range(text);
                       });
  }
  if (key != BloomKey::kInt32) return nullptr;
  return reject_keys("is not a 32-bit integer, as the filter's keys are", [](std::string_view text) {
    constexpr size_t kSafeDigits = 9;
    if (text.size() <= kSafeDigits) return false;
    const Number number = parse_any_integer(text.begin(), text.end());
    return number.lane != Lane::kBytes && !can_hold(BloomKey::kInt32, {number.lane, 1, &number.value}, 0);
  });
}

// Reads all inputs, and calls `take(worker, rows)` with each key as often as the filter should count it.
template <typename Take>
uint64_t read_keys(Engine& engine, BloomKey key, bool counting, Take take) {
  if (!engine.job().inputs.front().key.by.empty()) fail("a filter has no groups; leave out --by");
  std::atomic<uint64_t> keys = 0;
  Ledger ledger(engine);
  const auto sink = [&](Worker& worker, const Rows& rows) {
    for (size_t row = 0; key == BloomKey::kInt32 && row < rows.size; ++row) {
      if (can_hold(key, rows, row)) continue;  // only binary input comes unchecked
      fail("the filter holds 32-bit integers, which {}{} is not", is_negative(rows.lane) ? "-" : "",
           is_negative(rows.lane) ? 0 - rows.integers[row] : rows.integers[row]);
    }
    keys.fetch_add(rows.size, std::memory_order_relaxed);
    if (rows.payloads == nullptr) return take(worker, rows);
    for (size_t row = 0; row < rows.size; ++row) {
      for (uint64_t left = std::clamp<uint64_t>(rows.payloads[row], 1, BloomView::kStuck); left > 0; --left) {
        take(worker, rows.key_of(row));
      }
    }
  };
  read_every_key(engine, ledger, 0, engine.job().inputs.size(),
                 {.aggregate = {counting ? State::kCount : State::kSeen}}, sink, reject_keys_unfit_for(key));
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

// An update reads all its keys before it takes the lock, so that a slow pipe holds up no other.
BloomTerms terms_to_update(const std::string& path) {
  if (path == kStandardInput) fail("standard input cannot be updated; name a file");
  return read_bloom_terms(SavedReader(path, SavedKind::kBloomFilter));
}

// Adds the saved filter, as it is now, to `filter`, and saves in its place what `finish` makes of that.
template <typename Finish>
void update(const std::string& path, const OwnedBloom& filter, Finish finish) {
  SavedWriter writer(path, SavedKind::kBloomFilter, SaveMode::kUpdate);
  const SavedReader file(path, SavedKind::kBloomFilter);
  if (read_bloom_terms(file) != filter.terms())
    fail("{}: was replaced meanwhile by another filter; try again", path);
  filter.merge(path, file);
  finish();
  filter.save(writer);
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
  const BloomTerms terms = terms_to_update(path);
  Engine engine(preferring_cpu(reading_as(job, terms, path)), terms.shape.bytes());
  const OwnedBloom filter(terms);
  const auto added = static_cast<double>(add_inputs(engine, filter));
  update(path, filter, [&] { filter.check_rate(path, terms.most_keys() + added); });
  return engine.finish();
}

Stats remove_from_bloom(const Job& given, const std::string& path) {
  const BloomTerms terms = terms_to_update(path);
  if (!terms.shape.counting) fail("{}: only a filter built with --counting can remove keys", path);
  Job job = preferring_cpu(reading_as(given, terms, path));
  job.resources.threads = 1;  // which keys are absent may depend on those removed before
  Engine engine(job, terms.shape.bytes());
  const size_t words = hash_words(terms.shape.layout);
  std::vector<uint64_t> hashes(kBatchRows * words);
  ByteSpool spool(engine.spill_area().directory());
  read_keys(engine, terms.key, true, [&](Worker& /*worker*/, const Rows& rows) {
    hash_rows(rows, terms.key, terms.shape.layout, hashes.data());
    spool.append(bytes_of(std::span(hashes).first(rows.size * words)));
  });

  const OwnedBloom filter(terms);
  uint64_t absent = 0;
  update(path, filter, [&] {
    cpu::Bloom cells(filter.view());
    for (uint64_t done = 0, bytes = 0; done < spool.size(); done += bytes) {
      bytes = spool.read(done, writable_bytes_of(hashes)).size();
      absent += cells.remove(hashes.data(), bytes / (words * sizeof hashes[0]));
    }
  });
  if (absent > 0) {
    engine.notify(fmt::format("{}: {} {} absent, and not removed", path, absent,
                              absent == 1 ? "key was" : "keys were"));
  }
  return engine.finish();
}

}  // namespace bitsift
