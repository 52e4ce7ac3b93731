#include "host/output/interruption.hpp"

namespace bitsift {
namespace {

struct Removals {
  std::mutex mutex;
  std::list<std::function<void()>> all;
};

// Never destroyed, since a signal may come while the process exits.
Removals& removals() {
  static Removals& only = *new Removals;
  return only;
}

}  // namespace

OnInterruption::OnInterruption(std::function<void()> remove) {
  const auto lock = put_off_interruption();
  place_ = removals().all.insert(removals().all.end(), std::move(remove));
}

OnInterruption::~OnInterruption() {
  const auto lock = put_off_interruption();
  removals().all.erase(place_);
}

std::unique_lock<std::mutex> put_off_interruption() { return std::unique_lock(removals().mutex); }

void remove_unfinished_output() {
  removals().mutex.lock();
  for (const std::function<void()>& remove : removals().all) remove();
}

}  // namespace bitsift
