#include <numeric>

#include "bench/builtin/rig.hpp"
#include "kernels/gpu/bloom.hpp"
#include "kernels/gpu/lane_reader.hpp"
#include "pipelines/backends.hpp"

namespace bitsift::bench {
namespace {

using gpu::kProbesPerItem;

// Only answers come back through the port.
constexpr gpu::PortSizes kPortSizes{.rows_bytes = 128 * kKiB};

uint64_t* words_of(const gpu::Memory& memory) { return reinterpret_cast<uint64_t*>(memory.get()); }

class DeviceRig final : public Rig {
 public:
  explicit DeviceRig(std::unique_ptr<gpu::Device> device)
      : device_(std::move(device)), port_(std::make_shared<gpu::Port>(*device_, kPortSizes)) {}

  std::optional<double> probe(Probe probe, size_t bytes, uint64_t accesses) override {
    const gpu::Memory memory = allocate(bytes);
    const gpu::RandomWords walk{words_of(memory), bytes / 8};
    const size_t items = bytes / 8 / kProbesPerItem;
    if (probe == Probe::kReadInOrder) return time(gpu::ReadInOrder{walk.words, items}, items);
    if (probe == Probe::kReadAtRandom) return time(gpu::ReadAtRandom{walk}, accesses / kProbesPerItem);
    if (probe == Probe::kUpdateAtRandom) return time(gpu::UpdateAtRandom{walk}, accesses / kProbesPerItem);
    const gpu::Memory host = device_->allocate_pinned(bytes);
    std::memset(host.get(), 0, bytes);
    return probe == Probe::kToDevice ? time_copy(memory.get(), host.get(), bytes)
                                     : time_copy(host.get(), memory.get(), bytes);
  }

  Timing parse(std::span<char> text, const KeySpec& spec) override {
    const Upload input = upload(text);
    const gpu::TextSource source = text_source(input, spec);
    gpu::Findings found;
    const double seconds = best_seconds(
        [&] { found = port_->run(gpu::Survey<gpu::TextSource>{source, port_->findings()}, source.items()); });
    uint64_t answer = found.lines;
    for (const Lane lane : kLanes) answer += parse_digest(lane, found.keys[static_cast<size_t>(lane)]);
    return {seconds, answer, input.seconds};
  }

  Timing insert(const Keys& keys, const Aggregate& aggregate, const Selection& selection) override {
    const Upload input = upload(keys);
    const KeySpec spec = keys.spec();
    gpu::DeviceBudget budget(*device_, kUnbounded);
    gpu::LaneState state(keys.lane, aggregate, {1}, budget);
    // A table of integers ends a quarter full, as on the CPU. Racing threads may each store the same text,
    // so there must be room for every row's.
    const gpu::Need need{keys.lane == Lane::kBytes ? keys.possible : 2 * keys.possible, keys.most_bytes(),
                         static_cast<uint32_t>(keys.possible - 1)};
    gpu::Destination destination;
    const auto reset = [&] {
      state.clear();
      if (!state.grow(need, *port_)) gpu::fail_for_device_memory();
      destination.state = {aggregate, {1}, state.heap()};
      destination.lanes[static_cast<size_t>(keys.lane)] = state.view();
    };
    const auto fill = [&]<typename Source>(const Source& source) {
      return best_seconds(reset, [&] {
        port_->run(gpu::Insert<Source>{source, destination, port_->findings()}, source.items());
      });
    };
    const double seconds = keys.lane == Lane::kBytes
                               ? fill(text_source(input, spec))
                               : fill(gpu::BinarySource{input.memory.get(), static_cast<uint32_t>(keys.rows),
                                                        spec.framing.binary});

    Digest digest;
    for (size_t partition = 0; partition < gpu::LaneReader::partitions(state); ++partition) {
      gpu::LaneReader(state, partition, port_).drain({.selection = selection, .with_payloads = true}, digest);
    }
    return {seconds, digest.value, input.seconds};
  }

  Timing test(const Keys& keys) override {
    const Upload input = upload(keys);
    const gpu::Memory bitset = random_words(keys.possible / 8);
    const size_t items = keys.rows / kProbesPerItem;
    const gpu::Memory hits = allocate(items);
    const double seconds = time(gpu::TestBits{{words_of(bitset)},
                                              reinterpret_cast<const uint32_t*>(input.memory.get()),
                                              items,
                                              reinterpret_cast<uint8_t*>(hits.get())},
                                items);
    return {seconds, sum_of_bytes(hits, items), input.seconds};
  }

  std::pair<Timing, Timing> bloom(const BloomShape& shape, uint64_t keys) override {
    const gpu::Memory hashes = random_words(2 * keys * sizeof(uint64_t));
    const gpu::Memory words = allocate(shape.bytes());
    const gpu::Memory found = allocate(keys);
    const BloomView filter(shape, words.get());
    gpu::Stream& stream = port_->stream();
    const double adding = best_seconds([&] {
      gpu::launch_bloom_add(stream, filter, words_of(hashes), keys);
      stream.wait();
    });
    const double probing = best_seconds([&] {
      gpu::launch_bloom_probe(stream, filter, words_of(hashes) + keys / 2, keys,
                              reinterpret_cast<bool*>(found.get()));
      stream.wait();
    });
    return {{adding}, {probing, sum_of_bytes(found, keys)}};
  }

  Timing select(size_t bytes, State state) override {
    const gpu::Memory plane = random_words(bytes);
    const Aggregate aggregate{state, state == State::kInputs ? 2U : 1U};
    const uint64_t wanted = state == State::kInputs ? 0b11 : 1;
    const size_t words = bytes / 8 / aggregate.inputs;
    const gpu::SelectWords kernel{words_of(plane),  words,   aggregate,
                                  {wanted, wanted}, nullptr, port_->findings()};
    uint64_t chosen = 0;
    const double seconds = best_seconds([&] { chosen = port_->run(kernel, words).chosen; });
    return {seconds, chosen};
  }

 private:
  struct Upload {
    gpu::Memory memory;
    size_t size;
    double seconds;
  };

  static gpu::TextSource text_source(const Upload& input, const KeySpec& spec) {
    return {.text = input.memory.get(),
            .size = static_cast<uint32_t>(input.size),
            .field = spec.fields.empty() ? 0 : spec.fields.front(),
            .rule = {.at_blanks = true}};
  }

  // Zeroed, and so resident.
  gpu::Memory allocate(size_t bytes) {
    gpu::Memory memory = device_->allocate(bytes);
    if (!memory) gpu::fail_for_device_memory();
    port_->stream().zero(memory.get(), bytes);
    port_->stream().wait();
    return memory;
  }

  uint64_t sum_of_bytes(const gpu::Memory& memory, size_t bytes) {
    const Pages copy(bytes);
    port_->stream().copy(copy.data(), memory.get(), bytes);
    port_->stream().wait();
    return std::accumulate(copy.data(), copy.data() + bytes, uint64_t{0});
  }

  gpu::Memory random_words(size_t bytes) {
    gpu::Memory memory = allocate(bytes);
    port_->stream().launch(gpu::FillWords{words_of(memory)}, bytes / 8);
    port_->stream().wait();
    return memory;
  }

  Upload upload(std::span<char> bytes) {
    const gpu::Memory pinned = device_->pin(bytes);
    const gpu::Memory memory = allocate(bytes.size() + kPadding);
    return {memory, bytes.size(), time_copy(memory.get(), bytes.data(), bytes.size())};
  }

  Upload upload(const Keys& keys) {
    const Pages host(keys.most_bytes() + kPadding);
    host.prefer_huge_pages();
    return upload(host.span().first(keys.write(0, 1, host.data()).size()));
  }

  double time(const gpu::Kernel& kernel, size_t items) {
    return best_seconds([&] {
      port_->stream().launch(kernel, items);
      port_->stream().wait();
    });
  }

  double time_copy(void* to, const void* from, size_t bytes) {
    return best_seconds([&] {
      port_->stream().copy(to, from, bytes);
      port_->stream().wait();
    });
  }

  const std::unique_ptr<gpu::Device> device_;
  const std::shared_ptr<gpu::Port> port_;
};

}  // namespace

std::unique_ptr<Rig> make_device_rig(BackendChoice choice, unsigned threads) {
  return std::make_unique<DeviceRig>(open_device(choice, threads));
}

}  // namespace bitsift::bench
