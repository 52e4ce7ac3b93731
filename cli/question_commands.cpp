#include "cli/approximation.hpp"
#include "cli/command.hpp"
#include "cli/job_options.hpp"
#include "pipelines/bloom_jobs.hpp"

namespace bitsift::cli {
namespace {

// A command that prints rows of keys.
class Question : public Command {
 public:
  void define(Options& options) final {
    define_own(options);
    common.define_keys(options);
    common.define_rows(options);
    common.define_running(options);
  }
  void join(Cluster& cluster) final { common.job.resources.cluster = &cluster; }
  void run(Console& console) final {
    common.run(console, [this](const Job& job, ByteSink& out) { return answer(job, out); });
  }

 protected:
  virtual void define_own(Options& options) { common.define_files(options); }
  virtual Stats answer(const Job& job, ByteSink& out) = 0;

  JobOptions common;
};

class Top final : public Question {
  void define_own(Options& options) override {
    common.define_files(options);
    options.number("-k", k_, "How many keys (default 10)");
    common.define_sum(options);
  }
  Stats answer(const Job& job, ByteSink& out) override { return top(job, k_, out); }

  uint64_t k_ = 10;
};

class Count final : public Question {
  void define_own(Options& options) override {
    common.define_files(options);
    common.define_sum(options);
  }
  Stats answer(const Job& job, ByteSink& out) override { return count(job, out); }
};

class Distinct final : public Question {
  void define_own(Options& options) override {
    common.define_files(options);
    options.number("--min-count", min_count_, "Only keys seen at least so often");
    options.number("--max-count", max_count_, "Only keys seen at most so often");
  }
  Stats answer(const Job& job, ByteSink& out) override {
    if (min_count_ > max_count_) fail("--min-count is above --max-count, so no key could match");
    return distinct(job, min_count_, max_count_, out);
  }

  uint64_t min_count_ = 0;
  uint64_t max_count_ = kUnbounded;
};

class Once final : public Question {
  Stats answer(const Job& job, ByteSink& out) override { return distinct(job, 1, 1, out); }
};

class Sets final : public Question {
 public:
  explicit Sets(SetOperation operation) : operation_(operation) {}

 private:
  void define_own(Options& options) override {
    constexpr std::array kNames{"intersect", "union", "diff", "xor"};
    common.define_sets(options, kNames.at(static_cast<size_t>(operation_)));
    if (operation_ == SetOperation::kIntersect)
      approximation_.define(options, "Also print some keys that only the second input has");
  }
  Stats answer(const Job& job, ByteSink& out) override {
    const std::optional<double> rate = approximation_.rate();
    return rate ? intersect_approx(job, *rate, out) : combine_sets(job, operation_, out);
  }

  SetOperation operation_;
  Approximation approximation_{0.01};
};

constexpr auto kQuestionCommands = std::to_array<CommandInfo>({
    {"top", "The most frequent keys, with their counts", "top -k 20 -f 1 access.log", make_command<Top>},
    {"count", "Every key with its count", "count -f 9 access.log", make_command<Count>},
    {"distinct", "Each key once", "distinct --count -f 1 logs/", make_command<Distinct>},
    {"once", "The keys seen exactly once", "once --binary u32 ids.bin", make_command<Once>},
    {"intersect", "The keys in all inputs", "intersect monday/ tuesday/",
     make_command<Sets, SetOperation::kIntersect>},
    {"union", "The keys in any input", "union a.txt b.txt", make_command<Sets, SetOperation::kUnion>},
    {"diff", "The keys in the first input and no other", "diff -f 1 today.log older/",
     make_command<Sets, SetOperation::kDiff>},
    {"xor", "The keys in exactly one input", "xor a.txt b.txt", make_command<Sets, SetOperation::kXor>},
});

}  // namespace

std::span<const CommandInfo> question_commands() { return kQuestionCommands; }

}  // namespace bitsift::cli
