#include "host/bitmap/values.hpp"
#include "host/bitmap/writer.hpp"
#include "pipelines/bitmap/keys.hpp"
#include "pipelines/bitmap/parts.hpp"
#include "pipelines/engine/steps.hpp"

namespace bitsift {

Stats build_bitmap(const Job& job, const std::string& path) {
  const BitmapType type = type_of_keys(job);
  Engine engine(with_keys_of(type, job));
  SavedWriter saved(path, SavedKind::kBitmap);
  BitmapWriter writer(saved);
  ChunkRelay relay(engine, writer);
  const auto tally = tally_all_inputs(engine, {State::kSeen}, true);
  deliver_keys(engine, *tally, {.sorted = true}, [&](size_t parts, const Printer::Produce& produce) {
    relay.run(parts, [&](Worker& worker, size_t part, ChunkSink& sink) {
      ChunkMaker maker(sink);
      produce(worker, part, maker);
      maker.flush();
    });
  });
  writer.commit(type);
  return engine.finish();
}

}  // namespace bitsift
