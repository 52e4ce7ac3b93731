#include "kernels/cpu/backend.hpp"

#include "kernels/cpu/combiner.hpp"
#include "kernels/cpu/parser.hpp"

namespace bitsift::cpu {
namespace {

class CpuScanner final : public Scanner {
 public:
  CpuScanner(const Context& context, std::span<char> memory) : parser_(context), combiner_(context, memory) {}

  ScanReport scan(const Chunk& chunk, const Recipe& recipe, RowSink& sink) override {
    SinkOf combine([&](const Rows& rows) { combiner_.add(rows, sink); });
    return parser_.parse(chunk, recipe, combine);
  }

  void flush(RowSink& sink) override { combiner_.flush(sink); }

 private:
  Parser parser_;
  Combiner combiner_;
};

// The host's partitions are the CPU's own, so it keeps nothing apart from them.
class CpuIntake final : public Intake {
 public:
  explicit CpuIntake(const Context& context) : context_(context) {}

  std::unique_ptr<Scanner> make_scanner(Hasher hasher, std::span<char> memory) override {
    return std::make_unique<CpuScanner>(Context{context_.aggregate, hasher, context_.tails}, memory);
  }

 private:
  Context context_;
};

class CpuBackend final : public Backend {
 public:
  // A chunk stays in L2 from the read to the scatter.
  Traits traits() const override { return {.name = "cpu", .chunk_bytes = size_t{256} << 10}; }
  std::unique_ptr<Intake> make_intake(const Context& context) override {
    return std::make_unique<CpuIntake>(context);
  }
};

}  // namespace

std::unique_ptr<Backend> make_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace bitsift::cpu
