#include "pipelines/sharding.hpp"
#include "pipelines/sharding/key_texts.hpp"

namespace bitsift {
namespace {

class Locator final : public KeyedHandler {
 public:
  Locator(const Ring& ring, Station& station) : ring_(ring), station_(station) {}

  void add_header(std::string_view /*header*/) override {}

  void add_records(const cpu::Records& records) override {
    const std::span<const std::string_view> keys = keys_of(records);
    uint32_t owners[kBatchRows];
    ring_.locate(keys, owners);
    const bool is_escaped = station_.section->reading.decodes_keys();
    for (size_t i = 0; i < keys.size(); ++i) {
      station_.out.add_placed(keys[i], is_escaped, ring_.nodes()[owners[i]].name);
    }
  }

 private:
  const Ring& ring_;
  Station& station_;
};

}  // namespace

Stats locate(const Job& job, const Ring& ring, ByteSink& out) {
  Engine engine(for_placing(job), ring.footprint());
  Ledger ledger(engine);
  RecordStream(engine, ledger, out)
      .run(0, job.inputs.size(),
           {.make_handler = [&](Station& station) { return std::make_unique<Locator>(ring, station); },
            .prints_records = false});
  ledger.close();
  return engine.finish();
}

}  // namespace bitsift
