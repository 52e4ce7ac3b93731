#pragma once

// What a process that is told to stop must remove first: output that has a name but is not yet whole.

#include <functional>
#include <list>
#include <mutex>

namespace bitsift {

// Has `remove` called, from another thread, if the process is interrupted while this lives.
class OnInterruption {
 public:
  explicit OnInterruption(std::function<void()> remove);
  OnInterruption(const OnInterruption&) = delete;
  OnInterruption& operator=(const OnInterruption&) = delete;
  ~OnInterruption();

 private:
  std::list<std::function<void()>>::iterator place_;
};

// To be held while such output is created, renamed or removed.
std::unique_lock<std::mutex> put_off_interruption();

// Removes all such output. None can be made afterwards, so the process must then end.
void remove_unfinished_output();

}  // namespace bitsift
