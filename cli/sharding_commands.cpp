#include <unistd.h>

#include <algorithm>

#include "cli/command.hpp"
#include "cli/job_options.hpp"
#include "datagen/quantity.hpp"
#include "host/input/files.hpp"
#include "pipelines/sharding.hpp"

namespace bitsift::cli {
namespace {

constexpr Choices<Scheme, 2> kSchemes = {{{"ketama", Scheme::kKetama}, {"jump", Scheme::kJump}}};

// A command that may place keys by lists of nodes.
class Placing : public Command {
 public:
  void define(Options& options) final {
    common.define_files(options);
    define_own(options);
    options.choice("--scheme", scheme, kSchemes, "How keys are placed on nodes (default ketama)");
    common.define_keys(options);
    common.define_running(options);
  }

 protected:
  virtual void define_own(Options& options) = 0;

  static Option& define_list(Options& options, std::string name, std::string& path, const std::string& help) {
    return options.value(std::move(name), "LIST", help + ": a file with one `name [weight]` a line",
                         [&path](auto& text) { path = text; });
  }
  void define_answer(Options& options) {
    options.flag("--json", common.json, "Print JSON Lines");
    define_output(options, common.output_path);
  }

  Ring load_ring(const std::string& path) {
    if (path == kStandardInput && (common.paths.empty() || std::ranges::count(common.paths, path) > 0)) {
      fail("standard input cannot hold both the nodes and the keys; name a file for one of them");
    }
    std::vector<Node> nodes = read_nodes(path);
    const Scheme chosen = scheme.value_or(Scheme::kKetama);
    ring_bytes_ += Ring::footprint(nodes, chosen);
    if (const uint64_t least = ring_bytes_ + kMinMemory * 3 / 4;
        least > common.job.resources.memory_or_default()) {
      fail("{}: a ring of {} nodes needs --memory of at least {}M", path, nodes.size(),
           (ring_bytes_ + kMinMemory) / kMiB + 1);
    }
    try {
      return Ring(std::move(nodes), chosen);
    } catch (const Error& error) {
      fail("{}: {}", path, error.what());
    }
  }

  JobOptions common;
  std::optional<Scheme> scheme;

 private:
  uint64_t ring_bytes_ = 0;
};

class Split final : public Placing {
  void define_own(Options& options) override {
    options.value("--parts", "N", "Make N numbered parts",
                  [this](auto& text) { parts_ = datagen::parse_quantity("--parts", text); });
    define_list(options, "--nodes", nodes_, "Make a part for each node");
    options
        .value("-o,--output", "DIR", "The new folder, which appears whole or not at all",
               [this](auto& text) { folder_ = text; })
        .required = true;
  }
  void run(Console& console) override {
    if (parts_.has_value() == !nodes_.empty()) fail("give either --parts N or --nodes LIST");
    if (parts_ && scheme == Scheme::kKetama) fail("numbered parts go by jump hashing; ketama needs --nodes");
    if (folder_.empty() || folder_ == "-") fail("-o: name a folder for the parts");
    const std::optional<Ring> ring = parts_ ? std::nullopt : std::optional(load_ring(nodes_));
    common.run(console, [&](const Job& job, ByteSink& /*out*/) {
      return ring ? split(job, *ring, folder_) : split(job, *parts_, folder_);
    });
  }

  std::optional<uint64_t> parts_;
  std::string nodes_;
  std::string folder_;
};

class Locate final : public Placing {
  void define_own(Options& options) override {
    define_list(options, "--nodes", nodes_, "The nodes").required = true;
    define_answer(options);
  }
  void run(Console& console) override {
    const Ring ring = load_ring(nodes_);
    common.run(console, [&](const Job& job, ByteSink& out) { return locate(job, ring, out); });
  }

  std::string nodes_;
};

class PlanMoves final : public Placing {
  void define_own(Options& options) override {
    define_list(options, "--from", from_, "The nodes now").required = true;
    define_list(options, "--to", to_, "The nodes afterwards").required = true;
    define_answer(options);
  }
  void run(Console& console) override {
    const Ring from = load_ring(from_);
    const Ring to = load_ring(to_);
    // Nobody means to type the keys, so the sample stands in.
    if (common.paths.empty() && ::isatty(STDIN_FILENO) == 1) common.paths = {"/dev/null"};
    common.run(console, [&](const Job& job, ByteSink& out) { return plan_moves(job, from, to, out); });
  }

  std::string from_;
  std::string to_;
};

constexpr auto kShardingCommands = std::to_array<CommandInfo>({
    {"split", "Deal records to files, equal keys to the same", "split -f 1 access.log --parts 16 -o parts",
     make_command<Split>},
    {"ring", "Place keys on nodes by consistent hashing", "ring locate --nodes caches.txt keys.txt"},
    {"ring locate", "Each key with its node", "ring locate --nodes caches.txt keys.txt",
     make_command<Locate>},
    {"ring plan", "What moves when the nodes change", "ring plan --from now.txt --to next.txt keys.txt",
     make_command<PlanMoves>},
});

}  // namespace

std::span<const CommandInfo> sharding_commands() { return kShardingCommands; }

}  // namespace bitsift::cli
