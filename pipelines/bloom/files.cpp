// The jobs that take whole filters, and read no keys.

#include <filesystem>

#include "host/bloom/guava.hpp"
#include "host/error.hpp"
#include "host/saved/bytes_of.hpp"
#include "host/size.hpp"
#include "kernels/cpu/bloom.hpp"
#include "pipelines/bloom/info.hpp"
#include "pipelines/bloom_jobs.hpp"

namespace bitsift {
namespace {

// Code, libraries and a block's buffer; the stacks of the threads that read.
constexpr uint64_t kOtherBytes = 24 * kMiB;
constexpr unsigned kMostReaders = 4;

void check_room(const BloomTerms& terms, std::string_view name, const Resources& resources) {
  const uint64_t bytes = terms.shape.bytes();
  const uint64_t needed = bytes + bytes / 4096 + kOtherBytes;  // with the directories of its files
  if (needed <= resources.memory_or_default()) return;
  fail("{}: a filter of {} needs --memory of at least {}M", name, format_size(bytes),
       (needed + kMiB - 1) / kMiB);
}

SavedReader open(const std::string& path, const Resources& resources) {
  return {path, SavedKind::kBloomFilter, resources.temp_dir.value_or("")};
}

OwnedBloom load_filter(const SavedReader& file, const Resources& resources) {
  check_room(read_bloom_terms(file), file.name(), resources);
  return {file, std::min(kMostReaders, resources.threads_or_default())};
}

}  // namespace

void merge_blooms(const std::vector<std::string>& paths, const std::string& out, const Resources& resources) {
  const bool is_update = std::ranges::any_of(paths, [&](const std::string& path) {
    std::error_code missing;
    return std::filesystem::equivalent(path, out, missing);
  });
  SavedWriter writer(out, SavedKind::kBloomFilter, is_update ? SaveMode::kUpdate : SaveMode::kReplace);
  const OwnedBloom merged = load_filter(open(paths.at(0), resources), resources);
  cpu::Bloom cells(merged.view());
  std::vector<uint64_t> room(kMostSavedBlockBytes / sizeof(uint64_t));
  for (const std::string& path : std::span(paths).subspan(1)) {
    const SavedReader file = open(path, resources);
    check_mergeable(merged.terms(), paths.front(), read_bloom_terms(file), path);
    for (uint64_t block = 0, first = 0; block < file.blocks().size(); ++block) {
      const size_t bytes = file.read(block, writable_bytes_of(room)).size();
      if (bytes % sizeof(uint64_t) != 0) file.fail_damaged("a block ends inside a word");
      cells.merge(first, std::span(room).first(bytes / sizeof(uint64_t)));
      first += bytes / sizeof(uint64_t);
    }
  }
  merged.check_rate(out,
                    2 * static_cast<double>(paths.size()) * static_cast<double>(merged.terms().capacity + 1));
  merged.save(writer);
}

BloomInfo describe_bloom(const std::string& path, const Resources& resources) {
  const OwnedBloom filter = load_filter(open(path, resources), resources);
  return info_of(filter.terms(), take_census(filter.view()));
}

BloomInfo foresee_bloom(const BloomRequest& request) {
  const BloomTerms terms = plan_bloom(request.capacity.value(), request.rate, request.options.layout,
                                      request.options.counting, request.key.value_or(BloomKey::kText));
  const auto keys = static_cast<double>(terms.capacity);
  const double load = keys * terms.shape.probes / static_cast<double>(terms.shape.cells);
  return info_of(terms, {-std::expm1(-load), keys, expected_rate(terms.shape, keys)});
}

void import_guava(const std::string& path, BloomKey key, const std::string& out, const Resources& resources) {
  SavedWriter writer(out, SavedKind::kBloomFilter);
  const GuavaReader file(path, key);
  check_room(file.terms(), path, resources);
  const OwnedBloom filter(file.terms());
  file.read_into(filter);
  filter.save(writer);
}

void export_guava(const std::string& path, std::optional<BloomKey> key, const std::string& out,
                  const Resources& resources) {
  const SavedReader file = open(path, resources);
  const BloomTerms terms = read_bloom_terms(file);
  check_fits_guava(terms, path);
  if (key && *key != hashed_as(terms.key)) {
    fail("{} holds {} keys, which that funnel would not find; build it with the same --funnel", path,
         name_of(terms.key));
  }
  OutputFile sink(out);
  write_guava(load_filter(file, resources), sink);
  sink.commit();
}

}  // namespace bitsift
