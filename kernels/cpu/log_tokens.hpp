#pragma once

// The one tokenizer of access logs. Tokens lie between spaces, and a group in quotes or brackets is one.

#include "kernels/cpu/field.hpp"

namespace bitsift::cpu {

// Where a token is. What comes before the time may hold spaces, so tokens are counted from the time where
// it is in brackets.
struct TokenPlace {
  enum From : uint8_t {
    kStart,
    kStartOfTimedLine,  // a line with no time is junk, unless this token is an address
    kTime,
    kBeforeTime,  // just the one
    kFirstQuote,
  };

  From from = kStart;
  unsigned skip = 0;
  bool is_request = false;  // of which the whole words are read even if the line is cut short
  // For a log that does not escape quotes: the tokens before the request, which ends only at a status.
  std::optional<unsigned> before_raw_request;
};

// Without its quotes or brackets, and otherwise as logged.
FieldPtr log_token(const TokenPlace& place);

}  // namespace bitsift::cpu
