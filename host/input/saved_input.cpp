#include "host/input/saved_input.hpp"

#include "host/bitmap/values.hpp"
#include "host/error.hpp"
#include "host/output/digits.hpp"

namespace bitsift {
namespace {

class ValueLines final : public ByteStream {
 public:
  ValueLines(SavedReader saved, char line_end) : file_(std::move(saved)), line_end_(line_end) {}

  size_t read(std::span<char> into) override {
    if (left_.empty() && into.size() >= sizeof spare_) return write_batch(into.data()) - into.data();
    if (left_.empty()) left_ = {spare_, write_batch(spare_)};
    const size_t count = left_.copy(into.data(), into.size());
    left_.remove_prefix(count);
    return count;
  }

 private:
  char* write_batch(char* out) {
    const Rows rows = values_.next();
    const auto write_all = [&, line_end = line_end_](auto write) {
      for (const uint64_t key : std::span(rows.integers, rows.size)) *(out = write(key, out))++ = line_end;
      return out;
    };
    if (rows.lane == Lane::kIpv4)
      return write_all([](uint64_t key, char* to) { return write_ipv4(key, to); });
    if (is_negative(rows.lane)) return write_all(write_negative);
    return write_all([](uint64_t key, char* to) { return write_unsigned(key, to); });
  }

  const BitmapFile file_;
  const char line_end_;
  ValueReader values_{file_, {}};
  char spare_[kBatchRows * kMaxDigitsWritten];
  std::string_view left_;
};

}  // namespace

std::unique_ptr<ByteStream> list_as_lines(SavedReader bitmap, char line_end) {
  return std::make_unique<ValueLines>(std::move(bitmap), line_end);
}

std::shared_ptr<const Reading> reading_of_saved_keys(const KeySpec& spec, const std::string& name) {
  if (!spec.by.empty() || !spec.sum.empty()) {
    fail("{}: a saved bitmap holds only keys; leave out --by and --sum", name);
  }
  const auto own =
      std::make_shared<KeySpec>(KeySpec{.framing = {spec.framing.line_end},
                                        .type = spec.framing.width() > 0 ? KeyType::kInt : key_type(spec),
                                        .prefix = spec.prefix});
  // The reading refers to its spec, and so its deleter keeps that.
  return {new Reading(*own, {}, name), [own](const Reading* reading) { delete reading; }};
}

}  // namespace bitsift
