// The jobs that take whole filters, and read no keys.

#include "host/bloom/guava.hpp"
#include "host/error.hpp"
#include "host/size.hpp"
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
  SavedWriter writer(out, SavedKind::kBloomFilter, mode_for(out, paths));
  const OwnedBloom merged = load_filter(open(paths.at(0), resources), resources);
  for (const std::string& path : std::span(paths).subspan(1))
    merged.merge(paths.front(), open(path, resources));
  merged.check_rate(out, static_cast<double>(paths.size()) * merged.terms().most_keys());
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
