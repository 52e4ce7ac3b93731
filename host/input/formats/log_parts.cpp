#include "host/input/formats/log_parts.hpp"

#include <algorithm>

#include "kernels/address.hpp"

namespace bitsift {
namespace {

using cpu::Room;
using cpu::Spans;

constexpr auto kNames = std::to_array<std::string_view>(
    {"ip", "forwarded", "time", "method", "url", "path", "status", "bytes", "referer", "agent", "host"});

bool is_letter(char c) { return static_cast<uint8_t>((c | 0x20) - 'a') < 26; }

// 0 for a request that is junk, such as "-" or the start of a TLS handshake.
size_t method_size(std::string_view request) {
  constexpr size_t kLongestMethod = 20;
  const uint64_t spaces = load<uint64_t>(request.data()) ^ 0x2020202020202020;
  size_t size = std::countr_zero((spaces - 0x0101010101010101) & ~spaces & 0x8080808080808080) / 8;
  if (size == 8) size = request.substr(0, kLongestMethod).find(' ');
  return size < request.size() && is_letter(request.front()) ? size : 0;
}

std::string_view method_of(std::string_view request) {
  const size_t size = method_size(request);
  return size > 0 ? request.substr(0, size) : std::string_view();
}

// It may hold spaces.
std::string_view target_of(std::string_view request) {
  constexpr std::string_view kUsual = " HTTP/1.1";
  constexpr std::string_view kProtocol = " HTTP/";
  const size_t method = method_size(request);
  if (method == 0 || method + 1 == request.size()) return {};
  const std::string_view rest = request.substr(method + 1);
  if (rest.size() > kUsual.size() &&
      std::memcmp(rest.end() - kUsual.size(), kProtocol.data(), kProtocol.size()) == 0) {
    return {rest.data(), rest.size() - kUsual.size()};
  }
  return trim_blanks(rest.substr(0, rest.rfind(kProtocol)));
}

// Of an absolute URL; empty for any other.
std::string_view origin_of(std::string_view url) {
  if (url.starts_with('/')) return url.substr(0, 0);
  const size_t scheme = std::ranges::find_if_not(url, is_letter) - url.begin();
  return url.substr(0, url.substr(scheme).starts_with("://") ? url.find_first_of("/?", scheme + 3) : 0);
}

std::string_view path_of(std::string_view url) {
  url.remove_prefix(origin_of(url).size());
  return url.substr(0, url.find('?'));
}

std::string_view status_of(std::string_view text) {
  const bool is_code = text.size() == 3 && is_digit(text[0]) && is_digit(text[1]) && is_digit(text[2]);
  return is_code || text == "-" || text == "-1" || text == "0" ? text : std::string_view();
}

std::string_view first_address_of(std::string_view list) {
  constexpr std::string_view kSeparators = ",+ ";  // IIS writes a space as a plus
  for (size_t at = 0; at < list.size();) {
    const std::string_view entry = list.substr(at, list.find_first_of(kSeparators, at) - at);
    if (parse_address(entry)) return entry;
    at += entry.size() + 1;
  }
  return {};
}

FieldPtr size_or_zero(FieldPtr bytes) {
  return cpu::make_field([bytes = std::move(bytes)](const Spans& records, Spans& values, Room& room) {
    bytes->read(records, values, room);
    rewrite(values, values.bytes(), room, [&](size_t row, char* out) -> char* {
      if (values[row] == "-") return std::fill_n(out, 1, '0');
      return values[row].starts_with('+') || std::ranges::all_of(values[row], is_digit)
                 ? copy_value(values, row, out)
                 : nullptr;
    });
  });
}

}  // namespace

FieldPtr either(FieldPtr first, FieldPtr second) {
  if (!first || !second) return first ? first : second;
  return cpu::make_field([first = std::move(first), second = std::move(second)](const Spans& records,
                                                                                Spans& values, Room& room) {
    first->read(records, values, room);
    if (std::count(values.sizes.data(), values.sizes.data() + values.size, 0) == 0) return;
    Spans others;
    second->read(records, others, room);
    rewrite(values, values.bytes() + others.bytes(), room, [&](size_t row, char* out) {
      return copy_value(values.sizes[row] > 0 || others.is_missing(row) ? values : others, row, out);
    });
  });
}

FieldPtr host_of(FieldPtr url) {
  return part_of(std::move(url), [](std::string_view text) {
    const std::string_view origin = origin_of(text);
    return origin.empty() ? std::string_view() : origin.substr(origin.find('/') + 2);
  });
}

FieldPtr LogParts::field(std::string_view name) const {
  const auto cut = [](const FieldPtr& whole, auto part) { return whole ? part_of(whole, part) : nullptr; };
  const auto is = [&](std::string_view known) { return same_name(name, known); };
  if (is("ip")) return client;
  if (is("forwarded")) return either(cut(forwarded_list, first_address_of), client);
  if (is("time")) return time;
  if (is("method"))
    return either(method, cut(request, [](std::string_view text) { return method_of(text); }));
  if (is("url")) return either(url, cut(request, [](std::string_view text) { return target_of(text); }));
  if (is("path")) return cut(field("url"), [](std::string_view text) { return path_of(text); });
  if (is("status")) return cut(status, [](std::string_view text) { return status_of(text); });
  if (is("bytes")) return bytes ? size_or_zero(bytes) : nullptr;
  if (is("referer") || is("referrer")) return referer;
  if (is("agent")) return agent;
  return is("host") ? host : nullptr;
}

std::vector<std::string> LogParts::names() const {
  std::vector<std::string> known;
  for (const std::string_view name : kNames) {
    if (field(name)) known.emplace_back(name);
  }
  return known;
}

}  // namespace bitsift
