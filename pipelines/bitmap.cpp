#include "pipelines/bitmap.hpp"

#include "host/bitmap/chunk_map.hpp"
#include "host/bitmap/redis.hpp"
#include "host/bitmap/writer.hpp"
#include "host/error.hpp"

namespace bitsift {

struct Bitmap::State {
  BitmapType type = BitmapType::kInteger;
  uint64_t redis_bytes = 0;
  ChunkMap chunks;

  bool put(Value value, bool bit) {
    if (!all_values_of(type).holds(value))
      fail("{} is out of range for a bitmap of {}", value, name_of(type));
    redis_bytes = std::max(redis_bytes, redis_bytes_to_reach(value));
    return chunks.put(value, bit);
  }
};

Bitmap::Bitmap(Type type) : state_(std::make_unique<State>()) { state_->type = type; }
Bitmap::Bitmap(const Bitmap& other) : state_(std::make_unique<State>(*other.state_)) {}
Bitmap::Bitmap(Bitmap&& other) noexcept = default;
Bitmap::~Bitmap() = default;

Bitmap& Bitmap::operator=(Bitmap other) noexcept {
  state_.swap(other.state_);
  return *this;
}

Bitmap Bitmap::load(const std::string& path) {
  const BitmapFile file(path);
  Bitmap bitmap;
  *bitmap.state_ = {file.type(), file.fields().redis_bytes, ChunkMap(file)};
  return bitmap;
}

void Bitmap::save(const std::string& path) const {
  SavedWriter saved(path, SavedKind::kBitmap);
  BitmapWriter writer(saved);
  state_->chunks.pass_chunks(writer);
  writer.commit(state_->type, state_->redis_bytes);
}

bool Bitmap::set(Value value) { return state_->put(value, true); }
bool Bitmap::reset(Value value) { return state_->put(value, false); }
bool Bitmap::test(Value value) const { return ValueRange{}.holds(value) && state_->chunks.contains(value); }
uint64_t Bitmap::count() const { return state_->chunks.count(); }

void Bitmap::for_each(const std::function<void(Value)>& visit) const {
  ChunkSinkOf sink([&](const BitmapChunk& chunk) {
    chunk.for_each_stretch([&](unsigned first, unsigned last) {
      for (unsigned offset = first; offset <= last; ++offset) visit(first_value_of(chunk.key) + offset);
    });
  });
  state_->chunks.pass_chunks(sink);
}

Bitmap::Type Bitmap::type() const { return state_->type; }

}  // namespace bitsift
