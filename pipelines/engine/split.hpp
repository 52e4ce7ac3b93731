#pragma once

// What is done with a partition that does not fit a worker's table: it is dealt into smaller ones, in a
// store of the worker's own.

#include <memory>

#include "pipelines/engine/engine.hpp"

namespace bitsift {

// Roughly what a table of these rows takes, if all are distinct.
inline uint64_t table_bytes_for(const Volume& volume) { return volume.bytes + 32 * volume.rows; }

// The size of table that is fastest: about that of L2.
inline constexpr uint64_t kCachedTableBytes = kMiB;

// Frees what blocks it can for the split, and returns the log2 of the number of parts to make.
unsigned prepare_split(Engine& engine, Worker& worker, const Partition& partition);

// Moves the rows into a new, sealed store.
std::unique_ptr<Store> split(Engine& engine, Worker& worker, const Partition& partition,
                             std::unique_ptr<cpu::Router> router);

// The same for a partition of a KeyRouter, by further bits or a new hash. It has been split `depth` times.
std::unique_ptr<Store> split_by_key(Engine& engine, Worker& worker, const Partition& partition,
                                    unsigned depth);

// Spills enough of a store, whose writing is over, for each worker to write `streams` lists at once and
// to split a usual partition in memory.
void make_room_to_finish(Engine& engine, Store& store, size_t streams);

}  // namespace bitsift
