#include <cmath>

#include "cli/command.hpp"
#include "cli/job_options.hpp"
#include "datagen/quantity.hpp"
#include "host/bloom/owned.hpp"
#include "host/size.hpp"
#include "pipelines/bitmap/parts.hpp"
#include "pipelines/bloom_jobs.hpp"

namespace bitsift::cli {
namespace {

constexpr Choices<BloomLayout, 3> kLayouts = {{{"block", BloomLayout::kBlock},
                                               {"classic", BloomLayout::kClassic},
                                               {"textbook", BloomLayout::kTextbook}}};
constexpr Choices<BloomKey, 3> kFunnels = {
    {{"int", BloomKey::kInt32}, {"long", BloomKey::kInt64}, {"string", BloomKey::kText}}};
constexpr Choices<bool, 1> kForeignFormats = {{{"guava", true}}};

// Returns --capacity.
Option& define_request(Options& options, BloomRequest& request, std::string capacity_help) {
  options.group("The filter");
  Option& capacity = options.value("--capacity", "N", std::move(capacity_help), [&request](auto& text) {
    request.capacity = datagen::parse_quantity("--capacity", text);
    if (request.capacity == 0) fail("--capacity 0: give at least 1");
  });
  options.value("--fpr", "P", "The rate of false positives (default 0.01)",
                [&request](auto& text) { request.rate = parse_rate(text); });
  options.choice("--layout", request.options.layout, kLayouts,
                 "Default: block, or classic where it saves much space");
  options.flag("--counting", request.options.counting, "Keep counters, so that keys can be removed");
  return capacity;
}

void define_filter_output(Options& options, std::string& path) {
  define_output(options, path).required = true;
}

void print(const BloomInfo& info, bool is_built, bool json, ByteSink& out) {
  std::string text;
  const auto line = [&](std::string name, const std::string& for_json, const std::string& for_people) {
    if (!json) text += fmt::format("{:<16}{}\n", name, for_people);
    std::ranges::replace(name, ' ', '_');
    if (json) text += fmt::format(R"({}"{}":{})", text.empty() ? '{' : ',', name, for_json);
  };
  const auto word = [&](const char* name, std::string_view value) {
    line(name, fmt::format(R"("{}")", value), std::string(value));
  };
  const auto number = [&](const char* name, const std::string& value) { line(name, value, value); };
  word("layout", name_of(info.layout));
  line("counting", fmt::to_string(info.counting), info.counting ? "yes" : "no");
  if (is_built) word("key type", name_of(info.key));
  if (info.prefix) word("prefix", fmt::format("{},{}", info.prefix->ipv4, info.prefix->ipv6));
  number("capacity", fmt::to_string(info.capacity));
  number("target rate", fmt::format("{:.3g}", info.target_rate));
  line("bytes", fmt::to_string(info.bytes), fmt::format("{} ({})", info.bytes, format_size(info.bytes)));
  number("bits per key",
         fmt::format("{:.1f}", 8 * static_cast<double>(info.bytes) /
                                   static_cast<double>(std::max<uint64_t>(info.capacity, 1))));
  number("cells", fmt::to_string(info.cells));
  number("hashes", fmt::to_string(info.cells_per_key));
  number("fill", fmt::format("{:.4f}", info.fill));
  if (is_built && std::isfinite(info.keys)) number("estimated keys", fmt::format("{:.0f}", info.keys));
  if (!std::isfinite(info.keys)) line("estimated keys", "null", "too many to tell");
  number(is_built ? "present rate" : "rate when full", fmt::format("{:.3g}", info.rate));
  out.write(json ? text + "}\n" : text);
}

class Build final : public Command {
  void define(Options& options) override {
    common_.define_files(options);
    define_filter_output(options, path_);
    define_request(options, request_, "The distinct keys that it must hold (default: those of the input)");
    options.choice("--funnel", request_.key, kFunnels, "Hash keys as this funnel of Guava does");
    common_.define_keys(options);
    common_.define_running(options);
  }
  void run(Console& console) override {
    common_.run(console,
                [&](const Job& job, ByteSink& /*out*/) { return build_bloom(job, request_, path_); });
  }

  JobOptions common_;
  BloomRequest request_;
  std::string path_;
};

template <auto kUpdate>
class Update final : public Command {
  void define(Options& options) override {
    options.operand("FILTER", path_, "A saved Bloom filter");
    common_.define_files(options);
    common_.define_keys(options);
    common_.define_running(options);
  }
  void run(Console& console) override {
    common_.run(console, [&](const Job& job, ByteSink& /*out*/) { return kUpdate(job, path_); });
  }

  JobOptions common_;
  std::string path_;
};

class Probe final : public Command {
  void define(Options& options) override {
    options.operand("FILTER", path_, "A saved Bloom filter");
    common_.define_files(options);
    options.flag("-v,--invert", inverts_, "Print the records whose key is certainly not in it");
    common_.define_keys(options);
    common_.define_records(options);
    common_.define_running(options);
  }
  void run(Console& console) override {
    common_.refuse_output_over(path_);
    common_.run(console,
                [&](const Job& job, ByteSink& out) { return probe_bloom(job, path_, inverts_, out); });
  }

  JobOptions common_;
  std::string path_;
  bool inverts_ = false;
};

// A command that reads no keys.
class WholeFilters : public Command {
 protected:
  virtual void define_own(Options& options) = 0;
  virtual void act(const Resources& resources, ByteSink& out) = 0;

  void define_description(Options& options) {
    options.flag("--json", common.json, "Print one JSON object");
    define_output(options, common.output_path);
  }

  JobOptions common;

 private:
  void define(Options& options) final {
    define_own(options);
    common.define_running(options);
  }
  void run(Console& console) final {
    common.run(console, [this](const Job& job, ByteSink& out) {
      return run_alone(job, [&] { act(job.resources, out); });
    });
  }
};

class Merge final : public WholeFilters {
  void define_own(Options& options) override {
    options
        .operands("FILTER", arguments_,
                  "Saved filters of one capacity, rate, layout and key type, or directories of them")
        .required = true;
    define_filter_output(options, out_);
  }
  void act(const Resources& resources, ByteSink& /*out*/) override {
    merge_blooms(list_all_files(arguments_, "saved filter"), out_, resources);
  }

  std::vector<std::string> arguments_;
  std::string out_;
};

class Info final : public WholeFilters {
  void define_own(Options& options) override {
    options.operand("FILTER", path_, "A saved Bloom filter");
    define_description(options);
  }
  void act(const Resources& resources, ByteSink& out) override {
    common.refuse_output_over(path_);
    print(describe_bloom(path_, resources), true, common.json, out);
  }

  std::string path_;
};

class Size final : public WholeFilters {
  void define_own(Options& options) override {
    define_description(options);
    define_request(options, request_, "The distinct keys that it must hold").required = true;
  }
  void act(const Resources& /*resources*/, ByteSink& out) override {
    print(foresee_bloom(request_), false, common.json, out);
  }

  BloomRequest request_;
};

template <bool kImports>
class Convert final : public WholeFilters {
  void define_own(Options& options) override {
    options.operand("IN", path_,
                    kImports ? "What Guava's writeTo wrote" : "A saved filter of the classic layout");
    options.choice("--as", is_guava_, kForeignFormats, "The other program's format").required = true;
    options.choice("--funnel", key_, kFunnels, "The funnel that the Java program uses");
    define_filter_output(options, out_);
  }
  void act(const Resources& resources, ByteSink& /*out*/) override {
    if (!kImports) return export_guava(path_, key_, out_, resources);
    if (!key_) fail("Guava's files do not say what their keys are; give --funnel {}", names(kFunnels));
    import_guava(path_, *key_, out_, resources);
  }

  std::string path_;
  std::string out_;
  bool is_guava_ = false;
  std::optional<BloomKey> key_;
};

constexpr auto kBloomCommands = std::to_array<CommandInfo>({
    {"bloom", "Bloom filters: small saved sets with a chosen rate of false positives",
     "bloom build seen.txt -o seen.bloom"},
    {"bloom build", "Save a filter of the keys", "bloom build --fpr 0.001 seen.txt -o seen.bloom",
     make_command<Build>},
    {"bloom probe", "The records whose key may be in a filter", "bloom probe -v seen.bloom today.txt",
     make_command<Probe>},
    {"bloom add", "Add keys to a filter", "bloom add seen.bloom today.txt",
     make_command<Update<add_to_bloom>>},
    {"bloom remove", "Take keys out of a counting filter", "bloom remove seen.bloom expired.txt",
     make_command<Update<remove_from_bloom>>},
    {"bloom merge", "Save a filter of the keys of several", "bloom merge a.bloom b.bloom -o all.bloom",
     make_command<Merge>},
    {"bloom info", "A filter's shape, fill, estimated keys and present rate", "bloom info seen.bloom",
     make_command<Info>},
    {"bloom size", "The size that a capacity and a rate need", "bloom size --capacity 1G --fpr 0.001",
     make_command<Size>},
    {"bloom import", "Read a filter of Guava", "bloom import --as guava --funnel long ids.guava -o ids.bloom",
     make_command<Convert<true>>},
    {"bloom export", "Write a filter for Guava", "bloom export --as guava ids.bloom -o ids.guava",
     make_command<Convert<false>>},
});

}  // namespace

std::span<const CommandInfo> bloom_commands() { return kBloomCommands; }

}  // namespace bitsift::cli
