#include "kernels/gpu/intake.hpp"

#include <algorithm>

#include "kernels/gpu/lane_reader.hpp"
#include "kernels/gpu/scanner.hpp"

namespace bitsift::gpu {
namespace {

Need need_of(const Findings& findings, Lane lane, uint64_t times = 1) {
  const auto index = static_cast<size_t>(lane);
  return {times * findings.keys[index], lane == Lane::kBytes ? times * findings.heap_bytes : 0,
          findings.low_bits[index]};
}

}  // namespace

DeviceIntake::DeviceIntake(const Context& context, Ports& ports, size_t streams, DeviceBudget& budget)
    : context_(context), ports_(ports), streams_(streams) {
  for (const Lane lane : kLanes) lanes_.emplace_back(lane, context.aggregate, context.hasher, budget);
}

std::unique_ptr<Scanner> DeviceIntake::make_scanner(Hasher /*hasher*/, std::span<char> /*memory*/) {
  return gpu::make_scanner(context_, ports_, *this);
}

void DeviceIntake::close_to_new_keys() {
  for (LaneState& lane : lanes_) lane.close_to_new_keys();
}

size_t DeviceIntake::partitions(Lane lane) const { return LaneReader::partitions(state(lane)); }

std::unique_ptr<Reduced> DeviceIntake::open(Lane lane, size_t partition) {
  return std::make_unique<LaneReader>(state(lane), partition, ports_.borrow());
}

void DeviceIntake::hand_over(Lane lane, size_t partition, RowSink& sink) {
  LaneReader(state(lane), partition, ports_.borrow()).hand_over(sink);
}

void DeviceIntake::clear() {
  for (LaneState& lane : lanes_) lane.clear();
}

Destination DeviceIntake::destination() const {
  Destination all{{context_.aggregate, context_.hasher, state(Lane::kBytes).heap()}};
  std::ranges::transform(lanes_, all.lanes, &LaneState::view);
  return all;
}

bool DeviceIntake::reserve(const Findings& survey) {
  const std::lock_guard lock(reservation_mutex_);
  if (!std::ranges::all_of(lanes_, [&](auto& each) { return each.has_room(need_of(survey, each.lane())); })) {
    return false;
  }
  for (LaneState& each : lanes_) each.reserve(need_of(survey, each.lane()));
  return true;
}

void DeviceIntake::settle(const Findings& survey, const Findings& growth) {
  const std::lock_guard lock(reservation_mutex_);
  for (LaneState& each : lanes_) each.settle(need_of(survey, each.lane()), need_of(growth, each.lane()));
}

bool DeviceIntake::make_room(const Findings& survey, const std::shared_ptr<Port>& port, RowSink& sink) {
  const auto grow_all = [&](uint64_t times) {
    return std::ranges::all_of(
        lanes_, [&](auto& each) { return each.grow(need_of(survey, each.lane(), times), *port); });
  };
  while (!grow_all(1)) {
    LaneState& largest = *std::ranges::max_element(lanes_, {}, &LaneState::bytes_in_use);
    if (largest.bytes_in_use() > 0) {
      evict(largest, port, sink);
      continue;
    }
    clear();  // the lanes may hold room made for other rows
    return grow_all(1);
  }
  grow_all(streams_);  // where it can be had, room for such rows from every stream lets all insert at once
  return true;
}

void DeviceIntake::evict(LaneState& state, const std::shared_ptr<Port>& port, RowSink& sink) {
  for (size_t partition = 0; partition < LaneReader::partitions(state); ++partition) {
    LaneReader(state, partition, port).hand_over(sink);
  }
  state.clear();
}

}  // namespace bitsift::gpu
