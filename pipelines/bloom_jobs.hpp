#pragma once

// The jobs that make, change or use Bloom filters.
//
// A saved filter is held whole in memory, so a job whose budget has no room for it fails and names one that
// has. A job that would take a filter past twice its rate fails too, and names the capacity needed. Either
// way the old file stays.

#include "pipelines/bloom_filter.hpp"
#include "pipelines/jobs.hpp"

namespace bitsift {

struct BloomRequest {
  std::optional<uint64_t> capacity;  // by default, the number of distinct keys in the input
  double rate = 0.01;
  BloomOptions options;
  std::optional<BloomKey> key;  // by default, what the job's inputs say that their keys are
};

Stats build_bloom(const Job& job, const BloomRequest& request, const std::string& path);
// These read keys as the filter's own type. Updates at the same time take turns.
Stats add_to_bloom(const Job& job, const std::string& path);
Stats remove_from_bloom(const Job& job, const std::string& path);
void merge_blooms(const std::vector<std::string>& paths, const std::string& out, const Resources& resources);

// The records whose key may be in the filter, in input order; or, if it `inverts`, all the others.
Stats probe_bloom(const Job& job, const std::string& path, bool inverts, ByteSink& out);

BloomInfo describe_bloom(const std::string& path, const Resources& resources);
// What a filter would be like when full. The request has a capacity.
BloomInfo foresee_bloom(const BloomRequest& request);

void import_guava(const std::string& path, BloomKey key, const std::string& out, const Resources& resources);
// Fails if `key` is given and is not the filter's.
void export_guava(const std::string& path, std::optional<BloomKey> key, const std::string& out,
                  const Resources& resources);

// The keys of the second input that are in the first, and about `rate` of its others, in any budget.
Stats intersect_approx(const Job& job, double rate, ByteSink& out);

// The first record of each key, in input order and as they arrive, less at most about `rate` of them. Fails
// when the budget can no longer keep that rate.
Stats dedup_approx(const Job& job, double rate, ByteSink& out);

}  // namespace bitsift
