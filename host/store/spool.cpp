#include "host/store/spool.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "host/error.hpp"
#include "kernels/bytes.hpp"
#include "kernels/cpu/hashing.hpp"

namespace bitsift {
namespace {

constexpr size_t kStepBytes = 256 * kKiB;

template <typename T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

template <typename Read>
std::string_view Spool::Window::view(uint64_t offset, size_t size, uint64_t file_size, Read read) {
  if (!memory || offset < begin || offset + size > end) {
    const size_t capacity = std::max(size, kStepBytes);
    if (!memory || memory->padded_span().size() != capacity) memory.emplace(capacity + 2 * kPadding);
    begin = offset;
    end = std::max(offset + size, std::min(offset + capacity, file_size));
    read(begin, memory->padded_span().first(end - begin));
  }
  return {memory->padded_span().data() + (offset - begin), size};
}

void Spool::add(std::string_view record, uint64_t tag, Origin origin) {
  const bool refers = origin.path != nullptr && record.size() > sizeof(Reference);
  if (refers && (paths_.empty() || paths_.back() != origin.path)) paths_.push_back(origin.path);
  append(bytes_of(
      Entry{tag, static_cast<uint32_t>(record.size()), refers ? static_cast<uint32_t>(paths_.size()) : 0}));
  append(refers ? bytes_of(Reference{origin.offset, cpu::hash_bytes({}, record)}) : record);
}

void Spool::append(std::string_view bytes) {
  if (unwritten_.size() + bytes.size() > kStepBytes) flush();
  if (bytes.size() > kStepBytes) return file_.append({&bytes, 1});
  unwritten_ += bytes;
}

void Spool::flush() {
  const std::string_view bytes = unwritten_;
  if (!bytes.empty()) file_.append({&bytes, 1});
  unwritten_.clear();
}

void Spool::read(uint64_t last_tag, const std::function<bool(uint64_t)>& wanted, const Visit& visit) {
  flush();
  const auto own = [&](uint64_t offset, size_t size) {
    return own_.view(offset, size, file_.size(),
                     [&](uint64_t at, std::span<char> into) { file_.read(at, into); });
  };
  while (next_ < file_.size()) {
    const auto entry = load<Entry>(own(next_, sizeof(Entry)).data());
    if (entry.tag > last_tag) return;
    const size_t size = entry.path != 0 ? sizeof(Reference) : entry.size;
    if (wanted(entry.tag)) {
      const std::string_view rest = own(next_ + sizeof entry, size);
      visit(entry.path != 0 ? read_again(entry, load<Reference>(rest.data())) : rest);
    }
    next_ += sizeof entry + size;
  }
}

std::string_view Spool::read_again(const Entry& entry, const Reference& reference) {
  const std::string& path = *paths_[entry.path - 1];
  if (std::exchange(open_path_, entry.path) != entry.path) {
    open_file_ = File::open_to_read(path);
    open_size_ = std::filesystem::file_size(path);
    original_.end = 0;
  }
  const std::string_view record =
      original_.view(reference.offset, entry.size, open_size_,
                     [&](uint64_t at, std::span<char> into) { open_file_->read_at(at, into); });
  if (cpu::hash_bytes({}, record) != reference.hash)
    fail("{}: changed while it was being read; run again", path);
  return record;
}

}  // namespace bitsift
