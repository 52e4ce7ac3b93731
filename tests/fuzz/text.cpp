// The targets that read text: records, the streams that bring them, and single values.

#include <arpa/inet.h>
#include <hwy/targets.h>

#include <algorithm>

#include "cli/key_options.hpp"
#include "datagen/quantity.hpp"
#include "host/bitmap/value.hpp"
#include "host/input/cutter.hpp"
#include "host/input/decoders.hpp"
#include "host/input/formats/time.hpp"
#include "host/input/source.hpp"
#include "host/machine/settings.hpp"
#include "host/memory/plan.hpp"
#include "host/output/escape.hpp"
#include "host/size.hpp"
#include "kernels/address.hpp"
#include "kernels/cpu/parser.hpp"
#include "pipelines/ring.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/support/scratch.hpp"

namespace bitsift::fuzz {
namespace {

constexpr size_t kMostBytes = 128 * kKiB;  // that a compressed input is followed for

// From words such as "--key ip --by day", as the command takes them.
Job job_from(std::string_view words) {
  Job job;
  cli::Options options;
  cli::KeyOptions keys;
  keys.define(options, job);
  keys.define_groups(options);
  keys.define_sum(options);
  while (!words.empty()) {
    const std::string_view name = take_until(words, ' ');
    const auto option = std::ranges::find_if(options.all(), [&](const cli::Option& known) {
      return std::string_view(known.names).substr(0, known.names.find(',')) == name;
    });
    if (option == options.all().end()) fail("no such option");
    option->take(std::string(option->value.empty() ? "" : take_until(words, ' ')));
  }
  job.inputs = keys.inputs({}, false);
  return job;
}

struct Findings {
  std::vector<std::tuple<Lane, uint64_t, std::string, uint64_t>> rows;
  std::array<uint64_t, 6> counts{};

  bool operator==(const Findings&) const = default;
};

// Each chunk is parsed in an allocation of just its size, so that a read past the padding shows.
Findings read_records(const MemoryFile& file, const Job& job, size_t chunk_bytes, char filler) {
  static LongRecordBuffer long_record(kMostBytes);
  Findings found;
  SinkOf sink([&](const Rows& rows) {
    for (size_t row = 0; row < rows.size; ++row) {
      const bool is_text = rows.lane == Lane::kBytes;
      found.rows.emplace_back(rows.lane, is_text ? 0 : rows.integers[row], is_text ? rows.texts[row] : "",
                              rows.payload_of(row));
    }
  });

  Source source(file.path(), {job.inputs.front().key, job.skip_lines, kMinDecoderBytes});
  std::shared_ptr<const Reading> reading = source.reading();
  Cutter cutter(source.records() ? source.open_range(*source.records()) : source.take_stream(),
                reading->recipe().framing, long_record);
  const auto parser = std::make_unique<cpu::Parser>(Context{.aggregate = {State::kCount}});
  Padded buffer(std::string(chunk_bytes, filler), filler);
  ScanReport report;
  try {
    while (const std::optional<Cut> cut = cutter.next(buffer.span())) {
      if (cut->offset + cut->bytes.size() > kMostBytes) fail("too long to follow");
      reading = reading->for_each_section(cut->bytes, [&](std::string_view bytes, const Reading& section) {
        report.append(parser->parse({Padded(bytes, filler).view()}, section.recipe(), sink));
      });
    }
  } catch (const RecordError& error) {
    fail("{}", error.what());
  }
  std::ranges::sort(found.rows);
  found.counts = {report.lines,         report.records,
                  report.keyless.count, report.keyless.lines_before_first,
                  report.bad.count,     report.bad.lines_before_first};
  return found;
}

// The first line has options, and the rest is a file. What is found in it must not depend on the size of
// chunks, the bytes around them or the instruction set.
void take_records(std::string_view bytes) {
  static const int64_t available = hwy::SupportedTargets();
  static const std::vector<int64_t> instruction_sets = hwy::SupportedAndGeneratedTargets();
  const Job job = job_from(take_until(bytes, '\n'));
  const MemoryFile file(bytes);
  const Findings whole = read_records(file, job, bytes.size() + 64, '\0');

  const size_t choice = std::hash<std::string_view>()(bytes);
  const std::string_view fillers = "\n\"\\7 ,:}";
  Findings in_pieces;
  hwy::SetSupportedTargetsForTest(available & ~(instruction_sets[choice % instruction_sets.size()] - 1));
  attempt([&] { in_pieces = read_records(file, job, 16 + (choice >> 8) % 500, fillers[choice >> 32 & 7]); });
  hwy::SetSupportedTargetsForTest(0);
  require(in_pieces == whole, "both readings agree");
}

std::vector<std::string> record_seeds() {
  std::vector<std::string> seeds;
  const auto add = [&](std::string_view text, std::initializer_list<std::string_view> option_lines) {
    for (const std::string_view line : option_lines) seeds.push_back(fmt::format("{}\n{}\n", line, text));
  };
  for (
      const char* log : {
          R"(192.0.2.1 - jo doe [03/Mar/2025:12:00:00 +0200] "GET /a?b HTTP/1.1" 404 9 "-" "U \"A" "unknown, ::1")",
          R"(example.com:443 2001:db8::7 - - [03/Mar/2025:10:00:00 +0000] "GET /a?b HTTP/2" 404 - "-" "UA")",
          R"(h2 2025-03-03T10:00:00.1Z app/lb/1 2001:db8::7:443 192.0.2.9:80 0.1 0.1 0.0 404 404 1 9 "GET https://example.com:443/a?b HTTP/2.0" "UA" - -)",
          R"(0a1b bucket [03/Mar/2025:10:00:00 +0000] 2001:db8::7 - 3E57 REST.GET.OBJECT a "GET /a?b" c HTTP/1.1" 404 NoSuchKey 9 - 7 - "-" "UA" -)",
          R"(Mar  3 10:00:00 lb haproxy[7]: 192.0.2.1:443 [03/Mar/2025:10:00:00.143] in~ bk/s 0/0/7/1/8 404 9 - - ---- 2/1/0/0/0 0/0 {U A} {} "GET /a?b HTTP/1.1")",
          ("#Fields: date time c-ip cs-method cs-uri-stem cs-uri-query sc-status sc-bytes\r\n"
           "2025-03-03 10:00:00 192.0.2.1 GET /a b 404 9\r\n#Fields: time date c-ip cs-method cs-uri-stem "
           "sc-status sc-bytes\n10:00:00\t2025-03-03\t::1\tGET\t/\t200\t1"),
          R"(web | {"ts":1740996000.5,"request":{"remote_addr":"[2001:db8::7]:443","method":"GET","uri":"/a?b"},"size":9,"status":404})",
          R"({"remote_addr":"::1","time_local":"03/Mar/2025:10:00:00 +0000","request":"GET /\u00e9 HTTP/1.1","status":"404","body_bytes_sent":"9"})",
      }) {
    add(fmt::format("{0}\n{0}", log),
        {"--key ip,method,path,status --by hour --sum bytes", "--key forwarded --prefix 24,48",
         "--key url --where url~a.b --where ip!=10.0.0.0/8 --since 2025-03-03 --tz +02:00"});
  }
  for (const char* text : {
           "id,city,time\n1,\"Rome, \"\"IT\"\"\n\",2025-03-03 10:00\r\n-2, Oslo,1740996000\n",
           "\xEF\xBB\xBFsep=;\r\nReport;;\r\nId;CITY;Time\r\n1;Rome;2025-03-03T10:00+01:00\r\n;\r\n",
           "id\tcity\ttime\n1\t\"Yes\" she said\t3 Mar 2025\n",
           R"({"id":1,"x":[{"city":0},"}\\"],"city":"\ud83d\ude00\n", "time" : 1.74e9})"
           "\n"
           R"({"city":{"a":[1,null]},"id":"7"})",
       }) {
    add(text, {"--key city,id", "--key id --type int --by city", "--key city --by day --sum id", "--key 2"});
  }
  add("7\n-9223372036854775808\n18446744073709551615\n 007\t192.0.2.1 x\r\n\n192.0.2.1\n2001:db8::1\n3 a,b",
      {"", "-f 2", "-f 3,1 -d ,", "--type int", "--type ip", "--type text --skip 1", "--format counts",
       "--split , -f 1", "-z", "--extract (\\d+)\\.", "--format csv -f 2", "--by 2 --where 1=007",
       "--format jsonl --key a.0", "--format vhost --key agent,referer,host"});
  add("1234567", {"--binary i32", "--binary u64"});
  return seeds;
}

// Hands out a few bytes at a time, as a pipe may.
class Trickle final : public ByteStream {
 public:
  Trickle(std::string_view bytes, size_t piece) : rest_(bytes), piece_(piece) {}

  size_t read(std::span<char> into) override {
    const size_t count = rest_.copy(into.data(), std::min(into.size(), piece_));
    rest_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view rest_;
  const size_t piece_;
};

std::string decode(std::string_view bytes, size_t piece) {
  std::unique_ptr<ByteStream> stream = std::make_unique<Trickle>(bytes, piece);
  auto decoded = decompress_if_packed(bytes, stream, "input", kMinDecoderBytes);
  if (!decoded) decoded = decode_if_utf16(bytes, stream, "input");
  std::string text;
  std::vector<char> buffer(piece);
  while (const size_t got = (decoded ? decoded : stream)->read(buffer)) {
    if (text.append(buffer.data(), got).size() > kMostBytes) fail("too long to follow");
  }
  return text;
}

// A file that may be compressed or in UTF-16. Its text must not depend on how it arrives.
void take_stream(std::string_view bytes) {
  const std::string text = decode(bytes, 4 * kKiB);
  std::string in_pieces;
  attempt([&] { in_pieces = decode(bytes, 1 + bytes.size() % 13); });
  require(in_pieces == text, "both decodings agree");
  take_records(fmt::format("{}\n{}", bytes.size() % 4 == 0 ? "--key a" : "", bytes));
}

std::vector<std::string> stream_seeds() {
  std::vector<std::string> seeds;
  for (const char* filter :
       {"cat", "gzip", "zstd", "zstd --no-check", "xz -0", "xz -0 --check=none", "bzip2 -1", "tr '\\n' '\\r'",
        "iconv -f utf8 -t utf16", "iconv -f utf8 -t utf32", "iconv -f utf8 -t utf16 | zstd --no-check"}) {
    const std::string script =
        fmt::format(R"(for i in 1 2; do printf 'a,b\n"é\n😀",%0200d\n1,2\n' | {}; done)", filter);
    seeds.push_back(test::Scratch().run(script).out);
  }
  return seeds;
}

void check_address(std::string_view text) {
  parse_address_range(text);
  const std::optional<Address> address = parse_address(text);
  in6_addr expected{};
  const bool is_ipv6 = text.find('\0') == std::string_view::npos &&
                       ::inet_pton(AF_INET6, std::string(text).c_str(), &expected) == 1;
  require(!is_ipv6 || address, "what the C library reads is an address");
  std::string spelling;
  if (address && !address->is_ipv4) {
    std::vector<char> room(kMaxIpv6Bytes);
    spelling.assign(room.data(), write_ipv6(address->value, room.data()));
    require(parse_address(spelling).value_or(Address{}).value == address->value, "its spelling reads back");
    std::ranges::reverse(expected.s6_addr);
    require(!is_ipv6 || load<__uint128_t>(&expected) == address->value, "the C library agrees");
  }
  require(!cpu::is_plain_ipv6(Padded(text, ':').view()) || spelling == text, "it is in its plain spelling");
}

void check_nodes(std::string_view text) {
  const std::vector<Node> nodes = read_nodes(MemoryFile(text).path());
  for (const Scheme scheme : {Scheme::kJump, Scheme::kKetama}) {
    if (Ring::footprint(nodes, scheme) > 32 * kKiB) continue;
    require(std::ranges::count(nodes, Ring(nodes, scheme).locate(text)) == 1, "the owner is on the list");
  }
}

// One text goes to every small parser.
void take_value(std::string_view text) {
  check_address(text);
  if (const std::optional<Microseconds> time = parse_time(text, 0)) format_day(*time, true);
  parse_zone(text);
  parse_number(text);
  require(is_utf8(escape_for_json(text)) && is_utf8(escape_for_terminal(text)), "escaped text is UTF-8");
  attempt([&] { format_size(parse_size(text)); });
  attempt([&] { datagen::parse_quantity("--rows", text); });
  attempt([&] { cli::parse_rate(text); });
  attempt([&] { cli::parse_fields(text); });
  attempt([&] { check_nodes(text); });
  attempt([&] {
    const BitmapType type = type_of_text(text);
    const BitmapValue value = parse_value(type, text);
    require(parse_value(type, format_value(type, value)) == value, "a value reads back");
  });
}

std::vector<std::string> value_seeds() {
  return {"-9223372036854775808",
          "192.0.2.0/24",
          "2001:db8::1",
          "[::ffff:192.0.2.1%eth0]:80",
          "1:2:3:4:5:6:7:8/64",
          "2025-03-03T10:00:00.123456789+02:00",
          "03/Mar/2025:10:00:00 -0530",
          "1740996000.5",
          "+02:00",
          "1.5 GiB",
          "2.5e3M",
          "0.1%",
          "7,2-4",
          "é€😀\x1B",
          "a 2 # large\r\nb\n"};
}

}  // namespace

Target records_target() { return {"records", take_records, record_seeds}; }
Target streams_target() { return {"streams", take_stream, stream_seeds}; }
Target values_target() { return {"values", take_value, value_seeds}; }

}  // namespace bitsift::fuzz
