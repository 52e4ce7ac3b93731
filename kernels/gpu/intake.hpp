#pragma once

#include <mutex>
#include <shared_mutex>
#include <vector>

#include "kernels/gpu/lane_state.hpp"

namespace bitsift::gpu {

// The keys of one tally, resident on the device and shared by all workers. When they outgrow it, the
// largest lane moves to the host's partitions and starts again, so the device goes on absorbing repeats.
class DeviceIntake final : public Intake {
 public:
  // Up to `streams` workers insert at once.
  DeviceIntake(const Context& context, Ports& ports, size_t streams, DeviceBudget& budget);

  std::unique_ptr<Scanner> make_scanner(Hasher hasher, std::span<char> memory) override;
  void close_to_new_keys() override;
  size_t partitions(Lane lane) const override;
  bool in_key_order(Lane lane) const override { return state(lane).view().is_plane; }
  std::unique_ptr<Reduced> open(Lane lane, size_t partition) override;
  void hand_over(Lane lane, size_t partition, RowSink& sink) override;
  void clear() override;

  // Inserts a source that lies in the port's buffer, given its survey. Returns false, with none of it
  // inserted, if even an empty device has no room.
  template <typename Source>
  bool insert(const Source& source, const Findings& survey, const std::shared_ptr<Port>& port,
              RowSink& sink) {
    for (;;) {
      if (const std::shared_lock inserting(layout_mutex_); reserve(survey)) {
        settle(survey, port->run(Insert<Source>{source, destination(), port->findings()}, source.items()));
        return true;
      }
      if (const std::lock_guard alone(layout_mutex_); !make_room(survey, port, sink)) return false;
    }
  }

 private:
  const LaneState& state(Lane lane) const { return lanes_[static_cast<size_t>(lane)]; }
  LaneState& state(Lane lane) { return lanes_[static_cast<size_t>(lane)]; }

  Destination destination() const;
  bool reserve(const Findings& survey);
  void settle(const Findings& survey, const Findings& growth);
  bool make_room(const Findings& survey, const std::shared_ptr<Port>& port, RowSink& sink);
  static void evict(LaneState& state, const std::shared_ptr<Port>& port, RowSink& sink);

  const Context context_;
  Ports& ports_;
  const size_t streams_;
  std::shared_mutex layout_mutex_;  // shared while kernels insert; held alone to move or free memory
  std::mutex reservation_mutex_;
  std::vector<LaneState> lanes_;
};

}  // namespace bitsift::gpu
