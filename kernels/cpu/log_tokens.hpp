#pragma once

// The one tokenizer of access logs. Tokens lie between spaces, and a group in quotes or brackets is one.

#include "kernels/cpu/field.hpp"

namespace bitsift::cpu {

// Where a token is. What comes before the time may hold spaces, so tokens are counted from the time where
// it is in brackets.
struct TokenPlace {
  enum From : uint8_t {
    kStart,
    kClient,  // of the common format, whatever stands before it
    kHost,    // the one token before that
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
