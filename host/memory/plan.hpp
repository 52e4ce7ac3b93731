#pragma once

#include <cstdint>

#include "host/memory/pages.hpp"
#include "kernels/hash.hpp"

namespace bitsift {

inline constexpr uint64_t kMinMemory = 64 * kMiB;
inline constexpr size_t kMaxRecordBytes = 16 * kMiB;
inline constexpr size_t kMinDecoderBytes = 10 * kMiB;  // xz -6, zstd -19

// What a job needs whatever its budget.
struct Demand {
  size_t chunk_bytes = 0;
  bool rewrites_keys = false;  // then a long record needs its length twice
  size_t decoder_bytes = 0;    // the most that an input is known to need
  size_t compressed_files = 0;
  size_t other_bytes = 0;  // such as the list of files, and the backend's own
};

// How a memory budget is spent. Reading and finishing never overlap, so they share one part of it.
struct Plan {
  unsigned workers = 1;
  unsigned fanout_bits = 0;
  Hasher hasher;

  // Each worker's, throughout.
  size_t block_bytes = 0;
  size_t pool_blocks = 0;
  size_t reserve_blocks = 0;
  size_t compaction_bytes = 0;

  size_t tail_bytes = 0;  // shared: the tails of long keys, before they go to disk

  // While reading.
  size_t chunk_bytes = 0;
  size_t range_bytes = 0;    // the most of a file that one task reads
  size_t scanner_bytes = 0;  // each worker's
  size_t decoder_bytes = 0;
  unsigned side_decoders = 0;  // further ones, for workers that each read a whole file
  size_t side_decoder_bytes = 0;

  // Each worker's, while finishing.
  size_t table_bytes = 0;
  size_t output_bytes = 0;

  // In a job with several ranks, and the same on all.
  size_t parcel_bytes = 0;
  Hasher rank_hasher;

  // The chunks of a stream that may be in flight.
  size_t stream_buffers() const { return 2 * size_t{workers}; }
};

// Uses as many of `threads` as the budget can keep busy. Throws if it cannot run even one.
Plan make_plan(uint64_t memory, unsigned threads, const Demand& demand);

// The least budget whose plan gives a decoder this much unasked.
uint64_t memory_for_decoder(uint64_t decoder_bytes);

}  // namespace bitsift
