#include "kernels/cpu/log_tokens.hpp"

#include "kernels/address.hpp"
#include "kernels/parse.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/log_tokens.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/masks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bitsift::cpu::HWY_NAMESPACE {
namespace {

// The bracket of [03/Mar/ or [2025-, or `end`.
HWY_INLINE const char* find_time(const char* at, const char* end) {
  for (; (at = find_first(at, end, '[')) != end; ++at) {
    if (end - at > 5 && is_digit(at[1]) && (at[3] == '/' || at[5] == '-')) [[likely]] {
      break;
    }
  }
  return at;
}

bool is_escaped(const char* open, const char* quote) {
  const char* first = quote;
  while (first - 1 > open && first[-1] == '\\') --first;
  return (quote - first) % 2 != 0;
}

bool begins_with_status(std::string_view rest) {
  return rest.starts_with(" - ") ||
         (rest.size() > 4 && rest[4] == ' ' && std::ranges::all_of(rest.substr(1, 3), is_digit));
}

std::string_view take_last_token(std::string_view& text) {
  text = trim_blanks(text);
  const std::string_view token = text.substr(text.rfind(' ') + 1);
  text.remove_suffix(token.size());
  return token;
}

// The client, in what comes before the time. An identity and a user, whose name may hold spaces, follow it.
// Before it may stand a host, or the prefix of a log collector, and it may be the first of a forwarded list.
std::string_view client_among(std::string_view all) {
  std::string_view rest = all;
  take_last_token(rest);
  if (take_last_token(rest) != "-" && all.find(" - ") != std::string_view::npos)
    rest = all.substr(0, all.find(" - "));
  std::string_view client = take_last_token(rest);
  while (trim_blanks(rest).ends_with(',')) client = take_last_token(rest);
  const std::string_view first = all.substr(0, all.find(' '));
  if (first.end() + 1 == client.begin() && !parse_address(client) &&
      first.find(':') == std::string_view::npos && parse_address(first))
    return first;
  return client.empty() || client == "-" ? std::string_view() : client.substr(0, client.find(','));
}

HWY_INLINE std::string_view find_client(const char* at, const char* end) {
  const char* const first_end = find_first(at, end, ' ', ',');
  const char* const time = find_time(at, end);
  const bool is_usual = time - first_end >= 5 && std::memcmp(first_end, " - ", 3) == 0 && first_end - at > 1;
  if (time != end) [[likely]] {
    return is_usual ? std::string_view(at, first_end) : client_among({at, time});
  }
  return first_end != end && parse_address({at, first_end}) ? std::string_view(at, first_end)
                                                            : std::string_view();
}

class Tokens {
 public:
  HWY_INLINE Tokens(const char* at, const char* end, const TokenPlace& place)
      : at_(at), end_(end), place_(place) {}

  HWY_INLINE std::string_view find() {
    for (unsigned passed = 0;; ++passed) {
      while (at_ < end_ && *at_ == ' ') [[unlikely]] {
        ++at_;
      }
      if (at_ >= end_) return {};
      const char* const start = at_;
      const bool is_group = *start == '"' || (*start == '[' && place_.from == TokenPlace::kTime);
      const char* const stop = !is_group       ? find_first(start, end_, ' ')
                               : *start == '"' ? find_closing_quote(passed)
                                               : find_first(start, end_, ']');
      if (passed == place_.skip) {
        if (!is_group || stop != end_) return {start + is_group, stop};
        const std::string_view open(start + 1, stop);
        return place_.is_request ? open.substr(0, open.rfind(' ') + 1) : std::string_view();
      }
      at_ = stop + 1 + (is_group && stop + 1 < end_ && stop[1] == ' ');
    }
  }

 private:
  HWY_INLINE const char* find_closing_quote(unsigned passed) const {
    for (const char* quote = at_;;) {
      quote = find_first(quote + 1, end_, '"');
      if (quote == end_) return quote;
      if (quote + 1 != end_ && quote[1] != ' ') continue;
      if (place_.before_raw_request) {
        if (passed != *place_.before_raw_request || begins_with_status({quote + 1, end_})) return quote;
      } else if (quote[-1] != '\\' || !is_escaped(at_, quote)) {
        return quote;
      }
    }
  }

  const char* at_;
  const char* const end_;
  const TokenPlace& place_;
};

void find_tokens(const Spans& records, const TokenPlace& given, Spans& values) {
  const TokenPlace place = given;
  values.text = records.text;
  values.size = records.size;
  // One loop for each origin keeps each of them short.
  const auto for_each_line = [&](auto find) HWY_ATTR {
    for (size_t row = 0, size = records.size; row < size; ++row) {
      values.set(row, find(records[row].begin(), records[row].end()));
    }
  };
  switch (place.from) {
    case TokenPlace::kStart:
      return for_each_line([&](auto* at, auto* end) HWY_ATTR { return Tokens(at, end, place).find(); });
    case TokenPlace::kClient:
      return for_each_line([](auto* at, auto* end) HWY_ATTR { return find_client(at, end); });
    case TokenPlace::kHost:
      return for_each_line([](auto* at, auto* end) HWY_ATTR {
        const char* const first_end = find_first(at, end, ' ');
        return find_client(at, end).data() == first_end + 1 ? std::string_view(at, first_end)
                                                            : std::string_view();
      });
    case TokenPlace::kTime:
      return for_each_line([&](auto* at, auto* end)
                               HWY_ATTR { return Tokens(find_time(at, end), end, place).find(); });
    case TokenPlace::kBeforeTime:
      return for_each_line([&](auto* at, auto* end) HWY_ATTR {
        const char* const time = find_time(at, end);
        const std::string_view before = trim_blanks({at, time});
        return time != end ? before.substr(before.rfind(' ') + 1) : std::string_view();
      });
    case TokenPlace::kFirstQuote:
      return for_each_line([&](auto* at, auto* end)
                               HWY_ATTR { return Tokens(find_first(at, end, '"'), end, place).find(); });
  }
}

}  // namespace
}  // namespace bitsift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bitsift::cpu {

HWY_EXPORT(find_tokens);

FieldPtr log_token(const TokenPlace& place) {
  return make_field([place](const Spans& records, Spans& values, Room& /*room*/) {
    HWY_DYNAMIC_DISPATCH(find_tokens)(records, place, values);
  });
}

}  // namespace bitsift::cpu
#endif
