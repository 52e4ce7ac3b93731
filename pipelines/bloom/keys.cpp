#include "pipelines/bloom/keys.hpp"

#include "host/error.hpp"
#include "host/input/formats/reading.hpp"
#include "host/output/digits.hpp"
#include "kernels/cpu/bloom.hpp"
#include "kernels/cpu/parser.hpp"

namespace bitsift {
namespace {

bool is_integer(BloomKey key) { return key == BloomKey::kInt32 || key == BloomKey::kInt64; }

class PlainScanner final : public Scanner {
 public:
  PlainScanner(const Context& context, const cpu::StepPtr& last_step)
      : parser_(context), last_step_(last_step) {}

  ScanReport scan(const Chunk& chunk, const Recipe& recipe, RowSink& sink) override {
    if (!last_step_) return parser_.parse(chunk, recipe, sink);
    Recipe longer = recipe;
    longer.steps.push_back(last_step_);
    return parser_.parse(chunk, longer, sink);
  }
  void flush(RowSink& /*sink*/) override {}

 private:
  cpu::Parser parser_;
  const cpu::StepPtr& last_step_;
};

class PlainIntake final : public Intake {
 public:
  PlainIntake(const Context& context, const cpu::StepPtr& last_step)
      : context_(context), last_step_(last_step) {}

  std::unique_ptr<Scanner> make_scanner(Hasher /*hasher*/, std::span<char> /*memory*/) override {
    return std::make_unique<PlainScanner>(context_, last_step_);
  }

 private:
  Context context_;
  const cpu::StepPtr& last_step_;
};

}  // namespace

BloomKey bloom_key_of(const Job& job) {
  const KeySpec& spec = job.inputs.front().key;
  const KeyType type = key_type(spec);
  if (type == KeyType::kIp || type == KeyType::kIpOrName) return BloomKey::kAddress;
  return type == KeyType::kInt || spec.framing.binary != Binary::kNone ? BloomKey::kInt64 : BloomKey::kText;
}

Job reading_as(Job job, const BloomTerms& terms, std::string_view name) {
  const BloomKey key = terms.key;
  const KeyType type = is_integer(key)          ? KeyType::kInt
                       : key == BloomKey::kText ? KeyType::kText
                                                : KeyType::kIpOrName;
  for (Input& input : job.inputs) {
    KeySpec& spec = input.key;
    if (spec.prefix && (key != BloomKey::kText || terms.prefix.value_or(*spec.prefix) != *spec.prefix)) {
      fail("{} was not built with that --prefix, and knows its own; leave it out", name);
    }
    if (terms.prefix && spec.framing.binary == Binary::kNone) spec.prefix = terms.prefix;
    if (spec.type == KeyType::kIp && (key == BloomKey::kAddress || spec.prefix)) continue;
    // The third is not typed, but follows from the name of a field.
    if (spec.type != KeyType::kAuto && spec.type != type && spec.type != KeyType::kIpOrName) {
      fail("{} holds {} keys, and reads all keys as such; leave out --type", name, name_of(key));
    }
    if (is_integer(key) && (spec.fields.size() > 1 || spec.names.size() > 1)) {
      fail("{} holds integers, so give a key of one field", name);
    }
    if (spec.framing.binary == Binary::kNone) spec.type = type;
  }
  return job;
}

void hash_rows(const Rows& rows, BloomKey key, BloomLayout layout, uint64_t* hashes) {
  if (rows.lane == Lane::kBytes) return cpu::hash_for_bloom(layout, {rows.texts, rows.size}, true, hashes);
  if (is_integer(key)) {
    return cpu::hash_for_bloom(layout, {rows.integers, rows.size}, key == BloomKey::kInt32 ? 4 : 8, hashes);
  }
  // In a filter of texts, a number stands for its one plain spelling.
  char spellings[kBatchRows * kMaxDigitsWritten + kPadding];
  std::string_view texts[kBatchRows];
  const auto write = rows.lane == Lane::kIpv4 ? write_ipv4
                     : is_negative(rows.lane) ? write_negative
                                              : write_unsigned;
  for (size_t row = 0; row < rows.size; ++row) {
    char* const text = spellings + row * kMaxDigitsWritten;
    texts[row] = {text, write(rows.integers[row], text)};
  }
  cpu::hash_for_bloom(layout, {texts, rows.size}, true, hashes);
}

void read_every_key(Engine& engine, Ledger& ledger, size_t first, size_t last, const Context& context,
                    const WorkerSink& sink, const cpu::StepPtr& last_step) {
  PlainIntake intake(context, last_step);
  Scan(engine, ledger, intake).read(first, last, 1, sink);
}

}  // namespace bitsift
