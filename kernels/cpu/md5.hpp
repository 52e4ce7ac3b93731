#pragma once

// MD5, which ketama's placements are defined by.

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace bitsift::cpu {

// The digest, as little-endian words.
std::array<uint32_t, 4> md5(std::string_view text);

// The first of those words for each text, which needs no padding.
void first_md5_words(std::span<const std::string_view> texts, uint32_t* words);

}  // namespace bitsift::cpu
