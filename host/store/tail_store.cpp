#include "host/store/tail_store.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/cpu/hashing.hpp"

namespace bitsift {
namespace {

constexpr unsigned kRecentBits = 12;

using Piece = std::array<char, 16 * kKiB>;

std::string_view read_piece(const Tails& tails, const Tail& tail, uint64_t from, Piece& piece) {
  const size_t size = std::min<uint64_t>(piece.size(), tail.size - from);
  tails.read(tail, from, {piece.data(), size});
  return {piece.data(), size};
}

}  // namespace

TailStore::TailStore(SpillArea& area, Hasher hasher, size_t memory_bytes)
    : hasher_(hasher), memory_(memory_bytes), file_(area) {}

Tail TailStore::keep(std::string_view bytes) {
  Tail tail{bytes.size(), cpu::hash_bytes(hasher_, bytes)};
  std::unique_lock lock(mutex_);
  recent_.resize(size_t{1} << kRecentBits);
  Tail& recent = recent_[tail.hash >> (64 - kRecentBits)];
  if (const Tail known = recent; known.size == tail.size && known.hash == tail.hash) {
    lock.unlock();
    if (holds(known, bytes)) return known;
    lock.lock();
  }
  tail.offset = allocate(bytes.size());
  fill(tail, 0, bytes);
  return recent = tail;
}

Tail TailStore::make_room(Tail foreign) {
  const std::lock_guard lock(mutex_);
  foreign.offset = allocate(foreign.size);
  return foreign;
}

uint64_t TailStore::allocate(uint64_t bytes) {
  if (bytes > memory_.span().size() - memory_used_) return memory_.span().size() + file_.grow(bytes);
  return std::exchange(memory_used_, memory_used_ + bytes);
}

void TailStore::fill(const Tail& tail, uint64_t from, std::string_view piece) {
  if (tail.offset < memory_.span().size()) {
    piece.copy(memory_.data() + tail.offset + from, piece.size());
  } else {
    file_.write(tail.offset - memory_.span().size() + from, piece);
  }
}

void TailStore::read(const Tail& tail, uint64_t from, std::span<char> into) const {
  if (tail.offset < memory_.span().size()) {
    std::copy_n(memory_.data() + tail.offset + from, into.size(), into.data());
  } else {
    file_.read(tail.offset - memory_.span().size() + from, into);
  }
}

int TailStore::compare(const Tail& a, const Tail& b) const {
  if (a.offset == b.offset) return 0;
  Piece first;
  Piece second;
  for (uint64_t from = 0;; from += first.size()) {
    const std::string_view piece = read_piece(*this, a, from, first);
    const int order = piece.compare(read_piece(*this, b, from, second));
    if (order != 0 || piece.size() < first.size()) return order;
  }
}

bool TailStore::holds(const Tail& tail, std::string_view bytes) const {
  Piece piece;
  for (uint64_t from = 0; from < tail.size; from += piece.size()) {
    if (read_piece(*this, tail, from, piece) != bytes.substr(from, piece.size())) return false;
  }
  return true;
}

}  // namespace bitsift
