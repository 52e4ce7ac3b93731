// Whole jobs, from generated files in the page cache to their answers.

#include <fmt/format.h>

#include "bench/builtin/setup.hpp"
#include "datagen/generate.hpp"
#include "host/temp_file.hpp"
#include "kernels/cpu/hashing.hpp"
#include "pipelines/bloom_jobs.hpp"

namespace bitsift::bench {
namespace {

using datagen::Kind;

struct JobCase {
  std::string_view name;
  Kind kind;
  unsigned rows;   // of each input, at the largest size
  unsigned field;  // 0 for the whole line
  unsigned inputs;
  Stats (*run)(Job&, ByteSink&);
};

// Printing millions of keys would time the output, which is the same for all backends.
const Job& counting(Job& job) {
  job.only_count = true;
  return job;
}

Stats run_top(Job& job, ByteSink& out) { return top(job, 10, out); }
Stats run_count(Job& job, ByteSink& out) { return count(job, out); }
template <uint64_t kMostTimes>
Stats run_distinct(Job& job, ByteSink& out) {
  return distinct(counting(job), 1, kMostTimes, out);
}
template <SetOperation kOperation>
Stats run_sets(Job& job, ByteSink& out) {
  return combine_sets(counting(job), kOperation, out);
}
Stats run_approximate(Job& job, ByteSink& out) { return intersect_approx(counting(job), 0.01, out); }

constexpr JobCase kJobs[] = {
    {"top clients of a log", Kind::kLog, 1 << 20, 1, 1, run_top},
    {"count statuses of a log", Kind::kLog, 1 << 20, 9, 1, run_count},
    {"top addresses", Kind::kIps, 1 << 22, 0, 1, run_top},
    {"distinct texts", Kind::kQueries, 1 << 20, 0, 1, run_distinct<kUnbounded>},
    {"integers seen once", Kind::kInts, 1 << 22, 0, 1, run_distinct<1>},
    {"intersect integers", Kind::kInts, 1 << 21, 0, 2, run_sets<SetOperation::kIntersect>},
    {"intersect texts by Bloom filter", Kind::kQueries, 1 << 19, 0, 2, run_approximate},
    {"union of addresses", Kind::kIps, 1 << 21, 0, 2, run_sets<SetOperation::kUnion>},
    {"diff of texts", Kind::kQueries, 1 << 19, 0, 2, run_sets<SetOperation::kDiff>},
    {"xor of addresses", Kind::kIps, 1 << 21, 0, 2, run_sets<SetOperation::kXor>}};

// A generated file with no name, so that nothing is left behind however the run ends.
struct InputFile final : ByteSink {
  explicit InputFile(const std::string& directory) : file(create_temp_file(directory)) {}

  void write(std::string_view bytes) override {
    file.write(bytes);
    size += bytes.size();
  }
  std::string path() const { return fmt::format("/proc/self/fd/{}", file.descriptor()); }

  File file;
  uint64_t size = 0;
};

struct Answer final : ByteSink {
  void write(std::string_view bytes) override { text += bytes; }

  std::string text;
};

double seconds_to_read(const std::vector<InputFile>& files, unsigned threads) {
  constexpr size_t kChunkBytes = 256 * kKiB;
  const Pages buffers(threads * kChunkBytes);
  const auto read_share = [&](unsigned thread) {
    for (const InputFile& input : files) {
      const uint64_t end = input.size * (thread + 1) / threads;
      for (uint64_t at = input.size * thread / threads; at < end; at += kChunkBytes) {
        input.file.read_at(at, buffers.span().subspan(thread * kChunkBytes, std::min(kChunkBytes, end - at)));
      }
    }
    return 0;
  };
  return best_seconds([&] { sum_over_threads(threads, read_share); });
}

// Every byte must be read, and on its way to a device it must cross the link too.
Ceiling ceiling_of(const std::string& backend, double read_rate, const Report& report) {
  double link_rate = 0;
  for (const Result& result : report.results) {
    if (result.name == kLinkToDevice && result.contender == backend) {
      link_rate = std::max(link_rate, result.rate());
    }
  }
  if (backend == "gpu" && link_rate < read_rate) return {std::string(kLinkToDevice), link_rate};
  return {"cached read", read_rate};
}

Result run_job(const JobCase& job_case, Job job, const Contender& contender, const Setup& setup) {
  Result best{.section = Section::kJobs,
              .name = std::string(job_case.name),
              .contender = std::string(contender.name),
              .seconds = std::numeric_limits<double>::infinity()};
  Stopwatch watch;
  double startup = 0;
  job.resources = contender.resources;
  job.resources.backend = contender.choice;
  // A job makes its plan as soon as its backend is open and checked.
  job.resources.revise_plan = [&](Plan& /*plan*/) { startup = watch.seconds(); };
  const auto run_once = [&] {
    Answer answer;
    watch = {};
    const Stats stats = job_case.run(job, answer);
    const double seconds = watch.seconds() - startup;
    if (seconds >= best.seconds) return;
    best.seconds = seconds;
    best.startup_seconds = startup + (stats.backend == "gpu" ? setup.driver_seconds : 0);
    best.answer = cpu::hash_bytes({}, answer.text);
    if (contender.choice == BackendChoice::kAuto) best.chose = stats.backend;
  };
  // thrust-omp is slow, and no verdict rests on its time.
  best_seconds([] {}, run_once, contender.choice == BackendChoice::kThrustOmp ? 1 : 3);
  return best;
}

void measure(const JobCase& job_case, uint64_t rows, const Setup& setup, Report& report) {
  std::vector<InputFile> files;
  Job job;
  uint64_t size = 0;
  for (unsigned input = 0; input < job_case.inputs; ++input) {
    InputFile& file = files.emplace_back(setup.temp_dir);
    datagen::generate({.kind = job_case.kind, .rows = rows, .seed = 1 + input},
                      {setup.threads, *setup.backends.front().resources.memory}, file);
    job.inputs.push_back({file.path()});
    if (job_case.field != 0) job.inputs.back().key.fields = {job_case.field};
    size += file.size;
  }
  const double read_rate = static_cast<double>(size) / seconds_to_read(files, setup.threads);

  std::vector<Contender> contenders = setup.backends;
  if (setup.automatic) contenders.push_back(*setup.automatic);
  for (const Contender& contender : contenders) {
    Result result = run_job(job_case, job, contender, setup);
    result.size = result.work = size;
    result.ceiling = ceiling_of(result.chose.empty() ? result.contender : result.chose, read_rate, report);
    report.add(std::move(result));
  }
}

}  // namespace

void measure_jobs(const Setup& setup, Report& report) {
  for (const JobCase& job_case : kJobs) {
    const uint64_t most_rows = scaled(job_case.rows, setup.work_scale, 256, kUnbounded);
    for (const uint64_t rows : ladder(job_case.rows / 256, most_rows)) measure(job_case, rows, setup, report);
  }
}

}  // namespace bitsift::bench
