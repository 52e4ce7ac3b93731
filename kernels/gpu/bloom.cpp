#include "kernels/gpu/bloom.hpp"

#include <algorithm>
#include <cstring>

namespace bitsift::gpu {
namespace {

// Each call borrows a port, so one worker's copies run beside another's kernel.
class DeviceBloom final : public BloomHolder {
 public:
  DeviceBloom(const BloomView& on_host, Memory memory, Ports& ports)
      : on_host_(on_host),
        memory_(std::move(memory)),
        filter_(on_host.shape(), memory_.get()),
        ports_(ports),
        hash_bytes_(hash_words(on_host.shape().layout) * sizeof(uint64_t)),
        batch_keys_(ports.borrow()->sizes().rows_bytes / hash_bytes_) {
    run([&](Port& port) { port.stream().copy(memory_.get(), on_host_.words(), bytes()); });
  }

  size_t batch_keys() const override { return batch_keys_; }

  void add(const uint64_t* hashes, size_t keys) override {
    for (size_t first = 0; first < keys; first += batch_keys_) {
      const size_t count = std::min(batch_keys_, keys - first);
      run([&](Port& port) {
        launch_bloom_add(port.stream(), filter_, send(port, hashes, first, count), count);
      });
    }
  }

  void probe(const uint64_t* hashes, size_t keys, bool* found) const override {
    for (size_t first = 0; first < keys; first += batch_keys_) {
      const size_t count = std::min(batch_keys_, keys - first);
      const auto done = run([&](Port& port) {
        launch_bloom_probe(port.stream(), filter_, send(port, hashes, first, count), count,
                           reinterpret_cast<bool*>(port.out()));
        port.stream().copy(port.results(), port.out(), count);
      });
      std::memcpy(found + first, done->results(), count);
    }
  }

  void clear() override {
    run([&](Port& port) { port.stream().zero(memory_.get(), bytes()); });
  }

  void write_back() override {
    run([&](Port& port) { port.stream().copy(on_host_.words(), memory_.get(), bytes()); });
  }

 private:
  uint64_t bytes() const { return filter_.shape().bytes(); }

  // Waits for what `enqueue` started.
  template <typename Enqueue>
  std::shared_ptr<Port> run(Enqueue enqueue) const {
    std::shared_ptr<Port> port = ports_.borrow();
    enqueue(*port);
    port->stream().wait();
    return port;
  }

  const uint64_t* send(Port& port, const uint64_t* hashes, size_t first, size_t count) const {
    std::memcpy(port.staged_rows(), hashes + first * hash_words(filter_.shape().layout), count * hash_bytes_);
    port.stream().copy(port.in(), port.staged_rows(), count * hash_bytes_);
    return reinterpret_cast<const uint64_t*>(port.in());
  }

  const BloomView on_host_;
  const Memory memory_;
  const BloomView filter_;
  Ports& ports_;
  const size_t hash_bytes_;
  const size_t batch_keys_;
};

}  // namespace

void launch_bloom_add(Stream& stream, const BloomView& filter, const uint64_t* hashes, size_t keys) {
  if (!filter.shape().is_bit_blocks()) return stream.launch(AddToCells{filter, hashes}, keys);
  stream.launch(AddToBlocks{filter, hashes}, keys * AddToBlocks::kThreadsPerKey);
}

void launch_bloom_probe(Stream& stream, const BloomView& filter, const uint64_t* hashes, size_t keys,
                        bool* found) {
  if (!filter.shape().is_bit_blocks()) return stream.launch(ProbeCells{filter, hashes, found}, keys);
  stream.launch(ProbeBlocks{filter, hashes, found}, keys);
}

std::unique_ptr<BloomHolder> hold_bloom(const BloomView& on_host, Ports& ports, DeviceBudget& budget) {
  Memory memory = budget.allocate(on_host.shape().bytes());
  return memory ? std::make_unique<DeviceBloom>(on_host, std::move(memory), ports) : nullptr;
}

}  // namespace bitsift::gpu
