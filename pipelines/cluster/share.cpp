#include "pipelines/cluster/share.hpp"

#include <algorithm>

#include "host/input/decoders.hpp"
#include "host/input/lookahead.hpp"
#include "pipelines/cluster/cluster.hpp"

namespace bitsift {

Share::Share(Engine& engine, size_t first, size_t last)
    : engine_(engine),
      begin_(start_of(engine.cluster()->rank(), first, last)),
      end_(start_of(engine.cluster()->rank() + 1, first, last)) {}

// The ranks on both sides of a cut work it out for themselves.
Share::Place Share::start_of(unsigned rank, size_t first, size_t last) const {
  if (rank == 0) return {first};
  __uint128_t total = 0;
  for (size_t input = first; input < last; ++input) total += engine_.files(input).bytes.value_or(0);
  auto offset = static_cast<uint64_t>(total * rank / engine_.cluster()->ranks());
  for (size_t input = first; input < last; ++input) {
    const std::vector<uint64_t>& sizes = engine_.files(input).sizes;
    for (size_t file = 0; file < sizes.size(); offset -= sizes[file++]) {
      if (offset >= sizes[file]) continue;
      if (can_cut(input, file)) return {input, file, offset};
      return {input, offset <= sizes[file] / 2 ? file : file + 1};
    }
  }
  return {last};
}

bool Share::can_cut(size_t input, size_t file) const {
  const FileSet& files = engine_.files(input);
  if (files.sizes[file] <= Lookahead::kBytes) return false;
  try {
    const SourceOptions options{
        engine_.job().inputs[input].key, engine_.job().skip_lines, engine_.plan().decoder_bytes, false, {},
        engine_.spill_area().directory()};
    return Source(files.paths[file], options).records().has_value();
  } catch (const DecoderMemoryError&) {
    return false;  // the rank that reads it will say so
  }
}

std::optional<ByteRange> Share::part_of(size_t input, size_t file) const {
  if (!engine_.files(input).bytes) return engine_.is_first_rank() ? std::optional(kWholeFile) : std::nullopt;
  const Place begin = std::max(begin_, Place{input, file, kWholeFile.begin});
  const Place end = std::min(end_, Place{input, file, kWholeFile.end});
  if (begin >= end) return std::nullopt;
  return ByteRange{begin.offset, end.offset};
}

}  // namespace bitsift
