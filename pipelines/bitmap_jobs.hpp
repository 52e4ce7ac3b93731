#pragma once

// The jobs on saved bitmaps, of any size and inside the job's memory. Each `path` that is written appears
// whole or not at all.

#include "host/bitmap/kinds.hpp"
#include "pipelines/jobs.hpp"

namespace bitsift {

// Saves the keys of the job's inputs, which are integers or, with KeyType::kIp, IPv4 addresses.
Stats build_bitmap(const Job& job, const std::string& path);

// Prints the values in order: those in the range, which is two values as text, or with none all.
Stats list_bitmap(const Job& job, const std::string& path, const std::vector<std::string>& range,
                  ByteSink& out);

// The job's inputs are saved bitmaps, or directories of them. The result is saved unless `path` is empty, and
// with `only_count` its size is printed.
Stats combine_bitmaps(const Job& job, BitmapOp op, const std::string& path, ByteSink& out);
// The same for the values that the job's one input lacks: in the range, which is two values as text, or with
// none in the bytes of its Redis string.
Stats complement_bitmap(const Job& job, const std::vector<std::string>& range, const std::string& path,
                        ByteSink& out);

enum class BitAction : uint8_t { kGet, kSet, kClear };

// Prints the bit that each value had, having made any change. The values are `words` and then the keys of the
// job's inputs, of which there may be none. kSet creates the bitmap if need be.
Stats access_bits(const Job& job, BitAction action, const std::string& path,
                  const std::vector<std::string>& words, ByteSink& out);

enum class BitmapFormat : uint8_t { kRedis, kRoaring, kRoaring64 };

// `from` may be "-".
Stats import_bitmap(const Job& job, BitmapFormat format, BitmapType type, const std::string& from,
                    const std::string& path);
Stats export_bitmap(const Job& job, BitmapFormat format, const std::string& path, ByteSink& out);

}  // namespace bitsift
