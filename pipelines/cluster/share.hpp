#pragma once

#include <optional>

#include "host/input/source.hpp"
#include "pipelines/engine/engine.hpp"

namespace bitsift {

inline constexpr ByteRange kWholeFile{0, ~uint64_t{0}};

// What this rank reads of some inputs. Their files, end to end, are cut into a stretch of equal size for each
// rank, so that the order of the ranks is the order of the input. Pipes go to rank 0.
class Share {
 public:
  // Inputs `first` to `last`, exclusive.
  Share(Engine& engine, size_t first, size_t last);

  // Less than kWholeFile only for a file that can be read in ranges.
  std::optional<ByteRange> part_of(size_t input, size_t file) const;

 private:
  struct Place {
    size_t input = 0;
    size_t file = 0;
    uint64_t offset = 0;

    auto operator<=>(const Place&) const = default;
  };

  Place start_of(unsigned rank, size_t first, size_t last) const;
  bool can_cut(size_t input, size_t file) const;

  Engine& engine_;
  const Place begin_;
  const Place end_;
};

}  // namespace bitsift
