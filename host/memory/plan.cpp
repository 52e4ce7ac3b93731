#include "host/memory/plan.hpp"

#include <algorithm>
#include <random>

#include "host/error.hpp"
#include "host/memory/block_pool.hpp"
#include "kernels/bytes.hpp"

namespace bitsift {
namespace {

// Code, libraries and heap; splitters.
constexpr size_t kProcessBytes = 9728 * kKiB;
// Stack, malloc arena, the directories of its lists, and the buffer that spilled rows are read into.
constexpr size_t kWorkerBytes = 1536 * kKiB;

// Beyond this budget, shares of the rest are put by for what cannot be foreseen.
constexpr uint64_t kTightMemory = 1024 * kMiB;
constexpr size_t kDecoderShare = 8;
constexpr size_t kSideDecodersShare = 4;
constexpr size_t kTailShare = 16;
constexpr size_t kMinTailBytes = 512 * kKiB;
constexpr size_t kMinPoolBytes = 4 * kMiB;
constexpr size_t kBytesToTrackABlock = 32;  // as a page of a plane, or while it is being spilled
constexpr size_t kMinFinishBytes = 4 * kMiB;
// More partitions than this would overflow L2 with the lines being written.
constexpr unsigned kMaxFanoutBits = 10;

size_t scanner_bytes(bool roomy) { return roomy ? 6 * kMiB : 2 * kMiB; }
size_t compaction_bytes(bool roomy) { return roomy ? 2 * kMiB : 512 * kKiB; }

}  // namespace

Plan make_plan(uint64_t memory, unsigned threads, const Demand& demand) {
  Plan plan;
  plan.chunk_bytes = demand.chunk_bytes;
  plan.range_bytes = 16 * demand.chunk_bytes;
  const uint64_t plenty = memory - std::min(memory, kTightMemory);
  plan.decoder_bytes = std::max({kMinDecoderBytes, demand.decoder_bytes, plenty / kDecoderShare});
  plan.side_decoder_bytes = std::max(kMinDecoderBytes, demand.decoder_bytes);
  const uint64_t affordable = (memory - std::min(memory, kMinMemory + demand.other_bytes)) /
                              kSideDecodersShare / plan.side_decoder_bytes;
  if (const uint64_t side = std::min<uint64_t>({threads, demand.compressed_files, affordable}); side > 1) {
    plan.side_decoders = static_cast<unsigned>(side);
  }
  plan.tail_bytes = kMinTailBytes + plenty / kTailShare;
  std::random_device entropy;  // logs hold text chosen by strangers, so no fixed hash will do
  plan.hasher.seed = uint64_t{entropy()} << 32 | entropy();

  const size_t copies = demand.rewrites_keys ? 2 : 1;
  const size_t shared_reading = copies * (kMaxRecordBytes + 2 * demand.chunk_bytes) + plan.decoder_bytes +
                                plan.side_decoders * plan.side_decoder_bytes;
  const auto phase_bytes = [&](size_t workers, bool roomy) {
    const size_t buffers = (4 + copies) * demand.chunk_bytes;  // its own, two of a stream, a record's start
    return std::max(shared_reading + workers * (buffers + scanner_bytes(roomy)), workers * kMinFinishBytes);
  };
  const auto outside_pools = [&](size_t workers, bool roomy) {
    return kProcessBytes + plan.tail_bytes + demand.other_bytes + phase_bytes(workers, roomy) +
           workers * (kWorkerBytes + compaction_bytes(roomy));
  };

  if (const uint64_t least = std::max(kMinMemory, outside_pools(1, false) + kMinPoolBytes); memory < least) {
    // Of a larger budget, the shares above would take under a fifth.
    const uint64_t put_by = (least - std::min(least, std::max(memory, kTightMemory))) / 4;
    fail("this job needs --memory of at least {}M", (least + put_by + kMiB - 1) / kMiB);
  }
  while (plan.workers < threads &&
         outside_pools(plan.workers + 1, false) + (plan.workers + 1) * kMinPoolBytes <= memory) {
    ++plan.workers;
  }
  const bool roomy = memory / plan.workers >= 64 * kMiB && outside_pools(plan.workers, true) <= memory / 2;
  plan.scanner_bytes = scanner_bytes(roomy);
  plan.compaction_bytes = compaction_bytes(roomy);

  const size_t finish_bytes = phase_bytes(plan.workers, roomy) / plan.workers;
  plan.output_bytes = std::min(finish_bytes / 4, 64 * kMiB);
  plan.table_bytes = finish_bytes - plan.output_bytes;

  const size_t pool_bytes = (memory - outside_pools(plan.workers, roomy)) / plan.workers;
  plan.block_bytes = pool_bytes >= 1024 * kMiB ? 16 * kKiB : 8 * kKiB;
  plan.pool_blocks = pool_bytes / (plan.block_bytes + kBlockGap + kBytesToTrackABlock);
  plan.fanout_bits = std::min(kMaxFanoutBits, bits_in(plan.pool_blocks * 3 / 5) - 1);
  plan.reserve_blocks = std::min(plan.pool_blocks / 4, (size_t{5} << plan.fanout_bits) / 4);
  return plan;
}

uint64_t memory_for_decoder(uint64_t decoder_bytes) { return kTightMemory + decoder_bytes * kDecoderShare; }

}  // namespace bitsift
