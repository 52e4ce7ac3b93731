#include <algorithm>
#include <numeric>

#include "pipelines/engine/steps.hpp"
#include "pipelines/sharding.hpp"
#include "pipelines/sharding/key_texts.hpp"
#include "pipelines/sharding/moves.hpp"

namespace bitsift {
namespace {

constexpr uint64_t kLeastSampleKeys = 1'000'000;
constexpr uint64_t kSampleKeysPerNode = 100;

void add_rows(const Rows& rows, Moves& moves) {
  KeyTexts keys;
  keys.set(rows, std::identity());
  moves.add(keys.first(rows.size), rows);
}

// A long key must be whole to be hashed, and there is room for that only when the tables are done with.
void add_inputs(Engine& engine, Moves& moves) {
  const auto long_keys =
      engine.make_store(std::make_unique<cpu::KeyRouter>(0, 32, Hasher{}), engine.plan().reserve_blocks);
  const auto add_keys = [&](Worker& worker, Reduced& keys) {
    SinkOf sink([&](const Rows& rows) {
      if (rows.lane != Lane::kBytes || std::none_of(rows.texts, rows.texts + rows.size, is_shortened)) {
        return add_rows(rows, moves);
      }
      for (size_t row = 0; row < rows.size; ++row) {
        const Rows one{.size = 1, .texts = rows.texts + row, .payload = rows.payload_of(row)};
        is_shortened(rows.texts[row]) ? long_keys->add(worker.index, one) : add_rows(one, moves);
      }
    });
    keys.drain({.with_payloads = true}, sink);
  };
  tally_all_inputs(engine, {State::kCount}, false)
      ->reduce_all(engine, [](Worker& /*worker*/) { return 0; }, add_keys);

  for (const Worker& worker : engine.workers()) worker.table_memory.discard();
  long_keys->seal();
  std::string whole;
  Partition{*long_keys, Lane::kBytes, 0}.read_all(
      engine.workers().front().extent_buffer.padded_span(), [&](const Rows& rows) {
        whole.reserve(kMaxRecordBytes);
        for (size_t row = 0; row < rows.size; ++row) {
          const Tail tail = tail_of(rows.texts[row]);
          whole.assign(head_of(rows.texts[row])).resize(kHeadBytes + tail.size);
          engine.tails().read(tail, 0, std::span(whole).subspan(kHeadBytes));
          const std::string_view key = whole;
          moves.add({&key, 1}, {.payload = rows.payload_of(row)});
        }
      });
}

void add_sample(Engine& engine, uint64_t keys, Moves& moves) {
  engine.for_each((keys + kBatchRows - 1) / kBatchRows, [&](Worker& /*worker*/, size_t batch) {
    uint64_t numbers[kBatchRows];
    std::iota(numbers, numbers + kBatchRows, batch * kBatchRows);
    add_rows({Lane::kUnsigned64, std::min(kBatchRows, keys - numbers[0]), numbers}, moves);
  });
}

}  // namespace

Stats plan_moves(const Job& job, const Ring& from, const Ring& to, ByteSink& out) {
  Engine engine(for_placing(job), from.footprint() + to.footprint() + Moves::footprint(from, to));
  Moves moves(from, to);
  add_inputs(engine, moves);
  const bool is_sample = moves.keys() == 0;
  if (is_sample) {
    const uint64_t nodes = std::max(from.nodes().size(), to.nodes().size());
    add_sample(engine, std::max(kLeastSampleKeys, kSampleKeysPerNode * nodes), moves);
  }
  moves.print(job.format.style, is_sample, out);
  return engine.finish();
}

}  // namespace bitsift
