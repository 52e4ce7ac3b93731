#include "pipelines/bitmap/keys.hpp"

#include "host/error.hpp"
#include "host/saved/bytes_of.hpp"
#include "pipelines/engine/record_stream.hpp"

namespace bitsift {
namespace {

// Writes the key of each record as a BitmapValue, in input order.
class ValueGatherer final : public RecordHandler {
 public:
  explicit ValueGatherer(Station& station)
      : station_(station),
        room_(reinterpret_cast<BitmapValue*>(station.memory.data()),
              station.memory.span().size() / 2 / sizeof(BitmapValue)) {}

  uint64_t first_payload() const override { return 0; }
  void add(const Rows& rows) override {
    for (size_t row = 0; row < rows.size; ++row)
      by_id_[rows.payloads[row]] = value_of(rows.lane, rows.integers[row]);
  }
  void add_records(const cpu::Records& records) override {
    if (count_ + records.texts.size > room_.size()) end_section();
    for (size_t id = 0; id < records.texts.size; ++id) {
      if (records.fates[id] == cpu::Fate::kKeyed) room_[count_++] = by_id_[id];
    }
  }
  void add_header(std::string_view /*header*/) override {}
  void end_section() override { station_.write(bytes_of(room_.first(std::exchange(count_, 0)))); }

 private:
  Station& station_;
  const std::span<BitmapValue> room_;
  size_t count_ = 0;
  BitmapValue by_id_[kBatchRows];
};

class ValueSink final : public ByteSink {
 public:
  explicit ValueSink(const TakeValues& take) : take_(take) {}
  void write(std::string_view bytes) override {
    take_({reinterpret_cast<const BitmapValue*>(bytes.data()), bytes.size() / sizeof(BitmapValue)});
  }

 private:
  const TakeValues& take_;
};

bool is_of_addresses(const KeySpec& spec) { return key_type(spec) >= KeyType::kIp; }

}  // namespace

BitmapType type_of_keys(const Job& job) {
  return !job.inputs.empty() && is_of_addresses(job.inputs.front().key) ? BitmapType::kIpv4
                                                                        : BitmapType::kInteger;
}

Job with_keys_of(BitmapType type, Job job) {
  const bool wants_addresses = type == BitmapType::kIpv4;
  for (Input& input : job.inputs) {
    KeySpec& key = input.key;
    if (key.type == KeyType::kText) fail("a bitmap holds integers or IPv4 addresses; give --type int or ip");
    if (key.prefix || !key.by.empty()) fail("a bitmap holds single values; leave out --prefix and --by");
    const bool is_typed = key_type(key) != KeyType::kAuto || key.framing.width() > 0;
    if (is_typed && is_of_addresses(key) != wants_addresses) {
      fail("the bitmap holds {}, and the keys asked for are not those; check --type", name_of(type));
    }
    key.type = wants_addresses ? KeyType::kIpv4 : KeyType::kInt;
  }
  return job;
}

Stats read_values(const Job& job, BitmapType type, uint64_t own_bytes, const TakeValues& take) {
  Engine engine(on_cpu(with_keys_of(type, job)), own_bytes);
  Ledger ledger(engine);
  ValueSink sink(take);
  RecordStream(engine, ledger, sink)
      .run(0, job.inputs.size(),
           {.make_handler = [](Station& station) { return std::make_unique<ValueGatherer>(station); },
            .prints_records = false});
  ledger.close();
  return engine.finish();
}

}  // namespace bitsift
