#include "cli/approximation.hpp"
#include "cli/command.hpp"
#include "cli/job_options.hpp"
#include "host/saved/format.hpp"
#include "pipelines/bloom_jobs.hpp"

namespace bitsift::cli {
namespace {

class Dedup final : public Command {
 public:
  void define(Options& options) override {
    common_.define_files(options);
    approximation_.define(options, "Remember keys in a Bloom filter, which drops a few new ones too");
    common_.define_keys(options);
    common_.define_records(options);
    common_.define_running(options);
  }
  void run(Console& console) override {
    const std::optional<double> rate = approximation_.rate();
    common_.run(console, [&](const Job& job, ByteSink& out) {
      return rate ? dedup_approx(job, *rate, out) : dedup(job, out);
    });
  }

 private:
  Approximation approximation_{0.001};
  JobOptions common_;
};

class Filter final : public Command {
 public:
  void define(Options& options) override {
    common_.define_files(options);
    options
        .value("--in", "SET", "A list with a key on each line, a saved bitmap or a saved Bloom filter",
               [this](auto& text) { set_ = text; })
        .required = true;
    options.flag("-v,--invert", inverts_, "Print the records whose key is not in SET");
    common_.define_keys(options);
    common_.define_records(options);
    common_.define_running(options);
  }
  void run(Console& console) override {
    if (saved_kind_of_file(set_)) common_.refuse_output_over(set_);
    common_.run(console, [this](const Job& job, ByteSink& out) { return filter(job, set_, inverts_, out); });
  }

 private:
  JobOptions common_;
  std::string set_;
  bool inverts_ = false;
};

constexpr auto kRecordCommands = std::to_array<CommandInfo>({
    {"dedup", "The first record of each key, in input order", "dedup --key email customers.csv",
     make_command<Dedup>},
    {"filter", "The records whose key is in a set, in input order",
     "filter --in blocked.txt --key ip access.log", make_command<Filter>},
});

}  // namespace

std::span<const CommandInfo> record_commands() { return kRecordCommands; }

}  // namespace bitsift::cli
