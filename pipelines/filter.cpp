#include "pipelines/bitmap/filter.hpp"
#include "host/error.hpp"
#include "host/saved/format.hpp"
#include "pipelines/bloom_jobs.hpp"
#include "pipelines/engine/address_ranges.hpp"
#include "pipelines/engine/backlog.hpp"
#include "pipelines/engine/scan.hpp"

namespace bitsift {
namespace {

// For address ranges: this part of the budget past what the least plan needs.
constexpr uint64_t kLeastPlanBytes = 48 * kMiB;
constexpr uint64_t kRangesShare = 32;

// A list with a key on each line.
class KeyList {
 public:
  KeyList(Engine& engine, size_t range_bytes)
      : engine_(engine),
        index_(engine, {State::kSeen}),
        ranges_(range_bytes),
        backlog_(engine, Backlog::Question::kIsKnown) {}

  // From the job's first input.
  void read(Ledger& ledger) {
    const KeySpec& spec = engine_.job().inputs.front().key;
    const bool is_of_addresses = spec.type == KeyType::kIp || spec.type == KeyType::kIpOrName || spec.prefix;
    const bool may_have_ranges = is_of_addresses || spec.type == KeyType::kAuto;
    const WorkerSink sink = [this](Worker& worker, const Rows& rows) { add(worker, rows); };
    const auto intake =
        engine_.backend().make_intake(engine_.context({State::kSeen}, engine_.workers().front()));
    Scan scan(engine_, ledger, *intake);
    scan.read(
        0, 1, 1, sink,
        may_have_ranges ? ranges_.gather(is_of_addresses, spec.prefix.value_or(NetworkBits{})) : nullptr);
    scan.flush(sink);
    ranges_.seal();
  }

  Backlog& backlog() { return backlog_; }

  void judge(const Rows& rows, const Docket& docket) {
    if (const cpu::KeySet* const keys = index_.keys(rows.lane)) {
      bool found[kBatchRows];
      keys->find(rows, found);
      docket.enter(rows, found);
    }
    for (size_t row = 0; !ranges_.empty() && rows.lane >= Lane::kIpv4 && row < rows.size; ++row) {
      const auto address = rows.lane == Lane::kIpv4
                               ? Address{rows.integers[row], true}
                               : parse_address(rows.texts[row].substr(
                                     0, has_networks_ ? rows.texts[row].find('/') : std::string_view::npos));
      docket.verdicts[rows.payloads[row]] |= address && ranges_.holds(*address);
    }
    if (backlog_.is_open()) backlog_.add(rows, docket);
  }

 private:
  void add(Worker& worker, const Rows& rows) {
    if (!backlog_.is_open()) {
      const std::lock_guard lock(mutex_);
      if (!backlog_.is_open() && index_.add(worker, rows)) return;
      if (!backlog_.is_open()) backlog_.open(worker, index_);
    }
    backlog_.add_known(worker, rows);
  }

  Engine& engine_;
  const bool has_networks_ = engine_.job().inputs.front().key.prefix.has_value();
  std::mutex mutex_;
  KeyIndex index_;
  AddressRanges ranges_;
  Backlog backlog_;
};

class InList final : public Judge {
 public:
  explicit InList(KeyList& list) : list_(list) {}
  void add(const Rows& rows, const Docket& docket) override { list_.judge(rows, docket); }

 private:
  KeyList& list_;
};

Stats filter_by_list(Job job, const std::string& path, bool inverts, ByteSink& out) {
  const KeySpec& key = job.inputs.front().key;
  const KeyType type = key.framing.width() > 0 ? KeyType::kInt : key_type(key);
  job.inputs.insert(
      job.inputs.begin(),
      {path,
       {.framing = {key.framing.line_end, key.framing.split}, .type = type, .prefix = key.prefix},
       false});
  const uint64_t range_bytes =
      (std::max(job.resources.memory_or_default(), kMinMemory) - kLeastPlanBytes) / kRangesShare;
  Engine engine(on_cpu(std::move(job)), range_bytes);
  Ledger ledger(engine);
  KeyList list(engine, range_bytes);
  list.read(ledger);
  select_records(engine, ledger, 1,
                 {.make_judge = [&](Worker& /*worker*/) { return std::make_unique<InList>(list); },
                  .inverts = inverts,
                  .keeps_keyless = inverts,
                  .shortens_keys = true,
                  .backlog = &list.backlog()},
                 out);
  ledger.close();
  return engine.finish();
}

}  // namespace

Stats filter(const Job& job, const std::string& set, bool inverts, ByteSink& out) {
  check_one_standard_input(job, set);
  if (saved_kind_of_file(set) == SavedKind::kBloomFilter) return probe_bloom(job, set, inverts, out);
  if (saved_kind_of_file(set) == SavedKind::kBitmap) {
    if (std::optional<Stats> stats = filter_by_bitmap(job, set, inverts, out)) return *stats;
  }
  return filter_by_list(job, set, inverts, out);
}

}  // namespace bitsift
