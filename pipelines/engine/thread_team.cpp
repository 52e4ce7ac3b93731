#include "pipelines/engine/thread_team.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <optional>

#include "host/memory/pages.hpp"

namespace bitsift {

struct ThreadTeam::State {
  explicit State(unsigned count) : arena(static_cast<int>(count)) {
    // oneTBB stays at the number of cores unless told otherwise.
    if (static_cast<int>(count) > tbb::info::default_concurrency()) {
      limit.emplace(tbb::global_control::max_allowed_parallelism, count);
    }
  }

  // Too small for a huge page, which some systems would make resident whole.
  tbb::global_control stack{tbb::global_control::thread_stack_size, kMiB + kMiB / 2};
  std::optional<tbb::global_control> limit;
  tbb::task_arena arena;
};

ThreadTeam::ThreadTeam(unsigned count) : state_(std::make_unique<State>(count)) {}

ThreadTeam::~ThreadTeam() = default;

void ThreadTeam::execute(const std::function<void()>& body) { state_->arena.execute(body); }

size_t ThreadTeam::current_index() { return tbb::this_task_arena::current_thread_index(); }

void ThreadTeam::for_each(size_t count, const std::function<void(size_t)>& body) {
  execute([&] { tbb::parallel_for(size_t{0}, count, body, tbb::simple_partitioner()); });
}

}  // namespace bitsift
