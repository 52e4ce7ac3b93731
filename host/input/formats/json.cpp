#include "kernels/cpu/json.hpp"

#include <algorithm>
#include <set>

#include "host/error.hpp"
#include "host/input/formats/log_parts.hpp"

namespace bitsift {
namespace {

// Where one server's JSON has the parts of a log. Of several paths, between spaces, the first present counts.
struct Profile {
  std::string_view client, time, request, status, bytes, referer, agent, forwarded_list, host, method, url;
};

constexpr auto kProfiles = std::to_array<Profile>({
    // Caddy
    {"request.client_ip request.remote_ip request.remote_addr", "ts", "", "status", "size",
     "request.headers.Referer.0", "request.headers.User-Agent.0", "request.headers.X-Forwarded-For.0",
     "request.host", "request.method", "request.uri"},
    // Traefik
    {"ClientHost", "StartUTC", "", "DownstreamStatus", "DownstreamContentSize", "request_Referer",
     "request_User-Agent", "request_X-Forwarded-For", "RequestHost", "RequestMethod", "RequestPath"},
    // nginx, with members named after its variables
    {"remote_addr", "time_iso8601 time_local msec", "request", "status", "body_bytes_sent bytes_sent bytes",
     "http_referer http_referrer", "http_user_agent", "http_x_forwarded_for forwarded",
     "host http_host server_name", "request_method", "request_uri"},
});

// Members that are called what the parts of a log are.
constexpr Profile kPlain{"ip",    "time", "",     "status", "bytes", "referer",
                         "agent", "",     "host", "method", "url"};

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  for (size_t at = 0; at < text.size(); at += words.back().size() + 1) {
    words.emplace_back(text.substr(at, text.find(' ', at) - at));
  }
  return words;
}

LogParts parts_of(const Profile& profile) {
  const auto at = [](std::string_view paths) {
    FieldPtr field;
    for (std::string& path : words_of(paths)) field = either(field, cpu::json_value(std::move(path)));
    return field;
  };
  return {at(profile.client), at(profile.time),    at(profile.request), at(profile.status),
          at(profile.bytes),  at(profile.referer), at(profile.agent),   at(profile.forwarded_list),
          at(profile.host),   at(profile.method),  at(profile.url)};
}

bool follows(const std::set<std::string>& paths, const Profile& profile) {
  const auto has = [&](std::string_view any) {
    return std::ranges::any_of(words_of(any), [&](auto& path) { return paths.contains(path); });
  };
  return has(profile.client) || has(profile.url);
}

// Where the first records are a server's notices and not requests, any of the profiles may be the one.
std::vector<LogParts> likely_parts(const std::set<std::string>& paths) {
  std::vector<LogParts> all;
  for (const Profile& profile : kProfiles) {
    if (follows(paths, profile)) return {parts_of(profile)};
    all.push_back(parts_of(profile));
  }
  return follows(paths, kPlain) ? std::vector{parts_of(kPlain)} : all;
}

bool is_object(std::string_view line, bool allows_prefix) {
  line = trim_blanks(line);
  if (allows_prefix) return line.ends_with('}') && line.find("{\"") != std::string_view::npos;
  return line.starts_with('{') && trim_blanks(line.substr(1)).starts_with('"');
}

void refuse_whole_document(const Head& head) {
  const std::string_view first = trim_blanks(head.lines.front());
  const std::string_view after = trim_blanks(first.substr(1));
  if (first == "{" || (first.starts_with('[') && (after.empty() || after.starts_with('{')))) {
    fail("{}:1: this is one JSON document, not an object on each line; convert it with jq -c '{}'",
         head.file_name, first == "{" ? "." : ".[]");
  }
}

}  // namespace

std::optional<Format> json_format(const Head& head, bool allows_prefix, bool insists) {
  refuse_whole_document(head);
  const size_t objects =
      std::ranges::count_if(head.lines, [&](auto line) { return is_object(line, allows_prefix); });
  if (!insists && (objects == 0 || (!allows_prefix && 2 * objects < head.lines.size()))) return std::nullopt;

  std::set<std::string> paths;
  for (const std::string_view line : head.lines) {
    for (std::string& path : cpu::json_paths(line)) paths.insert(std::move(path));
  }
  Format format{.noun = "member",
                .names = {paths.begin(), paths.end()},
                .first_step = cpu::require_single_objects(),
                .decodes = true};
  // A name that the first records lack may come later, so none is unknown.
  const bool is_server =
      std::ranges::any_of(kProfiles, [&](const Profile& profile) { return follows(paths, profile); });
  format.field = [paths, is_server, likely = likely_parts(paths)](const std::string& name) {
    // In a server's log these three have rules of their own, and Traefik has another member called time.
    const bool has_rule = is_server && (name == "time" || name == "bytes" || name == "forwarded");
    if (paths.contains(name) && !has_rule) return cpu::json_value(name);
    const auto alike = std::ranges::find_if(paths, [&](auto& path) { return same_name(path, name); });
    if (alike != paths.end() && !has_rule) return either(cpu::json_value(*alike), cpu::json_value(name));
    FieldPtr field;
    for (const LogParts& parts : likely) field = either(field, parts.field(name));
    return either(field, cpu::json_value(name));
  };
  return format;
}

}  // namespace bitsift
