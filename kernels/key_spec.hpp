#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bitsift {

enum class KeyType : uint8_t {
  kAuto,      // equal when the bytes are; plain integers and IPv4 addresses sort first, by value
  kText,      // equal when the bytes are; byte order
  kInt,       // integers, by value
  kIp,        // addresses, by value; IPv6 is text as RFC 5952 spells it
  kIpOrName,  // the same, and what is no address is as for kAuto
  kIpv4,      // as kIp, but an IPv6 address is a bad value
};

enum class Binary : uint8_t { kNone, kU32, kI32, kU64, kI64 };

// Where records end.
struct Framing {
  char line_end = '\n';
  std::optional<char> split;  // ends a record too, but not a line
  Binary binary = Binary::kNone;
  std::optional<char> cell_separator;  // in a table, where a line end inside quotes ends nothing

  // The bytes of a binary record; 0 for text.
  unsigned width() const {
    if (binary == Binary::kNone) return 0;
    return binary == Binary::kU32 || binary == Binary::kI32 ? 4 : 8;
  }
  bool ends_record(char c) const { return c == line_end || c == split; }
};

// The leading bits by which addresses are grouped into networks.
struct NetworkBits {
  unsigned ipv4 = 32;
  unsigned ipv6 = 128;

  bool operator==(const NetworkBits&) const = default;
};

// How the bytes of an input become keys. What is text here is written as its option is, and is checked when
// a job starts. A name is a column, a JSON path, a log field or a field number.
struct KeySpec {
  Framing framing;
  bool counted = false;           // each record starts with its count, as `count` prints it
  std::vector<unsigned> fields;   // numbered from 1, none twice; empty for the whole record
  std::optional<char> delimiter;  // between fields; runs of blanks where absent
  KeyType type = KeyType::kAuto;

  std::vector<std::string> names;  // in place of `fields`
  std::string format;              // empty to have each file's first records decide
  std::string extract;             // a pattern whose first group is the key
  std::optional<NetworkBits> prefix;

  std::vector<std::string> where;
  std::string since;
  std::string until;
  std::string by;    // "day", "hour" or a name
  std::string zone;  // such as "+02:00"; empty for UTC
  std::string time;  // the name of the time field
  std::string sum;   // the name of the field that weighs each key

  bool is_weighted() const { return counted || !sum.empty(); }
  // Whether a record is just its key, or has it in one field, so that a device can parse it.
  bool is_plain() const {
    return !is_weighted() && fields.size() <= 1 && names.empty() && format.empty() && extract.empty() &&
           !prefix && where.empty() && since.empty() && until.empty() && by.empty();
  }
};

}  // namespace bitsift
