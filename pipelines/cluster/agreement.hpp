#pragma once

// What the ranks settle together at the start and the end of a job.

#include "host/input/files.hpp"
#include "host/memory/plan.hpp"
#include "pipelines/cluster/cluster.hpp"
#include "pipelines/jobs.hpp"

namespace bitsift {

// Throws unless all ranks see the same files with the same sizes. Standard input becomes a pipe, whatever the
// launcher has made of it.
void agree_on_files(Cluster& cluster, std::span<FileSet> inputs);

// As make_plan, with room for the exchange. All ranks get the same hashes and size of parcel.
Plan agree_on_plan(Cluster& cluster, const Resources& given, unsigned threads, Demand demand);

// Turns this rank's figures into the whole job's.
void join_stats(Cluster& cluster, Stats& stats);

}  // namespace bitsift
