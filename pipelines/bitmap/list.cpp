#include "host/bitmap/queries.hpp"
#include "host/bitmap/values.hpp"
#include "pipelines/bitmap/parts.hpp"
#include "pipelines/engine/printer.hpp"

namespace bitsift {

Stats list_bitmap(const Job& job, const std::string& path, const std::vector<std::string>& words,
                  ByteSink& out) {
  const BitmapFile file = open_bitmap(job, path);
  const ValueRange range = parse_range(file.type(), words);
  if (job.only_count)
    return run_alone(job, [&] { write_row_count(count_values(file, range), job.format, out); });
  // The plan's own output buffers take at most a quarter of the memory.
  const uint64_t shared = 2 * file.footprint() + job.resources.memory_or_default() / 4;
  Engine engine(job_for_threads(job, shared, kMostBlockBytes + sizeof(uint16_t) * kChunkValues));
  const std::vector<uint64_t> starts =
      cut_keys({&file, 1}, chunk_key_of(range.low), chunk_key_of(range.high) + 1, 1, engine.plan().workers);
  engine.enter(Stage::kReduce, starts.size() - 1);
  Printer(engine, false, out)
      .print(starts.size() - 1, true, [&](Worker& /*worker*/, size_t part, RowSink& sink) {
        ValueReader values(file, {std::max(range.low, first_value_of(starts[part])),
                                  std::min(range.high, first_value_of(starts[part + 1]) - 1)});
        for (Rows rows = values.next(); rows.size > 0; rows = values.next()) sink.add(rows);
      });
  return engine.finish();
}

}  // namespace bitsift
