#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace bitsift {

// The threads of one job. This and OrderedFlow are all that the engine takes from oneTBB.
class ThreadTeam {
 public:
  explicit ThreadTeam(unsigned count);
  ~ThreadTeam();

  // An OrderedFlow that `body` runs has these threads.
  void execute(const std::function<void()>& body);
  // The calling thread's place in its team, from 0.
  static size_t current_index();
  // Calls `body` for each index below `count`, side by side, and rethrows the first exception.
  void for_each(size_t count, const std::function<void(size_t)>& body);

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace bitsift
