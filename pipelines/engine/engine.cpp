#include "pipelines/engine/engine.hpp"

#include <utility>

#include "host/error.hpp"
#include "host/input/formats/detect.hpp"
#include "host/input/source.hpp"
#include "host/machine.hpp"
#include "host/output/turnstile.hpp"
#include "host/temp_file.hpp"
#include "pipelines/backends.hpp"
#include "pipelines/cluster/agreement.hpp"
#include "pipelines/engine/thread_team.hpp"

namespace bitsift {
namespace {

std::vector<FileSet> list_inputs(const Job& job) {
  std::vector<FileSet> files;
  files.reserve(job.inputs.size());
  for (const Input& input : job.inputs) {
    check_spec(input.key);
    if (input.key.by.empty() != job.inputs.back().key.by.empty() && input.skips_lines) {
      fail("either all inputs have groups, or none");
    }
    files.push_back(list_files(input));
  }
  if (job.resources.cluster != nullptr) agree_on_files(*job.resources.cluster, files);
  return files;
}

// Those that this process can expect to read.
std::optional<uint64_t> bytes_to_read(const Job& job, const std::vector<FileSet>& files) {
  uint64_t total = 0;
  for (const FileSet& set : files) {
    if (!set.bytes) return std::nullopt;
    total += *set.bytes;
  }
  return total / (job.resources.cluster != nullptr ? job.resources.cluster->ranks() : 1);
}

Machine machine_of(const Resources& resources) {
  return resources.cluster != nullptr ? resources.cluster->node_share().machine() : Machine{};
}

// The machine's limits are looked up once.
Job with_limits(Job job) {
  job.resources.memory = job.resources.memory_or_default();
  job.resources.threads = job.resources.threads_or_default();
  return job;
}

std::unique_ptr<Backend> backend_for(const Job& job, const std::vector<FileSet>& files, Stats& stats) {
  ChosenBackend chosen = choose_backend(job, bytes_to_read(job, files));
  stats.backend = chosen.backend->traits().name;
  stats.backend_reason = std::move(chosen.reason);
  return std::move(chosen.backend);
}

Plan plan_for(const Job& job, const std::vector<FileSet>& files, const Backend::Traits& backend,
              uint64_t own_bytes, Stats& stats) {
  Demand demand{.chunk_bytes = backend.chunk_bytes, .other_bytes = backend.host_bytes + own_bytes};
  for (const Input& input : job.inputs) {
    demand.rewrites_keys |=
        input.key.fields.size() > 1 || !input.key.by.empty() || input.key.prefix || needs_format(input.key);
    demand.other_bytes += 2 * (sizeof input + input.path.size());
  }
  size_t files_to_foresee = 1000;  // more would slow the start, and are seldom different
  for (const FileSet& set : files) {
    demand.other_bytes += set.footprint() + sizeof set;
    for (size_t i = 0; set.bytes && !set.is_in_memory && i < set.paths.size() && files_to_foresee > 0;
         ++i, --files_to_foresee) {
      const std::optional<size_t> decoder_bytes = foresee_decoder_bytes(set.paths[i]);
      demand.decoder_bytes = std::max(demand.decoder_bytes, decoder_bytes.value_or(0));
      demand.compressed_files += decoder_bytes.has_value();
    }
  }

  const Resources& given = job.resources;
  const unsigned threads = std::min(*given.threads, backend.most_workers);
  Plan plan;
  if (given.cluster != nullptr) {
    plan = agree_on_plan(*given.cluster, given, threads, demand);
  } else {
    plan = make_plan(*given.memory, threads, demand);
    if (given.revise_plan) given.revise_plan(plan);
  }
  stats.memory = *given.memory;
  stats.threads = plan.workers;
  return plan;
}

// A directory that the user named is checked now, not an hour into the job.
std::string temp_dir_for(const Resources& given) {
  if (!given.temp_dir) return default_temp_dir();
  create_temp_file(*given.temp_dir);
  return *given.temp_dir;
}

}  // namespace

FileSet list_files(const Input& input) {
  return input.bytes ? FileSet{{input.path}, input.bytes->size(), {input.bytes->size()}, true}
                     : list_files(input.path);
}

uint64_t Resources::memory_or_default() const {
  return memory ? *memory : std::max(kMinMemory, default_memory(machine_of(*this)).value);
}

unsigned Resources::threads_or_default() const {
  return threads ? *threads : static_cast<unsigned>(default_threads(machine_of(*this)).value);
}

Worker::Worker(size_t number, const Plan& plan, Hasher first_hasher)
    : index(number),
      pool(plan.block_bytes, plan.pool_blocks, plan.reserve_blocks),
      table_memory(plan.table_bytes),
      output_memory(plan.output_bytes),
      compaction_memory(plan.compaction_bytes),
      extent_buffer(kExtentBytes + 2 * kPadding),
      hasher(first_hasher) {}

struct Engine::Threads : ThreadTeam {
  using ThreadTeam::ThreadTeam;
};

Engine::Engine(const Job& job, uint64_t own_bytes)
    : job_(with_limits(job)),
      progress_(job.progress != nullptr ? *job.progress : own_progress_),
      row_format_(job.format),
      files_(list_inputs(job)),
      backend_(backend_for(job_, files_, stats_)),
      plan_(plan_for(job_, files_, backend_->traits(), own_bytes, stats_)),
      spill_area_{temp_dir_for(job.resources), progress_.bytes_spilled,
                  [this] { warn_if_spilling_to_memory(); }},
      tails_(spill_area_, plan_.hasher.next(), plan_.tail_bytes),
      threads_(std::make_unique<Threads>(plan_.workers)) {
  for (size_t index = 0; index < plan_.workers; ++index) {
    workers_.emplace_back(index, plan_, plan_.hasher.next());
  }
  row_format_.has_groups = !job.inputs.empty() && !job.inputs.back().key.by.empty();
  progress_.stage = Stage::kRead;
  progress_.bytes_expected = bytes_to_read(job, files_).value_or(0);
  progress_.bytes_read = progress_.bytes_spilled = 0;
}

Engine::~Engine() = default;

bool Engine::is_first_rank() const { return cluster() == nullptr || cluster()->rank() == 0; }

uint64_t Engine::sum_of_ranks(uint64_t own) const { return cluster() != nullptr ? cluster()->sum(own) : own; }

void Engine::notify(const std::string& message) const {
  if (job_.notify) job_.notify(message);
}

void Engine::warn_if_spilling_to_memory() const {
  const std::string& directory = spill_area_.directory();
  if (!is_in_memory(directory)) return;
  notify(fmt::format("spilling to {}, which is held in memory; name a directory on disk with -T", directory));
}

Context Engine::context(const Aggregate& aggregate, Worker& worker) {
  return {aggregate, worker.hasher.next(), &tails_};
}

std::unique_ptr<Store> Engine::make_store(std::unique_ptr<cpu::Router> router, size_t keep_free) {
  auto store = std::make_unique<Store>(std::move(router));
  for (Worker& worker : workers_) store->add_writer(worker.pool, spill_area_, keep_free);
  return store;
}

void Engine::close(Store& store) {
  if (progress_.bytes_spilled == 0) return;
  for_each(store.writers(), [&](Worker& /*worker*/, size_t writer) { store.writer(writer).close(); });
}

void Engine::expect_large_job() {
  std::call_once(large_job_, [this] {
    for (const Worker& worker : workers_) {
      worker.pool.prefer_huge_pages();
      worker.table_memory.prefer_huge_pages();
      worker.output_memory.prefer_huge_pages();
    }
  });
}

void Engine::with_threads(const std::function<void()>& body) { threads_->execute(body); }

Worker& Engine::current_worker() { return workers_.at(ThreadTeam::current_index()); }

void Engine::for_each(size_t count, const std::function<void(Worker&, size_t)>& body) {
  if (count == 0) return;
  if (count == 1) return body(workers_.front(), 0);
  std::atomic<size_t> next = 0;
  const auto work = [&](size_t worker) {
    try {
      for (size_t index = next++; index < count; index = next++) body(workers_[worker], index);
    } catch (const Cancelled&) {
      next = count;  // the worker that failed reports why
    } catch (...) {
      next = count;
      throw;
    }
  };
  threads_->for_each(std::min(count, workers_.size()), work);
}

void Engine::enter(Stage stage, uint64_t partitions) {
  const auto now = std::chrono::steady_clock::now();
  const std::chrono::duration<double> spent = now - std::exchange(stage_start_, now);
  stats_.seconds[static_cast<size_t>(progress_.stage.exchange(stage))] += spent.count();
  progress_.partitions_done = 0;
  progress_.partitions_expected = partitions;
}

Stats Engine::finish() {
  enter(progress_.stage);
  stats_.bytes_read = progress_.bytes_read;
  stats_.bytes_spilled = progress_.bytes_spilled;
  if (cluster() != nullptr) join_stats(*cluster(), stats_);
  return stats_;
}

}  // namespace bitsift
