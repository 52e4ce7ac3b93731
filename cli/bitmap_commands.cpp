#include <algorithm>
#include <charconv>

#include "cli/command.hpp"
#include "cli/job_options.hpp"
#include "host/bitmap/queries.hpp"
#include "host/bitmap/redis.hpp"
#include "pipelines/bitmap/parts.hpp"

namespace bitsift::cli {
namespace {

constexpr Choices<BitmapFormat, 3> kFormats = {{{"redis", BitmapFormat::kRedis},
                                                {"roaring", BitmapFormat::kRoaring},
                                                {"roaring64", BitmapFormat::kRoaring64}}};
constexpr Choices<BitmapType, 2> kBitmapTypes = {{{"int", BitmapType::kInteger}, {"ip", BitmapType::kIpv4}}};
// The complement is no BitmapOp.
constexpr Choices<std::optional<BitmapOp>, 6> kOps = {{{"and", BitmapOp::kAnd},
                                                       {"or", BitmapOp::kOr},
                                                       {"xor", BitmapOp::kXor},
                                                       {"diff", BitmapOp::kDiff},
                                                       {"one", BitmapOp::kOne},
                                                       {"not", std::nullopt}}};

class BitmapCommand : public Command {
 public:
  void define(Options& options) final {
    define_own(options);
    common.define_running(options);
  }
  void run(Console& console) override {
    common.refuse_output_over(path);
    common.run(console, [this](const Job& job, ByteSink& out) { return answer(job, out); });
  }

 protected:
  virtual void define_own(Options& options) = 0;
  virtual Stats answer(const Job& job, ByteSink& out) = 0;

  void define_bitmap(Options& options) { options.operand("BITMAP", path, "A saved bitmap"); }
  Option& define_new_bitmap(Options& options) {
    return options.value("-o,--output", "BITMAP", "Where to save it; it appears whole or not at all",
                         [this](auto& text) { path = text; });
  }
  void define_json(Options& options) { options.flag("--json", common.json, "Print JSON Lines"); }
  static void define_pair(Options& options, std::string name, std::string value, std::string help,
                          std::vector<std::string>& into) {
    const auto take = [&into](auto& word) { into.push_back(word); };
    options.value(std::move(name), std::move(value), std::move(help), take).words = 2;
  }
  void define_query(Options& options, std::vector<std::string>& range) {
    define_bitmap(options);
    define_pair(options, "--range", "LO HI", "Only the values from LO to HI, both included", range);
    define_json(options);
    define_output(options, common.output_path);
  }

  JobOptions common;
  std::string path;
};

class BitmapBuild final : public BitmapCommand {
  void define_own(Options& options) override {
    common.define_files(options);
    define_new_bitmap(options).required = true;
    common.define_keys(options);
  }
  Stats answer(const Job& job, ByteSink& /*out*/) override { return build_bitmap(job, path); }
};

class Access final : public BitmapCommand {
 public:
  explicit Access(BitAction action) : action_(action) {}

 private:
  void define_own(Options& options) override {
    define_bitmap(options);
    options.operands("VALUE", words_, "Integers, or IPv4 addresses");
    const auto take = [this](auto& text) { common.paths.push_back(text); };
    options.value("--from", "FILE", "Take values from FILE too; - is standard input", take).repeats = true;
    define_json(options);
    define_output(options, common.output_path);
    common.define_keys(options);
  }
  void run(Console& console) override {
    reads_files_ = !common.paths.empty();
    if (words_.empty() && !reads_files_) fail("give one or more values, or --from FILE");
    if (path == "-" && std::ranges::count(common.paths, "-") > 0)
      fail("standard input can be read only once");
    BitmapCommand::run(console);
  }
  Stats answer(const Job& given, ByteSink& out) override {
    Job job = given;
    if (const KeyType type = job.inputs.front().key.type; type == KeyType::kInt || type == KeyType::kIp) {
      for (const std::string& word : words_)
        parse_value(type == KeyType::kIp ? BitmapType::kIpv4 : BitmapType::kInteger, word);
    }
    if (!reads_files_) job.inputs.clear();
    return access_bits(job, action_, path, words_, out);
  }

  BitAction action_;
  std::vector<std::string> words_;
  bool reads_files_ = false;
};

// A question about the values of one bitmap, or those in a range.
class Query : public BitmapCommand {
 protected:
  void define_own(Options& options) override { define_query(options, range_words); }
  Stats answer(const Job& job, ByteSink& out) override {
    return run_alone(job, [&] {
      const BitmapFile file = open_bitmap(job, path);
      out.write(reply(file, parse_range(file.type(), range_words)));
    });
  }
  virtual std::string reply(const BitmapFile& file, ValueRange range) const = 0;

  std::vector<std::string> range_words;
};

class BitmapCount final : public Query {
  void define_own(Options& options) override {
    Query::define_own(options);
    define_pair(options, "--bytes", "START END", "Count in these bytes, as Redis BITCOUNT does", bytes_);
  }
  std::string reply(const BitmapFile& file, ValueRange range) const override {
    if (!bytes_.empty()) {
      if (!range_words.empty()) fail("give --range or --bytes, not both");
      range = values_in_bytes(file, parse_index(bytes_[0]), parse_index(bytes_[1]));
    }
    const uint64_t count = count_values(file, range);
    return common.json ? fmt::format("{{\"count\":{}}}\n", count) : fmt::format("{}\n", count);
  }
  static int64_t parse_index(const std::string& text) {
    int64_t index = 0;
    const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), index);
    if (status != std::errc{} || *end != '\0') fail("--bytes '{}': give an index such as 0 or -1", text);
    return index;
  }

  std::vector<std::string> bytes_;
};

class First final : public Query {
  void define_own(Options& options) override {
    Query::define_own(options);
    options.flag("--clear", clear_, "The first value that is absent, counting from 0 or from LO");
  }
  std::string reply(const BitmapFile& file, ValueRange range) const override {
    if (clear_ && range_words.empty()) range.low = 0;
    const std::optional<BitmapValue> first = clear_ ? first_absent(file, range) : first_present(file, range);
    if (!first) return {};
    const std::string text = format_value(file.type(), *first);
    return common.json ? fmt::format("{{\"key\":\"{}\"}}\n", text) : text + "\n";
  }

  bool clear_ = false;
};

class Streak final : public Query {
  std::string reply(const BitmapFile& file, ValueRange range) const override {
    const std::optional<ValueRange> streak = longest_streak(file, range);
    if (!streak) return {};
    const BitmapValue length = streak->high - streak->low + 1;
    const std::string start = format_value(file.type(), streak->low);
    return common.json ? fmt::format("{{\"count\":{},\"key\":\"{}\"}}\n", length, start)
                       : fmt::format("{}\t{}\n", length, start);
  }
};

class List final : public BitmapCommand {
  void define_own(Options& options) override {
    define_query(options, range_);
    options.flag("--count", common.job.only_count, "Print only the number of values");
  }
  Stats answer(const Job& job, ByteSink& out) override { return list_bitmap(job, path, range_, out); }

  std::vector<std::string> range_;
};

class BitmapInfo final : public BitmapCommand {
  void define_own(Options& options) override {
    define_bitmap(options);
    options.flag("--check", checks_, "Read and check every block first");
    define_json(options);
    define_output(options, common.output_path);
  }
  Stats answer(const Job& job, ByteSink& out) override {
    return run_alone(job, [&] {
      const BitmapFile file = open_bitmap(job, path);
      if (checks_) check_every_block(file);
      add_text("type", file.type() == BitmapType::kIpv4 ? "ip" : "int");
      add("count", count_values(file));
      if (const std::optional<ValueRange> extent = extent_of(file)) {
        add_text("min", format_value(file.type(), extent->low));
        add_text("max", format_value(file.type(), extent->high));
      }
      add("file_bytes", file.saved().file_bytes());
      add("redis_bytes", file.fields().redis_bytes);
      out.write(common.json ? fmt::format("{{{}}}\n", fmt::join(facts_, ","))
                            : fmt::format("{}\n", fmt::join(facts_, "\n")));
    });
  }
  void add(std::string_view name, const auto& value) {
    facts_.push_back(common.json ? fmt::format("\"{}\":{}", name, value)
                                 : fmt::format("{}\t{}", name, value));
  }
  void add_text(std::string_view name, const std::string& text) {
    add(name, common.json ? '"' + text + '"' : text);
  }

  bool checks_ = false;
  std::vector<std::string> facts_;
};

class Op final : public BitmapCommand {
  void define_own(Options& options) override {
    options.operand("OP", name_, "One of " + names(kOps));
    options.operands("BITMAP", common.paths, "Saved bitmaps, or directories of them").required = true;
    define_new_bitmap(options);
    options.flag("--count", common.job.only_count, "Print the number of values in the result");
    define_pair(options, "--range", "LO HI", "For not: the values to flip (default: whole bytes, as Redis)",
                range_);
    define_json(options);
  }
  Stats answer(const Job& job, ByteSink& out) override {
    const std::optional<BitmapOp> op = choose("op", name_, kOps);
    if (path.empty() && !job.only_count) fail("give -o BITMAP to save the result, or --count to count it");
    if (path == "-" && job.only_count) fail("--count prints to standard output; give -o a file");
    if (!op) return complement_bitmap(job, range_, path, out);
    if (!range_.empty()) fail("--range is for not; leave it out");
    return combine_bitmaps(job, *op, path, out);
  }

  std::string name_;
  std::vector<std::string> range_;
};

class Import final : public BitmapCommand {
  void define_own(Options& options) override {
    options.operand("FILE", from_, "The file to read; - is standard input").required = false;
    options.choice("--as", format_, kFormats, "Its format").required = true;
    options.choice("--type", type_, kBitmapTypes, "What its values are (default int)");
    define_new_bitmap(options).required = true;
  }
  Stats answer(const Job& job, ByteSink& /*out*/) override {
    return import_bitmap(job, format_, type_, from_, path);
  }

  std::string from_ = "-";
  BitmapFormat format_ = BitmapFormat::kRedis;
  BitmapType type_ = BitmapType::kInteger;
};

class Export final : public BitmapCommand {
  void define_own(Options& options) override {
    define_bitmap(options);
    options.choice("--as", format_, kFormats, "The format to write").required = true;
    define_output(options, common.output_path);
  }
  Stats answer(const Job& job, ByteSink& out) override {
    if (job.format.style == Style::kTerminal) fail("these bytes are not for a terminal; give -o FILE");
    return export_bitmap(job, format_, path, out);
  }

  BitmapFormat format_ = BitmapFormat::kRedis;
};

constexpr auto kBitmapCommands = std::to_array<CommandInfo>({
    {"bitmap", "Saved sets of integers or IPv4 addresses", "bitmap build ids.txt -o ids.bitmap"},
    {"bitmap build", "Save the keys as a bitmap", "bitmap build ids.txt -o ids.bitmap",
     make_command<BitmapBuild>},
    {"bitmap get", "Print 1 or 0 for each value", "bitmap get ids.bitmap 13 4000000000",
     make_command<Access, BitAction::kGet>},
    {"bitmap set", "Add values, and print each previous bit", "bitmap set online.bitmap 1003",
     make_command<Access, BitAction::kSet>},
    {"bitmap clear", "Remove values, and print each previous bit", "bitmap clear online.bitmap 1003",
     make_command<Access, BitAction::kClear>},
    {"bitmap count", "The number of values", "bitmap count check-ins.bitmap --range 1 31",
     make_command<BitmapCount>},
    {"bitmap first", "The least value", "bitmap first --clear seats.bitmap", make_command<First>},
    {"bitmap streak", "The length and start of the longest run", "bitmap streak check-ins.bitmap",
     make_command<Streak>},
    {"bitmap list", "Every value, in order", "bitmap list ids.bitmap", make_command<List>},
    {"bitmap info", "The type, count, extent and size", "bitmap info ids.bitmap", make_command<BitmapInfo>},
    {"bitmap op", "Combine bitmaps", "bitmap op or monday.bitmap tuesday.bitmap -o either.bitmap",
     make_command<Op>},
    {"bitmap import", "Read a Redis or Roaring bitmap",
     "bitmap import --as roaring ids.roaring -o ids.bitmap", make_command<Import>},
    {"bitmap export", "Write a Redis or Roaring bitmap", "bitmap export --as redis ids.bitmap -o ids.bin",
     make_command<Export>},
});

}  // namespace

std::span<const CommandInfo> bitmap_commands() { return kBitmapCommands; }

}  // namespace bitsift::cli
