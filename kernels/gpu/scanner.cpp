#include "kernels/gpu/scanner.hpp"

#include <numeric>
#include <optional>

#include "kernels/cpu/parser.hpp"
#include "kernels/cpu/records.hpp"

namespace bitsift::gpu {
namespace {

// Gathers rows in a port's pinned buffer, and inserts them when it is full.
class Stager final : public RowSink {
 public:
  Stager(DeviceIntake& intake, const std::shared_ptr<Port>& port, RowSink& host)
      : intake_(intake), port_(port), host_(host), buffer_(port->staged_rows(), port->sizes().rows_bytes) {}

  void add(const Rows& rows) override {
    for (size_t row = 0; row < rows.size; ++row) {
      const std::string_view text = rows.lane == Lane::kBytes ? rows.texts[row] : "";
      if (is_shortened(text)) {  // only the host can compare its tail
        host_.add({.size = 1, .texts = &text, .payload = rows.payload_of(row)});
        continue;
      }
      if ((count_ + 1) * sizeof(RowSource::Row) + text.size() > texts_start_) flush();
      texts_start_ -= text.copy(buffer_.data() + texts_start_ - text.size(), text.size());
      const RowSource::Row staged{rows.lane == Lane::kBytes ? texts_start_ : rows.integers[row],
                                  rows.payload_of(row), static_cast<uint32_t>(text.size()), rows.lane};
      store(buffer_.data() + count_++ * sizeof staged, staged);
    }
  }

  void flush() {
    if (count_ == 0) return;
    port_->stream().copy(port_->in(), buffer_.data(), count_ * sizeof(RowSource::Row));
    port_->stream().copy(port_->in() + texts_start_, buffer_.data() + texts_start_,
                         buffer_.size() - texts_start_);
    const RowSource source{port_->in(), count_};
    const Findings survey = port_->run(Survey<RowSource>{source, port_->findings()}, source.items());
    if (!intake_.insert(source, survey, port_, host_)) fail_for_device_memory();
    count_ = 0;
    texts_start_ = buffer_.size();
  }

 private:
  DeviceIntake& intake_;
  const std::shared_ptr<Port>& port_;
  RowSink& host_;
  const std::span<char> buffer_;
  uint32_t count_ = 0;
  size_t texts_start_ = buffer_.size();
};

class DeviceScanner final : public Scanner {
 public:
  DeviceScanner(const Context& context, Ports& ports, DeviceIntake& intake)
      : ports_(ports), intake_(intake), parser_(context) {}

  ScanReport scan(const Chunk& chunk, const Recipe& recipe, RowSink& sink) override {
    const std::shared_ptr<Port> port = ports_.borrow();
    if (auto report = parse_on_device(chunk, recipe, port, sink)) return *report;
    Stager stager(intake_, port, sink);
    ScanReport report = parser_.parse(chunk, recipe, stager);
    stager.flush();
    return report;
  }

  void flush(RowSink& /*sink*/) override {}  // the intake keeps the rows, not the scanner

 private:
  std::optional<ScanReport> parse_on_device(const Chunk& chunk, const Recipe& recipe,
                                            const std::shared_ptr<Port>& port, RowSink& sink) {
    if (!recipe.plain || chunk.bytes.size() > port->sizes().in_bytes) {
      return std::nullopt;
    }
    port->stream().copy(port->in(), chunk.bytes.data(), chunk.bytes.size());
    const auto size = static_cast<uint32_t>(chunk.bytes.size());
    const Framing& framing = recipe.framing;
    const Recipe::Plain& plain = *recipe.plain;

    const auto send = [&]<typename Source>(const Source& source) -> std::optional<ScanReport> {
      const Findings survey = port->run(Survey<Source>{source, port->findings()}, source.items());
      if (survey.for_host > 0 || !intake_.insert(source, survey, port, sink)) return std::nullopt;
      ScanReport report{.lines = survey.lines,
                        .records = std::accumulate(survey.keys, survey.keys + kLaneCount, survey.keyless)};
      if (survey.keyless > 0) {
        const std::string_view before = chunk.bytes.substr(0, ~survey.first_keyless_inverted);
        report.keyless = {survey.keyless, cpu::count_bytes(before, framing.line_end), plain.keyless_cause};
      }
      return report;
    };
    if (framing.binary != Binary::kNone) {
      return send(BinarySource{port->in(), size / framing.width(), framing.binary, chunk.payload});
    }
    return send(
        TextSource{.text = port->in(),
                   .size = size,
                   .line_end = framing.line_end,
                   .split = framing.split.value_or(framing.line_end),
                   .field = plain.field,
                   .rule = {.at_blanks = !plain.delimiter, .delimiter = plain.delimiter.value_or(' ')},
                   .type = recipe.type,
                   .payload = chunk.payload});
  }

  Ports& ports_;
  DeviceIntake& intake_;
  cpu::Parser parser_;
};

}  // namespace

std::unique_ptr<Scanner> make_scanner(const Context& context, Ports& ports, DeviceIntake& intake) {
  return std::make_unique<DeviceScanner>(context, ports, intake);
}

}  // namespace bitsift::gpu
