#include "pipelines/sharding/moves.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "host/output/escape.hpp"
#include "kernels/cpu/md5.hpp"

namespace bitsift {
namespace {

constexpr uint64_t kMostRoutes = 100'000;
constexpr uint64_t kBytesPerEntry = 96;  // of a map, with malloc's own
constexpr size_t kBytesPerWrite = size_t{64} << 10;

double share(uint64_t part, uint64_t whole) { return static_cast<double>(part) / static_cast<double>(whole); }

// Gathers lines into large writes.
class Lines {
 public:
  explicit Lines(ByteSink& out) : out_(out) {}

  template <typename... Args>
  void add(fmt::format_string<Args...> format, Args&&... args) {
    text_ += fmt::format(format, std::forward<Args>(args)...);
    if (text_.size() >= kBytesPerWrite) flush();
  }
  void flush() { out_.write(std::exchange(text_, {})); }

 private:
  ByteSink& out_;
  std::string text_;
};

}  // namespace

Moves::Moves(const Ring& from, const Ring& to) : from_(from), to_(to) {
  std::unordered_map<std::string_view, uint32_t> known;
  const auto load_of = [&](const Node& node) {
    const auto [entry, is_new] = known.emplace(node.name, loads_.size());
    if (is_new) loads_.push_back({node.name});
    return entry->second;
  };
  std::ranges::for_each(from.nodes(), load_of);
  for (const Node& node : to.nodes()) {
    loads_[load_of_new_owner_.emplace_back(load_of(node))].weight_after = node.weight;
    total_weight_after_ += static_cast<double>(node.weight);
  }
}

uint64_t Moves::footprint(const Ring& from, const Ring& to) {
  const uint64_t routes = std::min<uint64_t>(kMostRoutes, from.nodes().size() * to.nodes().size());
  return (routes + 2 * (from.nodes().size() + to.nodes().size())) * kBytesPerEntry;
}

void Moves::add(std::span<const std::string_view> keys, const Rows& rows) {
  uint32_t old_owners[kBatchRows];
  uint32_t new_owners[kBatchRows];
  uint32_t hashes[kBatchRows];
  from_.locate(keys, old_owners);
  to_.locate(keys, new_owners);
  cpu::first_md5_words(keys, hashes);

  const std::lock_guard lock(mutex_);
  for (size_t i = 0; i < keys.size(); ++i) {
    const uint32_t before = old_owners[i];
    const uint32_t after = load_of_new_owner_[new_owners[i]];
    ++loads_[before].before;
    ++loads_[after].after;
    all_ = {all_.keys + 1, all_.records + rows.payload_of(i)};
    moved_by_modulo_ +=
        hashes[i] % from_.nodes().size() != load_of_new_owner_[hashes[i] % to_.nodes().size()];
    if (before == after) continue;
    moved_ = {moved_.keys + 1, moved_.records + rows.payload_of(i)};
    if (routes_) ++(*routes_)[{before, after}];
    if (routes_ && routes_->size() > kMostRoutes) routes_.reset();
  }
}

void Moves::print(Style style, bool is_sample, ByteSink& out) const {
  style == Style::kJson ? print_json(is_sample, out) : print_text(is_sample, out);
}

void Moves::print_text(bool is_sample, ByteSink& out) const {
  const auto percent = [&](uint64_t part) { return fmt::format("{:.2f}%", 100 * share(part, all_.keys)); };
  const auto name = [&](size_t node) { return escape_for_terminal(loads_[node].name); };
  size_t width = 4;
  for (size_t node = 0; node < loads_.size(); ++node) width = std::max(width, name(node).size());

  Lines lines(out);
  lines.add("{} of {} {} move ({})", moved_.keys, all_.keys, is_sample ? "sample keys" : "keys",
            percent(moved_.keys));
  if (all_.records > all_.keys)
    lines.add(", with {:.2f}% of the records", 100 * share(moved_.records, all_.records));
  lines.add("\nplain modulo would move {} ({})\n", moved_by_modulo_, percent(moved_by_modulo_));

  if (!routes_) {
    lines.add("\nthey move between more than {} pairs of nodes, which are not listed\n", kMostRoutes);
  } else if (!routes_->empty()) {
    lines.add("\n{1:{0}}  {2:{0}}  {3:>12}  {4:>7}\n", width, "from", "to", "keys", "share");
    for (const auto& [route, keys] : *routes_) {
      lines.add("{1:{0}}  {2:{0}}  {3:>12}  {4:>7}\n", width, name(route.first), name(route.second), keys,
                percent(keys));
    }
  }

  lines.add("\n{1:{0}}  {2:>7}  {3:>7}  {4:>7}\n", width, "node", "before", "after", "fair");
  for (size_t node = 0; node < loads_.size(); ++node) {
    const Load& load = loads_[node];
    lines.add("{1:{0}}  {2:>7}  {3:>7}  {4:>6.2f}%\n", width, name(node), percent(load.before),
              percent(load.after), 100 * static_cast<double>(load.weight_after) / total_weight_after_);
  }
  lines.flush();
}

void Moves::print_json(bool is_sample, ByteSink& out) const {
  const auto name = [&](size_t node) { return escape_for_json(loads_[node].name); };
  Lines lines(out);
  lines.add(R"({{"keys":{},"moved":{},"moved_by_modulo":{},"records":{},"moved_records":{},"sample":{}}})"
            "\n",
            all_.keys, moved_.keys, moved_by_modulo_, all_.records, moved_.records, is_sample);
  if (routes_) {
    for (const auto& [route, keys] : *routes_) {
      lines.add(R"({{"from":"{}","to":"{}","keys":{}}})"
                "\n",
                name(route.first), name(route.second), keys);
    }
  }
  for (size_t node = 0; node < loads_.size(); ++node) {
    const Load& load = loads_[node];
    lines.add(R"({{"node":"{}","weight":{},"before":{},"after":{}}})"
              "\n",
              name(node), load.weight_after, load.before, load.after);
  }
  lines.flush();
}

}  // namespace bitsift
