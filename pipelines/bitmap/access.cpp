#include <algorithm>
#include <filesystem>

#include "host/bitmap/batch.hpp"
#include "host/bitmap/redis.hpp"
#include "host/bitmap/writer.hpp"
#include "host/byte_spool.hpp"
#include "host/error.hpp"
#include "host/machine.hpp"
#include "host/saved/bytes_of.hpp"
#include "host/temp_file.hpp"
#include "pipelines/bitmap/keys.hpp"
#include "pipelines/bitmap/parts.hpp"

namespace bitsift {
namespace {

constexpr size_t kValuesAtOnce = 4096;

// The values are all read before a lock is taken, so that a slow pipe holds up no other update. Their bits
// are printed only once the change is saved, so that a closed pipe cannot undo it.
class Access {
 public:
  Access(const Job& job, BitmapType type)
      : job_(job),
        type_(type),
        temp_dir_(job.resources.temp_dir.value_or(default_temp_dir())),
        values_(temp_dir_),
        bits_(temp_dir_) {}

  void add(std::span<const BitmapValue> values) {
    values_.append(bytes_of(values));
    for (const BitmapValue value : values) redis_bytes_ = std::max(redis_bytes_, redis_bytes_to_reach(value));
  }

  void get(const BitmapFile& file) {
    while (bits_.size() < size()) bits_.append(bytes_of(next_batch(file).look_up(file)));
  }

  // Values beyond one batch take further passes, each through a temporary bitmap.
  void put(const std::string& path, bool new_bit) {
    SavedWriter saved(path, SavedKind::kBitmap, SaveMode::kUpdate);
    const bool creates = new_bit && !std::filesystem::exists(path);
    BitmapFile file = creates ? BitmapFile(type_) : open_bitmap(job_, path);
    if (file.type() != type_) fail("{}: was replaced by a bitmap of {}", path, name_of(file.type()));
    bool changes = creates || redis_bytes_ > file.fields().redis_bytes;
    redis_bytes_ = std::max(redis_bytes_, file.fields().redis_bytes);
    for (;;) {
      ValueBatch batch = next_batch(file);
      const std::vector<uint8_t> bits = batch.look_up(file, new_bit);
      bits_.append(bytes_of(bits));
      changes = changes || std::ranges::count(bits, !new_bit) > 0;
      const auto save = [&](SavedWriter& to) {
        BitmapWriter writer(to);
        batch.apply(file, new_bit, writer);
        writer.commit(type_, redis_bytes_);
      };
      if (bits_.size() == size()) return changes ? save(saved) : void();
      if (!changes) continue;
      File temp = create_temp_file(temp_dir_);
      SavedWriter to_temp(temp, SavedKind::kBitmap);
      save(to_temp);
      file = BitmapFile(SavedReader(std::move(temp), path, SavedKind::kBitmap));
    }
  }

  void print(ByteSink& out) const {
    std::vector<BitmapValue> values(kValuesAtOnce);
    std::vector<char> bits(kValuesAtOnce);
    std::string text;
    for (uint64_t done = 0; done < size(); done += kValuesAtOnce, text.clear()) {
      const size_t count = bits_.read(done, bits).size();
      const bool is_json = job_.format.style == Style::kJson;
      if (is_json) read_values(done, values);
      for (size_t i = 0; i < count; ++i) {
        if (is_json) {
          text += fmt::format("{{\"count\":{:d},\"key\":\"{}\"}}\n", bits[i], format_value(type_, values[i]));
        } else {
          text += static_cast<char>('0' + bits[i]);
          text += '\n';
        }
      }
      out.write(text);
    }
  }

 private:
  uint64_t size() const { return values_.size() / sizeof(BitmapValue); }

  std::span<BitmapValue> read_values(uint64_t first, std::span<BitmapValue> room) const {
    return room.first(values_.read(first * sizeof room[0], writable_bytes_of(room)).size() / sizeof room[0]);
  }

  // Of the values whose bits are not yet known.
  ValueBatch next_batch(const BitmapFile& file) const {
    // The rest is for the next bitmap's directory, and for what malloc keeps of earlier steps.
    const uint64_t memory = memory_left(job_, file.footprint(), kMiB) / 4 * 3;
    const uint64_t count = std::min(size() - bits_.size(), memory / ValueBatch::kBytesPerValue);
    ValueBatch batch;
    batch.reserve(count);
    std::vector<BitmapValue> values;
    while (batch.size() < count) {
      values.resize(std::min(kValuesAtOnce, count - batch.size()));
      for (const BitmapValue value : read_values(bits_.size() + batch.size(), values)) batch.add(value);
    }
    return batch;
  }

  const Job& job_;
  const BitmapType type_;
  const std::string temp_dir_;
  ByteSpool values_;
  ByteSpool bits_;  // a byte for each value that is done
  uint64_t redis_bytes_ = 0;
};

}  // namespace

Stats access_bits(const Job& job, BitAction action, const std::string& path,
                  const std::vector<std::string>& words, ByteSink& out) {
  if (action != BitAction::kGet && path == kStandardInput)
    fail("standard input cannot be updated; name a file");
  std::optional<BitmapFile> file;
  std::error_code unknown;
  if (action != BitAction::kSet || std::filesystem::exists(path, unknown)) file = open_bitmap(job, path);
  const BitmapType type = file            ? file->type()
                          : words.empty() ? type_of_keys(job)
                                          : type_of_text(words.front());

  Access access(job, type);
  for (const std::string& word : words) access.add(std::array{parse_value(type, word)});
  std::optional<Stats> reading;
  if (!job.inputs.empty()) {
    reading = read_values(job, type, file ? file->footprint() : 0, [&](auto values) { access.add(values); });
  }
  const Stats stats = run_alone(job, [&] {
    if (action == BitAction::kGet) {
      access.get(*file);
    } else {
      file.reset();
      access.put(path, action == BitAction::kSet);
    }
    access.print(out);
  });
  if (reading) reading->seconds[static_cast<size_t>(Stage::kReduce)] += stats.seconds.front();
  return reading.value_or(stats);
}

}  // namespace bitsift
