#include <unistd.h>

#include "bench/builtin/bench.hpp"
#include "cli/command.hpp"
#include "cli/job_options.hpp"
#include "host/output/output_file.hpp"

namespace bitsift::cli {
namespace {

class Bench final : public Command {
 public:
  void define(Options& options) override {
    options.value("--scale", "F", "Multiply the largest sizes by F (default 1)", [this](auto& text) {
      constexpr double kMostScale = 1024;
      scale_ = parse_real(text).value_or(0);
      if (scale_ > 0 && scale_ <= kMostScale) return;
      fail("--scale '{}': expected a number above 0 and up to {}, such as 0.1 or 8", text, kMostScale);
    });
    options.value("--html", "FILE", "Also write a page of charts", [this](auto& text) { html_path_ = text; });
    options.flag("--json", json_, "Print JSON Lines");
    define_output(options, output_path_);
    define_resources(options, resources_);
  }

  void run(Console& console) override {
    OutputFile out(output_path_);
    std::optional<OutputFile> page;  // opened first, so that a bad path does not cost a whole run
    if (!html_path_.empty()) page.emplace(html_path_);
    const bench::Report report = bench::run(resources_, scale_, [&](const std::string& stage) {
      if (::isatty(STDERR_FILENO) != 0) console.say(stage);
    });
    if (page) {
      page->write(to_html(report));
      page->commit();
    }
    out.write(json_ ? to_json_lines(report) : to_table(report));
    out.commit();
  }

 private:
  Resources resources_;
  double scale_ = 1;
  std::string html_path_;
  std::string output_path_;
  bool json_ = false;
};

constexpr CommandInfo kBenchCommand{"bench", "Time each kernel and job on every backend",
                                    "bench --html report.html", make_command<Bench>};

}  // namespace

std::span<const CommandInfo> bench_commands() { return {&kBenchCommand, 1}; }

}  // namespace bitsift::cli
