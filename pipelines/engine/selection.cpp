#include "pipelines/engine/selection.hpp"

#include <algorithm>
#include <utility>

#include "host/error.hpp"
#include "pipelines/engine/backlog.hpp"
#include "pipelines/engine/steps.hpp"

namespace bitsift {
namespace {

// What becomes of the picked: each is a record to print or to count, or the group of one to count.
class Picked {
 public:
  Picked(Engine& engine, size_t first_input)
      : job_(engine.job()), is_binary_(job_.inputs.back().key.framing.width() > 0) {
    if (!job_.only_count || job_.inputs[first_input].key.by.empty()) return;
    groups_ = std::make_unique<Tally>(engine, Aggregate{State::kCount}, engine.plan().reserve_blocks);
  }

  bool are_groups() const { return groups_ != nullptr; }

  void add(std::span<const std::string_view> items, Worker& worker, RowWriter& out) {
    SinkOf to_groups([&](const Rows& rows) { groups_->add(worker, rows); });
    if (groups_) return add_groups(items, to_groups);
    count_ += items.size();
    if (!job_.only_count) out.add_records(items, is_binary_);
  }

  void finish(Engine& engine, ByteSink& out) {
    if (groups_) return print_group_counts(engine, *groups_, out);
    if (job_.only_count) write_row_count(count_, job_.format, out);
  }

 private:
  const Job& job_;
  const bool is_binary_;
  std::atomic<uint64_t> count_ = 0;
  std::unique_ptr<Tally> groups_;
};

// Keeps one worker's docket.
class Clerk final : public RecordHandler {
 public:
  Clerk(Engine& engine, const Trial& trial, Picked& picked, Station& station)
      : job_(engine.job()),
        trial_(trial),
        picked_(picked),
        judge_(trial.make_judge(station.worker)),
        capacity_(station.memory.span().size() / 2 / (sizeof(std::string_view) + 2)),
        items_(reinterpret_cast<std::string_view*>(station.memory.data())),
        fates_(reinterpret_cast<cpu::Fate*>(items_ + capacity_)),
        docket_{station, reinterpret_cast<uint8_t*>(fates_ + capacity_), 0} {}

  uint64_t first_payload() const override { return size_; }

  void add(const Rows& rows) override {
    prepare();
    judge_->add(rows, docket_);
  }

  void add_records(const cpu::Records& records) override {
    const cpu::Spans& texts = records.texts;
    for (size_t id = 0; id < texts.size; ++id) items_[size_ + id] = texts[id];
    if (picked_.are_groups()) std::copy_n(records.groups, texts.size, items_ + size_);
    std::copy_n(records.fates, texts.size, fates_ + size_);
    size_ += texts.size;
    if (picked_.are_groups() || size_ + kBatchRows > capacity_) end_section();
  }

  void add_header(std::string_view header) override {
    if (job_.only_count) return;
    if (!has_backlog()) return docket_.station.out.add_records({&header, 1}, false);
    trial_.backlog->spool().add(header, 0, {});
  }

  void end_section() override {
    prepare();
    judge_->finish(docket_);
    has_backlog() ? put_off() : pass_on();
    std::fill_n(docket_.verdicts, size_, 0);
    docket_.first_position += std::exchange(size_, 0);
  }

 private:
  bool has_backlog() const { return trial_.backlog != nullptr && trial_.backlog->is_open(); }

  void prepare() {
    constexpr unsigned kBitsInPiece = 26;  // a piece has at most a long record and a few chunks
    docket_.first_position =
        std::max(docket_.first_position, (docket_.station.piece_number + 1) << kBitsInPiece);
  }

  bool is_picked(size_t index) const {
    const bool is_wanted_key =
        (fates_[index] == cpu::Fate::kKeyed) & (docket_.verdicts[index] != trial_.inverts);
    return is_wanted_key |
           ((fates_[index] == cpu::Fate::kKeyless) & trial_.keeps_keyless & !items_[index].empty());
  }

  void pass_on() {
    size_t count = 0;
    for (size_t index = 0; index < size_; ++index) {
      const bool picked = is_picked(index);
      items_[count] = items_[index];
      count += picked;
    }
    picked_.add({items_, count}, docket_.station.worker, docket_.station.out);
  }

  // What is picked already must wait too, to keep its place.
  void put_off() {
    Station& station = docket_.station;
    station.wait_for_turn();
    const Section& section = *station.section;
    for (size_t index = 0; index < size_; ++index) {
      const bool is_open = fates_[index] == cpu::Fate::kKeyed && docket_.verdicts[index] == Backlog::kLater;
      if (!is_open && !is_picked(index)) continue;
      std::string_view item = items_[index];
      Spool::Origin origin;
      if (job_.only_count) {
        item = picked_.are_groups() ? item : "";
      } else if (section.file_offset) {
        origin = {station.path, *section.file_offset + (item.data() - section.bytes.data())};
      }
      trial_.backlog->spool().add(item, is_open ? docket_.first_position + index : 0, origin);
    }
  }

  const Job& job_;
  const Trial& trial_;
  Picked& picked_;
  const std::unique_ptr<Judge> judge_;
  const size_t capacity_;
  size_t size_ = 0;
  std::string_view* const items_;
  cpu::Fate* const fates_;
  Docket docket_;
};

}  // namespace

void check_one_standard_input(const Job& job, const std::string& set) {
  if (set == kStandardInput && std::ranges::count(job.inputs, kStandardInput, &Input::path) > 0) {
    fail("standard input can be read only once; give the set or the records as a file");
  }
}

void select_records(Engine& engine, Ledger& ledger, size_t first_input, const Trial& trial, ByteSink& out) {
  Picked picked(engine, first_input);
  if (trial.keeps_keyless) ledger.keep_keyless();
  const auto make_clerk = [&](Station& station) {
    return std::make_unique<Clerk>(engine, trial, picked, station);
  };
  RecordStream(engine, ledger, out)
      .run(first_input, engine.job().inputs.size(),
           {make_clerk, trial.shortens_keys, trial.joins_groups, !engine.job().only_count});

  if (trial.backlog != nullptr && trial.backlog->is_open()) {
    Worker& worker = engine.workers().front();
    RowWriter writer(engine.job().format, false, engine.tails(), worker.output_memory.span(), out);
    trial.backlog->settle(trial.inverts,
                          [&](std::string_view item) { picked.add({&item, 1}, worker, writer); });
    writer.flush();
  }
  picked.finish(engine, out);
}

}  // namespace bitsift
