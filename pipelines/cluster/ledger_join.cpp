// The part of the Ledger that only ranks need.

#include <utility>

#include "host/error.hpp"
#include "pipelines/cluster/cluster.hpp"
#include "pipelines/engine/ledger.hpp"

namespace bitsift {
namespace {

// Gathers a value from each rank. `fields_of` ties its members, which are strings or plain data.
template <typename T, typename FieldsOf>
std::vector<T> gather_fields(Cluster& cluster, T own, FieldsOf fields_of) {
  std::string bytes;
  const auto put = [&]<typename Field>(const Field& field) {
    if constexpr (std::is_same_v<Field, std::string>) {
      const size_t size = field.size();
      bytes.append(reinterpret_cast<const char*>(&size), sizeof size).append(field);
    } else {
      bytes.append(reinterpret_cast<const char*>(&field), sizeof field);
    }
  };
  std::apply([&](const auto&... fields) { (put(fields), ...); }, fields_of(own));

  std::vector<T> all;
  for (const std::string& text : cluster.gather_texts(bytes)) {
    const char* at = text.data();
    const auto take = [&]<typename Field>(Field& field) {
      if constexpr (std::is_same_v<Field, std::string>) {
        field.assign(at + sizeof(size_t), load<size_t>(at));
        at += sizeof(size_t) + field.size();
      } else {
        field = load<Field>(std::exchange(at, at + sizeof field));
      }
    };
    std::apply([&](auto&... fields) { (take(fields), ...); }, fields_of(all.emplace_back()));
  }
  return all;
}

}  // namespace

void Ledger::end_group_of_ranks() {
  end_file();
  join_sequels();
  join_findings();
  end_group();
}

void Ledger::join_sequels() {
  Cluster& cluster = *engine_.cluster();
  const std::vector<Sequel> sequels = gather_fields(cluster, std::exchange(sequel_, {}), [](Sequel& sequel) {
    auto& [lines, records, keyless, bad, weight] = sequel.report;
    return std::tie(lines, records, keyless.count, keyless.lines_before_first, keyless.cause, bad.count,
                    bad.lines_before_first, bad.cause, weight, sequel.fault, sequel.ends_file);
  });
  if (!unfinished_) return;
  std::tie(start_, file_) = *std::exchange(unfinished_, {});
  for (const Sequel& sequel : std::span(sequels).subspan(cluster.rank() + 1)) {
    add(sequel.report);
    if (!sequel.fault.empty()) fail_here(sequel.fault);
    if (sequel.ends_file) break;
  }
  end_file();
}

// Rank 0 takes over what all have found, and so is the one to speak of it.
void Ledger::join_findings() {
  struct Findings {
    RowFormat format;
    bool has_keys = false;
    std::string junk_file_error;
    __uint128_t weight = 0;
    std::array<Summary, 3> summaries;
  };
  Findings own{engine_.row_format(),
               std::exchange(group_has_keys_, false),
               std::exchange(junk_file_error_, {}),
               std::exchange(weight_, 0),
               {std::exchange(keyless_, {}), std::exchange(bad_, {}), std::exchange(aside_, {})}};
  const auto fields_of = [](Findings& each) {
    auto& [keyless, bad, aside] = each.summaries;
    return std::tie(each.format, each.has_keys, each.junk_file_error, each.weight, keyless.count,
                    keyless.first, bad.count, bad.first, aside.count, aside.first);
  };
  for (const Findings& each : gather_fields(*engine_.cluster(), std::move(own), fields_of)) {
    engine_.row_format().escapes_keys |= each.format.escapes_keys;
    engine_.row_format().escapes_groups |= each.format.escapes_groups;
    if (!engine_.is_first_rank()) continue;
    group_has_keys_ |= each.has_keys;
    if (junk_file_error_.empty()) junk_file_error_ = each.junk_file_error;
    weight_ += each.weight;
    const Summary* theirs = each.summaries.data();
    for (Summary* summary : {&keyless_, &bad_, &aside_}) {
      if (summary->count == 0) summary->first = theirs->first;
      summary->count += theirs++->count;
    }
  }
  if (weight_ > kUnbounded) fail("the counts add up to more than 2^64 - 1, which is the limit");
}

}  // namespace bitsift
