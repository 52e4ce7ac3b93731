#pragma once

#include <cstdint>
#include <span>

#include "kernels/long_keys.hpp"

namespace bitsift::cpu {

struct alignas(16) KeyedPayload {
  uint64_t payload;
  uint64_t key;
};

void sort(std::span<uint64_t> keys);
// By key, then by payload.
void sort(std::span<KeyedPayload> rows);

// Padded keys, each known by a number below 2^id_bits: a 16-bit size at `base + 8 * id`, then the bytes.
struct TextArena {
  const char* base = nullptr;
  unsigned id_bits = 0;  // at most 32

  std::string_view key(uint64_t id) const {
    const char* at = base + 8 * id;
    return {at + sizeof(uint16_t), load<uint16_t>(at)};
  }
};

// Sorts ids by their keys.
void sort(std::span<uint64_t> ids, const TextArena& arena, const Tails& tails);

}  // namespace bitsift::cpu
