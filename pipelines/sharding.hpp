#pragma once

// The jobs that place keys on nodes or in parts. A key is hashed as the text that other jobs print for it,
// before any escaping. A ring counts against the job's memory.

#include "pipelines/jobs.hpp"
#include "pipelines/ring.hpp"

namespace bitsift {

// The key of each record and its node, in input order.
Stats locate(const Job& job, const Ring& ring, ByteSink& out);

// Reports which of the distinct keys change their node between two rings. If the inputs hold no key, or there
// are none, a sample of keys stands in.
Stats plan_moves(const Job& job, const Ring& from, const Ring& to, ByteSink& out);

inline constexpr uint32_t kMostParts = 100'000;

// Deals whole records to the files of a new folder, in input order, so that equal keys land in the same file.
// A table's header tops every file, and records with no key go to the first.
Stats split(const Job& job, uint64_t parts, const std::string& folder);
// The same, with a file for each node.
Stats split(const Job& job, const Ring& ring, const std::string& folder);

}  // namespace bitsift
