#include "kernels/gpu/backend.hpp"

#include <algorithm>
#include <bit>

#include "kernels/gpu/bloom.hpp"
#include "kernels/gpu/intake.hpp"

namespace bitsift::gpu {
namespace {

constexpr size_t kLeastChunkBytes = size_t{16} << 10;  // a few of the longest rows
constexpr size_t kMostRowsBytes = size_t{2} << 20;
constexpr size_t kMostStreams = 32;  // enough to keep the link and the kernels busy
// A byte of a chunk may need this many on the device, for its port and for the room reserved for its keys.
constexpr uint64_t kDeviceBytesPerChunkByte = 32;

size_t streams_for(const BackendSetup& setup) {
  return std::min({size_t{setup.workers}, kMostStreams,
                   setup.device_bytes / kDeviceBytesPerChunkByte / kLeastChunkBytes});
}

PortSizes port_sizes_for(const BackendSetup& setup) {
  const size_t affordable =
      std::bit_floor(setup.device_bytes / kDeviceBytesPerChunkByte / streams_for(setup));
  const size_t chunk_bytes =
      std::max(kLeastChunkBytes, std::min(affordable, std::bit_floor(setup.most_chunk_bytes)));
  return {chunk_bytes, std::min(chunk_bytes, kMostRowsBytes)};
}

class DeviceBackend final : public Backend {
 public:
  DeviceBackend(std::unique_ptr<Device> device, const BackendSetup& setup)
      : setup_(setup),
        streams_(streams_for(setup)),
        sizes_(port_sizes_for(setup)),
        device_(std::move(device)),
        ports_(*device_, sizes_, streams_),
        budget_(*device_, setup.device_bytes - streams_ * sizes_.device_bytes()) {}

  Traits traits() const override {
    return {.name = setup_.name,
            .chunk_bytes = sizes_.in_bytes,
            .host_bytes = setup_.other_host_bytes + streams_ * sizes_.pinned_bytes(),
            .most_workers = static_cast<unsigned>(streams_),
            .keeps_keys = true};
  }

  std::unique_ptr<Intake> make_intake(const Context& context) override {
    return std::make_unique<DeviceIntake>(context, ports_, streams_, budget_);
  }

  std::unique_ptr<BloomHolder> hold_bloom(const BloomView& filter) override {
    return gpu::hold_bloom(filter, ports_, budget_);
  }

  std::shared_ptr<void> pin(std::span<char> buffer) override { return device_->pin(buffer); }

 private:
  const BackendSetup setup_;
  const size_t streams_;
  const PortSizes sizes_;
  const std::unique_ptr<Device> device_;
  Ports ports_;
  DeviceBudget budget_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(std::unique_ptr<Device> device, const BackendSetup& setup) {
  return std::make_unique<DeviceBackend>(std::move(device), setup);
}

}  // namespace bitsift::gpu
