// The engine's threads without oneTBB, inside which ThreadSanitizer cannot see one thread wait for another.

#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <vector>

#include "pipelines/engine/ordered_flow.hpp"
#include "pipelines/engine/thread_team.hpp"

namespace bitsift {
namespace {

thread_local size_t own_index = 0;
thread_local size_t team_size = 1;

void side_by_side(size_t count, const std::function<void(size_t)>& body) {
  std::vector<std::future<void>> threads;
  for (size_t index = 0; index < count; ++index) {
    threads.push_back(std::async(std::launch::async, [&body, index] { body(own_index = index); }));
  }
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace

struct ThreadTeam::State {
  unsigned count;
};

ThreadTeam::ThreadTeam(unsigned count) : state_(std::make_unique<State>(State{count})) {}

ThreadTeam::~ThreadTeam() = default;

void ThreadTeam::execute(const std::function<void()>& body) {
  team_size = state_->count;
  body();
}

size_t ThreadTeam::current_index() { return own_index; }

void ThreadTeam::for_each(size_t count, const std::function<void(size_t)>& body) {
  side_by_side(count, body);
}

// Each thread has a slot of its own.
void OrderedFlow::run() const {
  std::mutex filling;
  size_t filled = 0;
  std::atomic<bool> ended = false;
  std::mutex committing;
  std::map<size_t, Commit> waiting;
  size_t committed = 0;
  const auto take_piece = [&](size_t slot) {
    std::unique_lock fill_lock(filling);
    if (ended || !fill(slot)) return void(ended = true);
    const size_t sequence = filled++;
    fill_lock.unlock();
    Commit commit = work(slot);
    const std::lock_guard commit_lock(committing);
    waiting.emplace(sequence, std::move(commit));
    for (; waiting.contains(committed); ++committed) waiting.extract(committed).mapped()();
  };
  side_by_side(std::min(team_size, slots), [&](size_t slot) {
    try {
      while (!ended) take_piece(slot);
    } catch (...) {
      ended = true;
      throw;
    }
  });
}

}  // namespace bitsift
