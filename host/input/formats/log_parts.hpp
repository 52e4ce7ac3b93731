#pragma once

#include "host/input/formats/format.hpp"

namespace bitsift {

// What a web server's log holds, however it writes it. Each part is null where it has no such thing.
struct LogParts {
  FieldPtr client;
  FieldPtr time;
  FieldPtr request;  // such as GET /a HTTP/1.1
  FieldPtr status;
  FieldPtr bytes;
  FieldPtr referer;
  FieldPtr agent;
  FieldPtr forwarded_list;
  FieldPtr host;
  FieldPtr method;  // these two come from the request if they are null
  FieldPtr url;

  // One of the names that all logs share, such as "ip" or "path". Null if it is none, or cannot be had.
  FieldPtr field(std::string_view name) const;
  std::vector<std::string> names() const;
};

// The first of the two that is there and not empty. Either may be null.
FieldPtr either(FieldPtr first, FieldPtr second);
// The host of an absolute URL.
FieldPtr host_of(FieldPtr url);

}  // namespace bitsift
