// Logs, tables and JSON Lines by name, and the commands that print records.

#include <fmt/format.h>

#include "tests/support/script_case.hpp"

namespace bitsift {
namespace {

using test::expect_fails;
using test::expect_prints;

// `clf CLIENT TIME REQUEST STATUS BYTES` writes a line; `t` makes tabs easy to read.
std::string with_clf(std::string_view script) {
  return fmt::format(
      R"(clf() {{ printf '%s - - [%s] "%s" %s %s "-" "UA/1"\n' "$1" "${{2:-03/Mar/2025:10:00:00 +0000}}" \
                         "${{3:-GET / HTTP/1.1}}" "${{4:-200}}" "${{5:-5}}"; }}
                      {})",
      script);
}

TEST(Logs, EveryLayoutGivesTheSameRequest) {
  for (
      const char* log : {
          R"(2001:DB8::7 - jo doe [03/Mar/2025:12:00:00 +0200] "GET /a?b HTTP/1.1" 404 9 "-" "UA" "-" 0.1)",
          R"(example.com:443 2001:db8::7 - - [03/Mar/2025:10:00:00 +0000] "GET /a?b HTTP/2" 404 9 "-" "UA")",
          R"(h2 2025-03-03T10:00:00.1Z app/lb/1 2001:db8::7:443 192.0.2.9:80 0.1 0.1 0.0 404 404 1 9 "GET https://example.com:443/a?b HTTP/2.0" "UA" - -)",
          R"(2025-03-03T10:00:00.1Z lb 2001:db8::7:443 192.0.2.9:80 0.1 0.1 0.0 404 404 1 9 "GET http://example.com:80/a?b HTTP/1.1" "UA" - -)",
          R"(0a1b bucket [03/Mar/2025:10:00:00 +0000] 2001:db8::7 - 3E57 REST.GET.OBJECT a "GET /a?b" c HTTP/1.1" 404 NoSuchKey 9 - 7 - "-" "UA" -)",
          R"(Mar  3 10:00:00 lb haproxy[7]: 2001:db8::7:443 [03/Mar/2025:10:00:00.143] in~ bk/s 0/0/7/1/8 404 9 - - ---- 2/1/0/0/0 0/0 {U A} {} "GET /a?b HTTP/1.1")",
          "#Fields: date time s-ip cs-method cs-uri-stem cs-uri-query c-ip sc-status sc-bytes\n2025-03-03 "
          "10:00:00 192.0.2.9 GET /a b 2001:db8::7 404 9",
          "#Version: 1.0\n#Fields: date time sc-bytes c-ip cs-method cs-uri-stem sc-status "
          "cs-uri-query\n2025-03-03\t10:00:00\t9\t2001:db8::7\tGET\t/a\t404\tb",
          R"(web | {"ts":1740996000.5,"request":{"remote_addr":"[2001:db8::7]:443","method":"GET","uri":"/a?b"},"size":9,"status":404})",
          R"({"ClientHost":"2001:db8::7","DownstreamContentSize":9,"DownstreamStatus":404,"RequestMethod":"GET","RequestPath":"/a?b","StartUTC":"2025-03-03T10:00:00.123456789Z"})",
          R"({"remote_addr":"2001:db8::7","time_local":"03/Mar/2025:10:00:00 +0000","request":"GET /a?b HTTP/1.1","status":"404","body_bytes_sent":"9"})",
      }) {
    expect_prints(
        fmt::format(
            "cat > log <<'END'\n{}\nEND\nbitsift top --key ip,method,path,status --by hour --sum bytes log\n"
            "bitsift distinct --key forwarded --where 'url~a.b' --where ip=2001:db8::/32 log",
            log),
        "2025-03-03T10\t9\t2001:db8::7\tGET\t/a\t404\n2001:db8::7\n");
  }
}

TEST(Logs, AFolderMayMixFormatsAndHoldErrorLogs) {
  expect_prints(
      with_clf(R"(mkdir d; clf 192.0.2.1 > d/access.log; clf 192.0.2.1 | gzip > d/access.log.2.gz; : > d/empty
                            echo '{"remote_addr":"::ffff:192.0.2.1"}' > d/json.log; printf 'Logs, rotated daily\nand kept, for a week\n' > d/README
                            seq -f '2025/03/03 10:00:00 [error] 7#7: *%.0f failed, client: 192.0.2.2' 500 > d/error.log
                            bitsift top --key ip d)"),
      "3\t192.0.2.1\n", "left out 1 file with no requests; the first is d/error.log:1");
  expect_fails("seq 500 > a; bitsift top --key ip a", "a:1: \"1\" begins no known log");
  expect_fails(with_clf("clf 192.0.2.1 | grep -H GET | bitsift top --key ip"), "no known log");
  expect_fails(with_clf("clf a | bitsift top --key client"),
               "no clf log field \"client\"; use one of: ip, forwarded, time");
}

TEST(Logs, TheClientIsFoundWhateverStandsBeforeIt) {
  expect_prints(
      with_clf(
          R"(for start in 192.0.2.1 '192.0.2.1, 10.0.0.1' 192.0.2.1,10.0.0.1 'example.com:443 192.0.2.1' '192.0.2.1 example.com' \
                              'web-1  | 192.0.2.1' 'Mar  3 10:00:00 h nginx[7]: 192.0.2.1' '10.0.0.9:80 192.0.2.1'; do
                              clf "$start" | tee -a all | bitsift distinct --key ip
                            done | uniq -c | xargs; bitsift top --key ip all)"),
      "8 192.0.2.1\n8\t192.0.2.1\n");
  expect_prints(with_clf("{ seq -f '2025/03/03 10:00:00 [notice] %.0f#1: start' 150; clf 192.0.2.1; } | "
                         "bitsift top --key ip"),
                "1\t192.0.2.1\n", "left out 150 records");
  expect_prints(
      R"(printf '#Fields: a b c-ip\n1 2 ::1\njunk that is here\n\357\273\277#Software: IIS 8.5\n' | bitsift top --key ip)",
      "1\t::1\n", "left out 1 record");
  expect_prints(
      R"(echo '{"ClientHost":"a","StartUTC":"2025-03-03T23:59:59Z","time":"2025-03-04T00:00:01Z"}' | bitsift count --key ip --by day)",
      "2025-03-03\t1\ta\n");
}

TEST(Logs, DamagedLinesCountWhereTheFieldCanBeRead) {
  const std::string log =
      with_clf(R"({ clf 192.0.2.1; echo 'junk of several words'; echo '192.0.2.2 - - [03/Ma'
      echo '192.0.2.3 - - [03/Mar/2025:10:00:00 +0000] "GET /whole HT'; echo '192.0.2.4 - - [03/Mar/2025:10:00:00 +0000] "GET /ha'
      clf 192.0.2.5 '' 'GET /a b HTTP/1.0' | head -c 65; } > log
      )");
  expect_prints(log + "bitsift distinct --count --key ip log", "5\n", "left out 1 record .*log:2");
  expect_prints(log + "bitsift distinct --key url log", "/\n/a b\n/whole\n", "left out 3 records");
  expect_prints(log + "bitsift count --key status log", "1\t200\n", "left out 5 records");
}

TEST(Logs, ForwardedIsTheFirstAddressOfTheList) {
  expect_prints(
      with_clf(
          R"(for list in '-' 'unknown, 198.51.100.1:80, 10.0.0.1' 0.004; do echo "$(clf 192.0.2.1) \"$list\""; done |
                            bitsift count --key forwarded)"),
      "2\t192.0.2.1\n1\t198.51.100.1\n");
}

TEST(Logs, TimesZonesAndBounds) {
  const std::string log = with_clf(
      R"(for t in 02/Mar/2025:21:59:59 02/Mar/2025:22:00:00 03/Mar/2025:22:00:00; do clf a "$t +0000"; done > log
                                   )");
  expect_prints(log + "bitsift count --key ip --by day --tz +02:00 log",
                "2025-03-02\t1\ta\n2025-03-03\t1\ta\n2025-03-04\t1\ta\n");
  expect_prints(log + "bitsift count -f 1 --tz=+2 --since 2025-03-03 --until 2025-03-04 log", "1\ta\n");
  expect_prints(log + "bitsift top --key ip --by hour --tz -05:30 --since 2025-03-03T00:00Z --json log",
                R"({"group":"2025-03-03T16","count":1,"key":"a"})"
                "\n");
  expect_fails(log + "bitsift top --since 03/04/2025 log", "--since '03/04/2025'");
  expect_fails(log + "bitsift top --by day --tz Paris log", "--tz 'Paris'");
}

TEST(Addresses, TypeAndPrefix) {
  const std::string list =
      R"(printf '%s\n' ' 192.0.2.1' 192.0.2.1:80 192.0.2.200 2001:DB8::1 '[2001:db8:0::1]:80' 2001:db8:0:1::1 > a
                           )";
  expect_prints(list + "bitsift count --type ip a",
                "2\t192.0.2.1\n1\t192.0.2.200\n1\t2001:db8:0:1::1\n2\t2001:db8::1\n");
  expect_prints(list + "bitsift count --prefix 24,48 a", "3\t192.0.2.0/24\n3\t2001:db8::/48\n");
  expect_fails(list + "echo 7 >> a; bitsift count --type ip a", "a:7: \"7\" is not an IP address");
  expect_fails(list + "echo x >> a; bitsift count --type ip --prefix 8 a", "a:7: \"x\" is not an IP address");
  expect_prints(with_clf(list + "clf 2001:db8:0:0::1 > log; bitsift intersect --key ip -f 1 log a"),
                "2001:db8::1\n");
}

TEST(Tables, AsSpreadsheetsSaveThem) {
  for (const char* table :
       {R"(id,city\n1,"Rome, IT"\n2,Oslo\n)", R"(sep=;\r\nId;CITY\r\n1;Rome, IT\r\n;\r\n2;"Oslo")",
        R"(City\n\nid\t city \n1\tRome, IT\n2\tOslo\n)",
        R"(Export,,\n,,\nid,city,\n1,"Rome, IT",\n2,Oslo,\n)", R"(id,city\r1,"Rome, IT"\r2,Oslo\r)",
        R"(id, city\n1, "Rome, IT"\n2, Oslo\n)", R"(Our cities\ncity\nRome, IT\n"Oslo"\n)",
        R"(\357\273\277id,city\n1,"Rome, IT"\n\357\273\277id,city\n2,Oslo\n)",
        R"(id,city\r\r\n1,"Rome, IT"\r\r\n\r\r\nid,city\r\r\n2,Oslo\r\r\n)",
        R"(made,today\n\nid,city\n1,"Rome, IT"\nid,city\n2,Oslo\n)"}) {
    expect_prints(fmt::format("printf '{}' | bitsift distinct --key city", table), "Oslo\nRome, IT\n");
  }
  expect_prints(R"(printf 'id;GRÖßE\n1;5\n' | bitsift distinct --key größe)", "5\n");
  expect_prints(R"(printf 'a\tb\n"Yes" she said\t1\n' | bitsift distinct --key a)", "\"Yes\" she said\n");
  expect_prints(R"(printf '1,"a,b"\n2,c\n' | bitsift distinct --format csv -f 2)", "a,b\nc\n");
  expect_prints(R"(printf 'title\nAlien\nHeat, title\n' | bitsift distinct --key title)",
                "Alien\nHeat, title\n");
  expect_prints(R"(echo 2025-03-03,a | bitsift count --format csv -f 2 --time 1 --by day)",
                "2025-03-03\t1\ta\n");
  expect_prints(R"(printf 'day,n\nMon,1\nMon,2\n' | bitsift distinct --count --key n --by day)", "Mon\t2\n");
}

TEST(Tables, WhatCannotBeReadIsNamed) {
  const auto refuses = [](std::string_view table, std::string_view options, const std::string& message) {
    expect_fails(fmt::format("printf '{}' > t; bitsift top {} t", table, options), message);
  };
  refuses(R"(a,b\n"x\ny",1\n1,"open\n2,"z"\n)", "--key a", "t:4: .* has broken quoting");
  refuses(R"(a,b\n1,Rome, IT\n)", "--key b", "t:2: .* more cells than the header");
  refuses(R"(a,b\n1,Rome\n2,Oslo\n)", "--key Rome", "no column \"Rome\"; use one of: a, b");
  refuses(R"(a,A,b\n1,2,3\n)", "--key b --where B=1 --by c", "no column \"c\"");
  refuses(R"(,name,kind\n0,id,x\n1,bob,y\n)", "--key id", "no column \"id\"");
  refuses(R"(name\nalice\nbob\ncarl\n)", "--key bob", "no table with the column \"bob\"");
  refuses(R"(a,a\n1,2\n)", "--key a", "columns 1 and 2 are both called");
  refuses(R"(a,date\n1,01/02/2025\n)", "--key a --by day", "t:2: \"01/02/2025\" is not a time");
  refuses(R"(a,b\n1,2\n)", "--key a --by day", "name one with --time");
  refuses(R"(a,b\n1,2.5\n)", "--key a --sum b", "t:2: \"2.5\" is not a whole number");
  refuses(R"(a,b\n1,2.000\n)", "--key a --sum b", "is not a whole number");
  refuses(R"([\n{"a":1}\n]\n)", "--key a", "one JSON document");
  refuses(R"({"a":1}{"a":2})", "--key a", ":1: .* has several objects on one line");
  refuses(R"({"a":"}{"}\n{"a":[{"b":"}"}]} {"a":2}\n)", "--key a", ":2: .* has several objects on one line");
  for (const char* gap : {"\t", "  ", ",", ", ", " , ", "\r"}) {
    refuses(fmt::format(R"({{"a":1}}{}{{"a":2}}\n)", gap), "--key a", ":1: .* has several objects");
  }
  refuses(R"({"a":{"b":1}}\n)", "--key c", "the first records have: a, a.b");
  expect_prints(R"(printf 'a,b\n1,"open\n2,x\n' | bitsift distinct --key a --skip-bad)", "2\n",
                "left out 1 record");
}

TEST(Tables, ADecodedKeyStaysOneRow) {
  const std::string table = R"(printf 'a,b\n"x\ny\\",1\n"p\tq",r\np,"q\tr"\n' > t; )";
  expect_prints(table + "bitsift distinct --key a --by b t", "1\tx\\ny\\\\\nq\\tr\tp\nr\tp\\tq\n");
  expect_prints(table + "bitsift distinct --key a,b t", "p\tq\\tr\np\\tq\tr\nx\\ny\\\\\t1\n");
  expect_prints(table + "bitsift distinct --key a --where b=1 --json t", R"({"key":"x\u000ay\\"})"
                                                                         "\n");
  expect_prints(
      table + R"(printf 'x\\z\n' > l; printf 'a\nx\\z\n' > t; bitsift intersect --count --key a -f 1 t l)",
      "1\n");
}

TEST(JsonLines, ValuesAreDecoded) {
  expect_prints(
      R"(printf '%s\n' '{"a":7}' '{"a":"7"}' '{"a":"\ud83d\ude00\u00e9"}' '{"a":null}' '{"a":""}' '{"b":1}' | bitsift count --key a)",
      "2\t7\n1\t😀é\n", "left out 3 records");
  expect_prints(R"(echo '{"http.url":"/a","Tags":["x",{"y":1}]}' | bitsift distinct --key http.url,Tags.1.y)",
                "/a\t1\n");
  expect_prints(R"(printf '{"a":"\377"}\n' | bitsift distinct --key a)", "\xFF\n");
}

TEST(Conditions, PatternsAndNumbers) {
  expect_prints(R"(printf 'a 1\nb 2\nc\n' | bitsift distinct -f 1 --where '2!=1')", "b\n",
                "left out 1 record");
  expect_prints(R"(printf 'a 1\nb 2\n' | bitsift distinct -f 1 --where '1!~a' --where '2 = 2')", "b\n");
  expect_prints(R"(printf 'a 1\n' | bitsift distinct --where 2=7)", "");
  expect_prints(R"(printf 'x\377y=1\néé=2\n' | bitsift distinct --extract '^.(.*)=')", "é\n\xFFy\n");
  expect_prints(R"(printf 'a 5.0\nb 1\nb 0.2E+01\n' | bitsift top -f 1 --sum 2)", "5\ta\n3\tb\n");
  expect_prints(R"(for pattern in a.b 'a\.b' '^a' 'b$' '^a\.b$' 'b\$' '^$' ''; do
                     printf 'a.b\naxb\nca.b$\n' | bitsift count --count --where "1~$pattern"; done | xargs)",
                "3 2 2 2 1 1 0 3\n");
  expect_fails("bitsift top --extract '(' < /dev/null", "not a pattern");
  expect_fails("bitsift top --where 'status>=400' < /dev/null", "write NAME=VALUE");
}

TEST(Records, HeadersAndDirectives) {
  expect_prints(
      R"(printf 'Title\nn,m\r\n1,"a\nb"\r\n2,"a\nb"\r\n' > a; printf 'N,M\n' > b; bitsift dedup --key m a b)",
      "n,m\n1,\"a\nb\"\n");
  expect_prints(R"(printf 'n,m\n' > a; bitsift filter --in a --key m a)", "n,m\n");
  expect_fails(R"(printf 'n,m\n1,a\n' > a; printf 'm,n\nb,1\n' > b; bitsift dedup --key m a b -o c)",
               "b:1: its columns");
  expect_prints(
      R"(printf '#Fields: c-ip x\n#Date: 1\n::a 1\n#Fields: c-ip x\n::b 1\n#Fields: x c-ip\n2 ::a\n2 ::c\n' | bitsift dedup --key ip)",
      "#Fields: c-ip x\n::a 1\n::b 1\n#Fields: x c-ip\n2 ::c\n");
  expect_prints(R"(printf '\1\0\0\0\2\0\0\0\1\0\0\0' | bitsift dedup --binary u32 | od -An -tu4 | xargs)",
                "1 2\n");
  expect_prints(R"(printf 'a"\n' | bitsift dedup --json)", R"({"record":"a\""})"
                                                           "\n");
  expect_fails(R"(printf 'id\n1\n' > a; echo '{"id":1}' > b; bitsift split --key id a b --parts 2 -o c)",
               "tables and other");
  expect_fails("seq 3 | bitsift dedup -f 2", "no other record");
}

TEST(Records, ListsOfAddresses) {
  const std::string files =
      with_clf(R"(printf '# bad\n10.0.0.0/8 ; why\n10.1.0.0/16\n192.0.2.7 # one\n::/0\nbot.example\n' > list
      for client in 9.255.255.255 10.0.0.0 10.255.255.255 11.0.0.0 192.0.2.7 ::1 bot.example; do clf $client; done > log
      )");
  for (const char* key : {"--key ip", "-f 1"}) {
    expect_prints(fmt::format("{}bitsift filter -v --in list {} log | cut -d' ' -f1", files, key),
                  "9.255.255.255\n11.0.0.0\n");
  }
  expect_prints(files + "bitsift filter --in list --key ip --count --by day log", "2025-03-03\t5\n");
  expect_prints(files + "bitsift filter --in list --key ip --prefix 24 --count -m 64M log", "5\n");
  expect_prints(files + "bitsift filter --in list --key ip --type text --count -m 64M log", "1\n");
  expect_prints(files + "bitsift filter --in list -f 1 --type text --count log", "1\n");
  expect_fails(files + "echo 10.0.0.0/33 >> list; bitsift filter --in list --key ip log",
               "list:7: .* not a CIDR range");
  expect_prints(
      R"(echo ' +07' > list; printf 'title\n7\n8\n' | bitsift filter --in list --type int --skip 1)", "7\n");
}

TEST(Records, ASavedFilterReadsClientsAsItsBuildDid) {
  const std::string log = with_clf(
      "for client in 192.0.2.1 2001:DB8::1 ::ffff:192.0.2.9 host.example; do clf $client; done > log\n");
  for (const char* key :
       {"-f 1", "--key ip", "--key ip --type text", "--key ip --prefix 24", "-f 1 --prefix 16,48"}) {
    expect_prints(
        fmt::format("{}bitsift bloom build {} log -o f; bitsift filter --in f --key ip --count log\n"
                    "cut -d' ' -f1 log | bitsift bloom probe f --count",
                    log, key),
        "4\n4\n");
  }
  expect_fails(log + "bitsift bloom build --key ip log -o f; bitsift bloom probe f --key ip --prefix 24 log",
               "that --prefix");
  expect_fails(log + "bitsift bloom build --key ip log -o f; echo 10.0.0.0/8 | bitsift bloom add f",
               ":1: .* is a range, which a filter cannot hold");
  expect_prints("printf '192.0.2.1\\n192.0.2.2\\n' | bitsift dedup --approx --type ip --prefix 24",
                "192.0.2.1\n");
  expect_fails("seq 5 | bitsift bloom build -o f; seq 5 > a; bitsift filter --in <(cat f) a", "bloom probe");
  expect_fails("seq 5 | bitsift bitmap build -o f; truncate -s 10 f; seq 5 | bitsift filter --in f",
               "cut short");
  expect_fails(
      "seq 5 | bitsift bitmap build -o f; printf X | dd of=f seek=3 bs=1 conv=notrunc status=none; bitsift "
      "count f",
      "not a saved");
}

TEST(Records, ASlowPipeIsAnsweredAsItComes) {
  for (const char* threads : {"1", "4"}) {
    expect_prints(fmt::format(R"(coproc bitsift dedup --key k -j {}; exec 3>&${{COPROC[1]}} 4<&${{COPROC[0]}}
                                 printf 'k,v\na,1\n' >&3; read -t 20 h <&4; read -t 20 x <&4
                                 printf 'a,2\nb,3\nc' >&3; read -t 20 y <&4; echo $h $x $y; kill $COPROC_PID)",
                              threads),
                  "k,v a,1 b,3\n");
  }
}

// So many 32-bit keys move from a table to bits. The texts after them then overflow the memory.
TEST(Records, DedupRemembersKeysAcrossEveryChangeOfStructure) {
  expect_prints(R"(seq -7000000 -1 > a; seq -f 'a-text-that-takes-more-room-than-a-number-%.0f' 3000000 > b
                   bitsift dedup --count -m 900M -j 2 a b a; { echo -7000001; echo -5; } | bitsift filter --in a)",
                "10000000\n-5\n");
}

TEST(Records, ManyCompressedFilesUnderALowLimitOnOpenFiles) {
  expect_prints(
      R"(mkdir d; seq 100 | gzip > one; for i in {1..300}; do ln one d/$i.gz; done; seq 50 | xz > d/x; seq 50 | zstd -q > d/z
                   (ulimit -n 32; bitsift count -j 8 -m 1G d) | cut -f1 | uniq -c | xargs)",
      "50 302 50 300\n");
  expect_prints(
      R"({ printf '\37\213\10\0\1\1\1\1\1\1\1\1'; head -c 100000 /dev/zero; } > a; bitsift top -k 1 --binary u32 -j 2 -m 1G a a a)",
      "75000\t0\n");
  expect_fails(
      R"(for i in 1 2 3 4; do { seq 100000; echo bad$i; } | gzip -1 > $i.gz; done; bitsift count --type int -j 4 -m 1G [1-4].gz)",
      "1.gz:100001: \"bad1\"");
}

}  // namespace
}  // namespace bitsift
