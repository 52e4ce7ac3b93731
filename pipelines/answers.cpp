#include "pipelines/answers.hpp"

#include "host/error.hpp"
#include "kernels/bytes.hpp"

namespace bitsift {
namespace {

class TaggedRows final : public ByteSink {
 public:
  explicit TaggedRows(const std::function<void(const Row&)>& take) : take_(take) {}

  void write(std::string_view bytes) override {
    if (!unread_.empty()) bytes = unread_ += bytes;
    while (const size_t size = read_row(bytes)) bytes.remove_prefix(size);
    if (bytes.size() != unread_.size()) unread_ = std::string(bytes);
  }

 private:
  // Returns the size of the first row, or 0 if it is not all there.
  size_t read_row(std::string_view bytes) const {
    constexpr std::string_view kTags = "gkrnc";
    constexpr size_t kHeaderBytes = 1 + sizeof(uint32_t);
    Row row;
    std::string_view count;
    std::string_view* const fields[] = {&row.group, &row.key, &row.record, &row.node, &count};
    for (size_t at = 0; at < bytes.size();) {
      const size_t field = kTags.find(bytes[at]);
      if (field == std::string_view::npos) fail("this job writes text, not rows; give it a StringSink");
      if (bytes.size() - at < kHeaderBytes) break;
      const size_t size = load<uint32_t>(bytes.data() + at + 1);
      *fields[field] = bytes.substr(at + kHeaderBytes, size);
      at += kHeaderBytes + size + 1;
      if (at > bytes.size() || bytes[at - 1] == '\t') continue;
      if (!count.empty()) row.count = load<uint64_t>(count.data());
      take_(row);
      return at;
    }
    return 0;
  }

  const std::function<void(const Row&)>& take_;
  std::string unread_;
};

}  // namespace

Stats for_each_row(Job job, const std::function<Stats(const Job&, ByteSink&)>& question,
                   const std::function<void(const Row&)>& take) {
  job.format = {Style::kTagged};
  TaggedRows reader(take);
  return question(job, reader);
}

}  // namespace bitsift
