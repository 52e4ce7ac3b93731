#include "pipelines/cluster/agreement.hpp"

#include <algorithm>

#include "host/error.hpp"
#include "kernels/cpu/hashing.hpp"
#include "pipelines/cluster/parcels.hpp"

namespace bitsift {
namespace {

// Of the budget, for parcels.
constexpr uint64_t kParcelsShare = 16;
// A worker's parcels should stay in cache, yet each be long enough for a network.
constexpr uint64_t kCachedBoxBytes = 256 * kKiB;
constexpr uint64_t kLongParcelBytes = 64 * kKiB;

}  // namespace

void agree_on_files(Cluster& cluster, std::span<FileSet> inputs) {
  Hasher print;
  for (FileSet& input : inputs) {
    if (input.paths.size() == 1 && input.paths.front() == kStandardInput) input = {input.paths};
    print.next();
    for (size_t file = 0; file < input.sizes.size(); ++file) {
      print.seed = cpu::hash_bytes(print, input.paths[file]) + input.sizes[file];
    }
  }
  if (cluster.gather(print.seed).front() != print.seed) {
    fail(
        "this rank sees other files or sizes than rank 0; the inputs must be on a shared file system, and "
        "no longer being written");
  }
}

Plan agree_on_plan(Cluster& cluster, const Resources& given, unsigned threads, Demand demand) {
  const uint64_t others = std::max(1U, cluster.ranks() - 1);
  const uint64_t parcel_bytes_of_all_workers = *given.memory / kParcelsShare / (2 * others);  // out and in
  threads =
      static_cast<unsigned>(std::clamp<uint64_t>(parcel_bytes_of_all_workers / kMinParcelBytes, 1, threads));
  const uint64_t parcel_bytes = std::clamp(parcel_bytes_of_all_workers / threads, kMinParcelBytes,
                                           std::max(kLongParcelBytes, kCachedBoxBytes / others));
  demand.other_bytes +=
      cluster.transport_bytes() + Cluster::kRelayBytes + 2 * others * threads * parcel_bytes;
  Plan plan = make_plan(*given.memory, threads, demand);
  plan.parcel_bytes = parcel_bytes;
  if (given.revise_plan) given.revise_plan(plan);

  const std::vector<Plan> plans = cluster.gather(plan);
  plan.parcel_bytes = std::ranges::min(plans, {}, &Plan::parcel_bytes).parcel_bytes;
  plan.hasher = plans.front().hasher;
  plan.rank_hasher = plan.hasher.next();
  return plan;
}

void join_stats(Cluster& cluster, Stats& stats) {
  for (uint64_t* figure : {&stats.records, &stats.skipped, &stats.bytes_read, &stats.bytes_spilled}) {
    *figure = cluster.sum(*figure);
  }
  stats.cluster = {cluster.ranks(), cluster.sum(cluster.bytes_sent()),
                   std::ranges::max(cluster.gather(peak_resident_bytes()))};
}

}  // namespace bitsift
