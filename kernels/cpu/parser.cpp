#include "kernels/cpu/parser.hpp"

#include <algorithm>
#include <utility>

#include "kernels/address.hpp"
#include "kernels/cpu/csv.hpp"
#include "kernels/groups.hpp"

namespace bitsift::cpu {
namespace {

constexpr uint32_t kText = flag_of(Lane::kBytes);
constexpr uint32_t kRejected = 1U << kLanes.size();

}  // namespace

Parser::Parser(const Context& context)
    : adds_counts_(context.aggregate.state == State::kCount || context.aggregate.state == State::kFewTimes),
      tails_(context.tails) {}

ScanReport Parser::parse(const Chunk& chunk, const Recipe& recipe, RowSink& sink) {
  record_sink_ = nullptr;
  joins_groups_ = recipe.is_grouped;
  has_payloads_ = recipe.is_weighted && adds_counts_;
  return parse_chunk(chunk, recipe, sink);
}

ScanReport Parser::parse_records(const Chunk& chunk, const Recipe& recipe, bool joins_groups,
                                 RecordSink& sink) {
  record_sink_ = &sink;
  joins_groups_ = recipe.is_grouped && joins_groups;
  has_payloads_ = true;
  return parse_chunk(chunk, recipe, sink);
}

ScanReport Parser::parse_chunk(const Chunk& chunk, const Recipe& recipe, RowSink& sink) {
  chunk_ = &chunk;
  recipe_ = &recipe;
  sink_ = &sink;
  batch_.report = {};
  recipe.framing.binary == Binary::kNone ? parse_text() : parse_binary();
  batch_.room.clear();
  return std::move(batch_.report);
}

void Parser::parse_binary() {
  const unsigned width = recipe_->framing.width();
  Spans& records = batch_.records;
  records.text = chunk_->bytes.data();
  for (size_t first = 0, all = chunk_->bytes.size() / width; first < all; first += kBatchRows) {
    records.size = std::min(kBatchRows, all - first);
    for (size_t row = 0; record_sink_ != nullptr && row < records.size; ++row) {
      records.set(row, chunk_->bytes.substr((first + row) * width, width));
    }
    begin_batch();
    read_binary(records.text + first * width, records.size, recipe_->framing.binary, numbers_);
    emit();
    end_batch();
  }
}

void Parser::parse_text() {
  const Framing& framing = recipe_->framing;
  RecordCursor cursor{chunk_->bytes};
  while (!cursor.done()) {
    framing.cell_separator ? find_rows(cursor, *framing.cell_separator, batch_.records, batch_.cells.data())
                           : find_records(cursor, framing, batch_.records);
    begin_batch();
    for (const auto& step : recipe_->steps) step->apply(batch_);
    classify();
    emit();
    end_batch();
  }

  ScanReport& report = batch_.report;
  const bool ends_are_lines = !framing.split && !framing.cell_separator;
  report.lines = ends_are_lines ? cursor.ends : count_bytes(chunk_->bytes, framing.line_end);
  for (Rejects* rejects : {&report.keyless, &report.bad}) {
    uint64_t& place = rejects->lines_before_first;
    place = count_bytes(chunk_->bytes.substr(0, place), framing.line_end);
  }
}

void Parser::begin_batch() {
  batch_.begin();
  if (record_sink_ == nullptr) return;
  all_records_ = batch_.records;
  batch_.fates.fill(Fate::kLeftOut);
  if (recipe_->is_grouped) batch_.groups.fill({});
}

void Parser::end_batch() {
  if (record_sink_ == nullptr) return;
  const bool all_are_keys = (numbers_.all_flags & kRejected) == 0;
  for (size_t row = 0; row < batch_.records.size; ++row) {
    if (all_are_keys || numbers_.flags[row] != kRejected) batch_.fates[batch_.ids[row]] = Fate::kKeyed;
  }
  record_sink_->add_records({all_records_, batch_.fates.data(), batch_.groups.data()});
}

// Gives each key its flag, and its value or its text.
void Parser::classify() {
  const Spans& all = batch_.keys();
  const KeyType type = recipe_->type;
  if (type == KeyType::kText) {
    numbers_.flags.fill(kText);
    numbers_.all_flags = kText;
    numbers_.texts = all.size;
  } else {
    parse_plain_numbers(all, type != KeyType::kInt, numbers_);
  }
  if (type == KeyType::kInt && numbers_.texts > 0) take_integers();
  if (type >= KeyType::kIp) return take_addresses();
  const char* const text = all.text;
  for (size_t row = 0, size = numbers_.texts > 0 ? all.size : 0; row < size; ++row) {
    texts_[row] = {text + all.starts[row], all.sizes[row]};
  }
}

// Reads the integers that are not in their plain spelling.
void Parser::take_integers() {
  const Spans& all = batch_.keys();
  for (size_t row = 0; row < all.size; ++row) {
    if (numbers_.flags[row] != kText) continue;
    const Number number = parse_any_integer(all[row].begin(), all[row].end());
    if (number.lane == Lane::kBytes) batch_.reject_bad(row, all[row], "is not a 64-bit integer");
    numbers_.values[row] = number.value;
    numbers_.all_flags |= numbers_.flags[row] =
        number.lane == Lane::kBytes ? kRejected : flag_of(number.lane);
  }
  numbers_.texts = 0;
}

// The same for addresses.
void Parser::take_addresses() {
  constexpr uint32_t kIpv4 = flag_of(Lane::kIpv4);
  if (numbers_.all_flags == kIpv4 && numbers_.texts == 0) return;
  const Spans& all = batch_.keys();
  Column<uint16_t> others;
  size_t count = 0;
  for (size_t row = 0; row < all.size; ++row) {
    others[count] = static_cast<uint16_t>(row);
    count += numbers_.flags[row] != kIpv4;
  }
  char* out = batch_.room.take(count * kMaxIpv6Bytes);
  numbers_.all_flags &= kIpv4;
  numbers_.texts = 0;
  for (const size_t row : std::span(others.data(), count)) {
    uint32_t& flag = numbers_.flags[row];
    texts_[row] = all[row];
    if (is_plain_ipv6(all[row])) {
      ++numbers_.texts;
      continue;
    }
    if (const std::optional<Address> address = parse_address(all[row]); address && address->is_ipv4) {
      numbers_.values[row] = static_cast<uint64_t>(address->value);
      flag = kIpv4;
    } else if (recipe_->type == KeyType::kIpv4) {
      batch_.reject_bad(row, all[row], "is not an IPv4 address");
      flag = kRejected;
    } else if (address) {
      texts_[row] = {out, write_ipv6(address->value, out)};
      out += texts_[row].size();
    } else if (recipe_->type == KeyType::kIp) {
      batch_.reject_bad(row, all[row], "is not an IP address");
      flag = kRejected;
    }
    numbers_.all_flags |= flag;
    numbers_.texts += flag == kText;
  }
}

void Parser::emit() {
  const size_t size = batch_.records.size;
  if (record_sink_ != nullptr) {
    const uint64_t first = record_sink_->first_payload();
    for (size_t row = 0; row < size; ++row) payloads_[row] = first + batch_.ids[row];
  } else if (has_payloads_) {
    for (size_t row = 0; row < size; ++row) {
      batch_.report.weight += payloads_[row] = batch_.counts[batch_.ids[row]];
    }
  }
  if (joins_groups_) return emit_grouped();
  emit_numbers();
  if (numbers_.texts == 0) return;
  const bool is_whole_batch = numbers_.texts == size;
  emit_texts(is_whole_batch ? size : select(kText, texts_, texts_),
             payloads_of(Lane::kBytes, is_whole_batch));
}

// Copies the entries of the rows that have `flag`.
template <typename T>
size_t Parser::select(uint32_t flag, const Column<T>& from, Column<T>& into) const {
  size_t chosen = 0;
  for (size_t row = 0, size = batch_.records.size; row < size; ++row) {
    into[chosen] = from[row];
    chosen += numbers_.flags[row] == flag;
  }
  return chosen;
}

const uint64_t* Parser::payloads_of(Lane lane, bool is_whole_batch) {
  if (!has_payloads_) return nullptr;
  if (is_whole_batch) return payloads_.data();
  select(flag_of(lane), payloads_, lane_payloads_);
  return lane_payloads_.data();
}

void Parser::emit_numbers() {
  for (const Lane lane : kLanes) {
    if ((numbers_.all_flags & flag_of(lane)) == 0) continue;
    const bool is_whole_batch = numbers_.all_flags == flag_of(lane) && numbers_.texts == 0;
    sink_->add(
        {.lane = lane,
         .size = is_whole_batch ? batch_.records.size : select(flag_of(lane), numbers_.values, lane_values_),
         .integers = (is_whole_batch ? numbers_.values : lane_values_).data(),
         .payloads = payloads_of(lane, is_whole_batch),
         .payload = chunk_->payload});
  }
}

void Parser::emit_grouped() {
  const size_t size = batch_.records.size;
  size_t bytes = batch_.keys().bytes() + size * (kMaxIpv6Bytes + 1);
  for (size_t row = 0; row < size; ++row) bytes += batch_.groups[batch_.ids[row]].size();
  char* out = batch_.room.take(bytes);
  size_t count = 0;
  for (size_t row = 0; row < size; ++row) {
    const uint32_t flag = numbers_.flags[row];
    if (flag == kRejected) continue;
    const std::string_view group = batch_.groups[batch_.ids[row]];
    char* const start = out;
    copy_padded(out, group);
    out += group.size();
    if (flag == kText) {
      store(out, Lane::kBytes);
      copy_padded(out + 1, texts_[row]);
      out += 1 + texts_[row].size();
    } else {
      out = encode_number({static_cast<Lane>(std::countr_zero(flag)), numbers_.values[row]}, out);
    }
    payloads_[count] = payloads_[row];
    texts_[count++] = {start, out};
  }
  emit_texts(count, has_payloads_ ? payloads_.data() : nullptr);
}

void Parser::emit_texts(size_t count, const uint64_t* payloads) {
  const auto emit_rows = [&](size_t first, size_t last) {
    if (first == last) return;
    sink_->add({.size = last - first,
                .texts = &texts_[first],
                .payloads = payloads != nullptr ? payloads + first : nullptr,
                .payload = chunk_->payload});
  };
  size_t all_sizes = 0;  // no less than the longest
  for (size_t row = 0; tails_ != nullptr && row < count; ++row) all_sizes |= texts_[row].size();
  // A shortened key needs a buffer of its own, so it ends a batch.
  size_t first = 0;
  for (size_t row = 0; all_sizes > kHeadBytes && row < count; ++row) {
    if (texts_[row].size() <= kHeadBytes) continue;
    std::array<char, kShortenedBytes + kPadding> space;
    texts_[row] = shorten(texts_[row], *tails_, space.data());
    emit_rows(std::exchange(first, row + 1), row + 1);
  }
  emit_rows(first, count);
}

}  // namespace bitsift::cpu
