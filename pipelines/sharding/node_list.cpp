#include <array>
#include <sstream>

#include "host/error.hpp"
#include "host/input/source.hpp"
#include "host/machine/settings.hpp"
#include "host/memory/plan.hpp"
#include "pipelines/ring.hpp"

namespace bitsift {
namespace {

constexpr size_t kMostListBytes = 16 * kMiB;
constexpr size_t kMostNameBytes = 255;  // as in a host name, and in a file name

std::string read_text(Source& source) {
  const auto stream = source.records() ? source.open_range(*source.records()) : source.take_stream();
  std::string text;
  std::array<char, 16 * kKiB> piece;
  while (const size_t got = stream->read(piece)) {
    text.append(piece.data(), got);
    if (text.size() > kMostListBytes) fail("{}: a list of nodes may take 16 MiB at most", source.name());
  }
  return text;
}

}  // namespace

std::vector<Node> read_nodes(const std::string& path) {
  const KeySpec lines;
  Source source(path, {.spec = lines, .decoder_bytes = kMinDecoderBytes});
  const std::string text = read_text(source);
  std::vector<Node> nodes;
  std::string_view left = text;
  for (size_t number = 1; !left.empty(); ++number) {
    std::string_view line = take_until(left, '\n');
    std::istringstream words(std::string(take_until(line, '#')));
    std::string name;
    std::string weight = "1";
    std::string more;
    if (!(words >> name)) continue;
    words >> weight >> more;
    const auto refuse = [&](std::string_view cause) { fail("{}:{}: {}", source.name(), number, cause); };
    if (name.size() > kMostNameBytes) refuse("a node's name may be 255 bytes long at most");
    if (!more.empty()) refuse("expected `name [weight]`; a name cannot hold blanks");
    const std::optional<uint64_t> value = parse_positive(weight);
    if (!value) refuse(fmt::format("\"{}\" is not a weight; give a whole number from 1 up", weight));
    nodes.push_back({std::move(name), *value});
  }
  return nodes;
}

}  // namespace bitsift
