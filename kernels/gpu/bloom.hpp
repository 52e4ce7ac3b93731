#pragma once

#include "kernels/bloom/holder.hpp"
#include "kernels/gpu/port.hpp"

namespace bitsift::gpu {

// The filter, the hashes and `found` are all on the device.
void launch_bloom_add(Stream& stream, const BloomView& filter, const uint64_t* hashes, size_t keys);
void launch_bloom_probe(Stream& stream, const BloomView& filter, const uint64_t* hashes, size_t keys,
                        bool* found);

// Keeps a copy of the host's filter on the device. Null if there is no room.
std::unique_ptr<BloomHolder> hold_bloom(const BloomView& on_host, Ports& ports, DeviceBudget& budget);

}  // namespace bitsift::gpu
