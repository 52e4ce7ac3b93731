#include "cli/command.hpp"
#include "cli/job_options.hpp"
#include "datagen/answers.hpp"
#include "datagen/generate.hpp"
#include "datagen/quantity.hpp"
#include "host/output/output_file.hpp"

namespace bitsift::cli {
namespace {

using datagen::Kind;
using datagen::parse_quantity;

enum class Answer { kTop, kDistinct, kOnce, kShared };

constexpr Choices<Kind, 5> kKinds = {{{"log", Kind::kLog},
                                      {"jsonl", Kind::kJsonl},
                                      {"ips", Kind::kIps},
                                      {"ints", Kind::kInts},
                                      {"queries", Kind::kQueries}}};
constexpr Choices<Answer, 4> kAnswers = {{{"top", Answer::kTop},
                                          {"distinct", Answer::kDistinct},
                                          {"once", Answer::kOnce},
                                          {"shared", Answer::kShared}}};
constexpr Choices<unsigned, 2> kWidths = {{{"32", 32}, {"63", 63}}};

class Gen final : public Command {
 public:
  void define(Options& options) override {
    options
        .value("KIND", names(kKinds), "What to generate",
               [this](auto& text) { data_.kind = choose("gen", text, kKinds); })
        .required = true;
    options.number("--rows", data_.rows, "How many rows, such as 5000, 1e10 or 2.5M").required = true;
    options.number("--seed", data_.seed, "Another seed draws other rows from the same keys (default 1)");
    options.value("--distinct", "D",
                  "How many keys are possible (default: 4M for logs, every value for ints, else 10M)",
                  [this](auto& text) { data_.distinct = parse_quantity("--distinct", text); });
    options.value("--skew", "Z", "Zipf exponent of the keys; 0 is flat (default: 1 for logs, else 0)",
                  [this](auto& text) {
                    data_.skew = parse_real(text);
                    if (!data_.skew) fail("--skew '{}': expected a number, such as 0 or 1.1", text);
                  });
    options.choice("--bits", data_.bits, kWidths, "The width of ints (default 32)");
    options.choice("--binary", data_.encoding, kBinaries, "Write ints as raw little-endian integers");
    options.choice("--answer", answer_, kAnswers, "Print the true answer in place of the data");
    options.value("--other-seed", "S", "The seed of the other input, for --answer shared",
                  [this](auto& text) { other_seed_ = parse_quantity("--other-seed", text); });
    define_output(options, output_path_);
    define_limits(options, resources_);
  }

  void run(Console& /*console*/) override {
    if (other_seed_ && answer_ != Answer::kShared) fail("--other-seed is only for --answer shared");
    OutputFile out(output_path_);
    const datagen::Resources resources{resources_.threads_or_default(), resources_.memory_or_default()};
    answer_ ? out.write(answer(resources)) : generate(data_, resources, out);
    out.commit();
  }

 private:
  std::string answer(const datagen::Resources& resources) const {
    if (answer_ == Answer::kTop) return top_keys(data_, resources);
    if (answer_ == Answer::kDistinct) return fmt::format("{}\n", count_distinct(data_, resources));
    if (answer_ == Answer::kOnce) return fmt::format("{}\n", count_once(data_, resources));
    if (!other_seed_) fail("--answer shared needs the seed of the other input; add --other-seed S");
    return fmt::format("{}\n", count_shared(data_, *other_seed_, resources));
  }

  datagen::Dataset data_;
  std::optional<Answer> answer_;
  std::optional<uint64_t> other_seed_;
  std::string output_path_;
  Resources resources_;
};

constexpr CommandInfo kGenCommand{"gen", "Seeded test data with known answers",
                                  "gen log --rows 10M -o access.log", make_command<Gen>};

}  // namespace

std::span<const CommandInfo> gen_commands() { return {&kGenCommand, 1}; }

}  // namespace bitsift::cli
