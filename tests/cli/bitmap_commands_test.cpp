#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "host/bitmap/queries.hpp"
#include "host/bitmap/redis.hpp"
#include "tests/support/random_keys.hpp"
#include "tests/support/reference_data.hpp"
#include "tests/support/script_case.hpp"

namespace bitsift::test {
namespace {

// `bm` is short for the family, and `save NAME VALUE...` makes a bitmap.
std::string with_helpers(std::string_view script) {
  return R"(bm() { bitsift bitmap "$@"; }
            save() { bm set "$@" >/dev/null; }
            )" +
         std::string(script);
}

void prints(std::string_view script, std::string_view out, const std::string& err = {}) {
  expect_prints(with_helpers(script), out, err);
}
void fails(std::string_view script, const std::string& err) { expect_fails(with_helpers(script), err); }

TEST(BitmapCommands, AnswerAboutSignedValues) {
  prints(R"(printf '%s\n' -2 ' +000' -1 7 18446744073709551615 -9223372036854775808 | bm build -o b
            bm get b -1 1 18446744073709551615; bm count b --range -2 7; bm first b; bm first --clear b
            bm streak b; bm list b --range -1 7 --json; bm get --json b 7)",
         "1\n0\n1\n4\n-9223372036854775808\n1\n3\t-2\n"
         "{\"key\":\"-1\"}\n{\"key\":\"0\"}\n{\"key\":\"7\"}\n{\"count\":1,\"key\":\"7\"}\n");
  prints("bm build -o b </dev/null; bm count b; bm first b; bm streak b; bm list b; bm info --json --check b",
         "0\n{\"type\":\"int\",\"count\":0,\"file_bytes\":72,\"redis_bytes\":0}\n");
}

TEST(BitmapCommands, HoldAddresses) {
  prints(R"(printf '10.0.1.0\n10.0.0.255\n' | bm build --type ip -o a; save b 10.0.1.1
            bm op or a b -o c; bm streak c; bm count c --range 10.0.1.0 10.0.1.255
            bm export --as roaring c | bm import --as roaring --type ip -o - | cmp - c)",
         "3\t10.0.0.255\n2\n");
  prints(R"(printf '%s - - [03/Mar/2025:00:00:00 +0000] "GET / HTTP/1.1" 200 1\n' 1.2.3.4 ::1 >log
            bm build --key ip --skip-bad log -o b; bm list b)",
         "1.2.3.4\n", "log:2");
  fails("printf '1.2.3.4\\n::1\\n' | bm build --type ip -o b", ":2: .*IPv4");
  fails("save a 1.2.3.4; bm get a 5", "'5' is not an IPv4 address");
  fails("save a 1.2.3.4; save b 5; bm op or a b -o c", "b holds integers, but a holds IPv4 addresses");
}

TEST(BitmapCommands, TakeValuesFromFiles) {
  prints(R"(printf 'id\n5\n3\n5\n' >t.csv; bm set b 3 --from t.csv --key id | paste -sd,
            seq 2 5 | bm get b --from - | paste -sd,; bm clear b --from b | paste -sd,; bm count b)",
         "0,0,1,1\n0,1,0,1\n1,1\n0\n");
  prints("save b 1; cp b old; printf '2\\nx\\n' | bm set b --from - || cmp b old; ls -A", "b\nold\n",
         ":2: .*integer");
  prints("seq 900000 | bm set b --from - | head -1 || bm count b", "0\n900000\n");
}

TEST(BitmapCommands, RefuseWhatMakesNoSense) {
  fails("bm get b 1", "b: No such file");
  fails("bm clear b 1", "b: No such file");
  fails("bm set b", "give one or more values");
  fails("seq 30 >b; bm set b 1", "b: not a saved bitmap");
  fails("save b 1; bm count b --range 5 2", "lower value first");
  fails("save b 1; bm op or b b", "give -o");
  fails("save b 1; bm op not b b -o c", "not takes one bitmap");
  fails("save b 1; bm op not b --range 0 9999999999999999 -o c", "narrower range");
  fails("save b -1; bm op not b -o c", "holds -1, .*--range");
  fails("save b 4294967296; bm export --as redis b", "holds 4294967296, .*Redis");
  fails("save b 1; bm import --as redis b -o c", "saved bitmap already");
  fails("echo 1 | bm build --type text -o b", "--type");
  fails("echo '1 2' | bm build -f 1 --by 2 -o b", "--by");
}

TEST(BitmapCommands, ReadOnlyTheBlocksTheyNeed) {
  const std::string damaged = R"(seq 0 2 2000000 | bm build -o b
                                 printf x | dd of=b bs=1 seek=100000 conv=notrunc status=none
                                 )";
  prints(damaged + "bm get b 0 2000000; bm count b", "1\n1\n1000001\n");
  for (const char* command : {"bm get b 800000", "bm info --check b", "bm set b 1", "bm op or b b --count",
                              "bitsift distinct b", "echo 800000 | bitsift filter --in b"}) {
    fails(damaged + command, "b: the saved file is damaged");
  }
}

TEST(BitmapCommands, OneWithADamagedStartIsNotTakenForText) {
  for (const char* command : {"bitsift filter -v --in b a", "bitsift intersect a b"}) {
    fails(
        std::string("seq 9 > a; bm build a -o b; printf XXXX | dd of=b conv=notrunc status=none; ") + command,
        "b: .* its start is damaged");
  }
}

TEST(BitmapCommands, PrintedBitsNeverReplaceTheSet) {
  fails("bm set new 5 -o ./new", "would replace new");
  prints("save b 1; bm clear b 1 -o b 2> /dev/null || bm list b", "1\n");
  for (const char* query : {"count", "first", "streak", "list", "info", "export --as redis"}) {
    fails(fmt::format("save b 1; bm {} b -o b", query), "would replace b");
  }
  fails("save b 1; echo 1 | bitsift filter --in b -o b", "would replace b");
}

TEST(BitmapCommands, ValuesAreNotPrintedAmongBinaryRecords) {
  fails("save b 123; bitsift dedup --binary u32 b", "b: .*leave out --binary");
  fails("save b 123; bitsift split --binary u32 b --parts 1 -o parts", "b: .*leave out --binary");
  prints("save b 123; bitsift dedup --count --binary u32 b", "1\n");
}

TEST(BitmapCommands, UpdatesAtOnceLoseNothing) {
  prints(R"(for i in {1..10}; do save day$i $i; done
            for i in {11..20}; do save total $i & done; wait
            for i in {1..10}; do bm op or total day$i -o total & save total $((i + 20)) & done; wait
            bm streak total; rm day*; ls -A)",
         "30\t1\ntotal\n");
}

TEST(BitmapCommands, AKilledWriterLeavesTheOldSet) {
  prints(R"(save b 1; mkfifo in; bitsift bitmap import --as redis in -o b & exec 3>in
            head -c 3000000 /dev/urandom >&3; kill -9 $!; wait $! 2>/dev/null || save b 2; bm list b; ls -A)",
         "1\n2\nb\nin\n", ".*");
}

TEST(BitmapCommands, AreInputsToEveryCommand) {
  prints(R"(save b -3 9 10; printf 'name,id\nx,10\ny,11\n' >t.csv; bitsift intersect --key id t.csv b
            cat b | bitsift dedup; gzip <b | bitsift top -k 1; bitsift distinct --type text --skip 1 b
            printf '\11\0\0\0' | bitsift intersect --binary u32 - b; bitsift distinct -z b | tr '\0' ,)",
         "10\n-3\n9\n10\n1\t-3\n-3\n10\n9\n9\n-3,9,10,");
  prints(R"(save b 9 10; save a 0.0.0.9; printf '%s\n' 9 x 0.0.0.9 11 010 >keys; bitsift filter --in b keys
            bitsift filter --in a keys; bitsift filter --in <(cat b) -v --count keys
            bitsift filter --in b --type text keys)",
         "9\n0.0.0.9\n4\n9\n");
}

// The bitmap is larger than the budget.
TEST(BitmapCommands, StayInsideTheBudget) {
#ifdef BITSIFT_SANITIZED
  GTEST_SKIP() << "sanitizers take memory of their own";
#endif
  prints(R"(run() { command time -f %M -o peak bitsift "$@" -m 64M -T .; (($(<peak) <= 65536)); }
            head -c 80000000 /dev/zero | tr '\0' U | run bitmap import --as redis -o b
            run bitmap op xor b b b --count; seq 0 6401 640000000 >keys; run filter --in b --count keys
            seq 3000000 | run bitmap set b --from - | grep -c 1; bm count b)",
         "320000000\n49992\n1500000\n321500000\n");
}

// A private server on a Unix socket, with no port, gets the same random commands.
TEST(BitmapCommands, AgreeWithARealRedis) {
  if (Scratch().run("command -v redis-server redis-cli").status != 0) GTEST_SKIP() << "no redis-server";
  Random random(7);
  const auto name = [&] { return pick(random, {'a', 'b', 'c'}); };
  const auto offset = [&] { return random() % pick<uint64_t>(random, {9, 100, 70'000, 2'000'000}); };
  const auto index = [&] { return static_cast<int64_t>(offset() / 4) * pick(random, {1, -1}); };
  std::string script = R"(
      redis-server --port 0 --unixsocket redis.sock --unixsocketperm 700 --save '' >log & trap "kill $!" EXIT
      redis() { redis-cli -s redis.sock "$@"; }
      for _ in {1..200}; do redis PING &>/dev/null && break; sleep 0.05; done
      same() { [[ $(redis $1) == $(bm $2) ]] || echo "$1 answers otherwise"; }
      equal() { bm export --as redis $1 | cmp - <(redis -D '' --raw GET $1); }
      for key in a b c; do same "SETBIT $key 0 1" "set $key 0"; done
      )";
  for (int step = 0; step < 60; ++step) {
    const char key = name();
    const int bit = pick(random, {0, 1, 1});
    const std::array<std::string, 6> commands{
        fmt::format("same 'SETBIT {0} {1} {2}' '{3} {0} {1}'", key, offset(), bit,
                    bit == 1 ? "set" : "clear"),
        fmt::format("same 'GETBIT {0} {1}' 'get {0} {1}'", key, offset()),
        fmt::format("same 'BITCOUNT {0} {1} {2}' 'count {0} --bytes {1} {2}'", key, index(), index()),
        fmt::format("redis BITOP {1} {0} {2} {3} {4} >log; bm op {1} {2} {3} {4} -o {0}", key,
                    pick(random, {"and", "or", "xor"}), name(), name(), name()),
        fmt::format("redis BITOP NOT {0} {1} >log; bm op not {1} -o {0}", key, name()),
        fmt::format("bitsift gen ints --binary u32 --rows {1} --seed {2} | redis -x SET {0} >log\n"
                    "redis -D '' --raw GET {0} | bm import --as redis -o {0}",
                    key, 1 + offset() / 32, step)};
    script += fmt::format("{}\nequal {}\n", commands[pick(random, {0, 0, 0, 1, 2, 2, 3, 3, 4, 5})], key);
  }
  prints(script + "echo done", "done\n");
}

TEST(BitmapCommands, ReadAndWriteTheReferenceFiles) {
  if (!std::filesystem::exists(reference_data())) GTEST_SKIP() << "no reference data";
  prints(fmt::format(R"(data={}
      for file in $data/roaring-generated/*.bin; do
        bm import --as roaring $file -o b; bm list b | cmp - ${{file%bin}}txt
      done
      for pair in roaring:bitmapwithruns roaring64:bitmap64 roaring64:portable_bitmap64; do
        file=$data/roaring-format-spec/${{pair#*:}}.bin
        bm import --as ${{pair%:*}} $file -o b; bm export --as ${{pair%:*}} b | cmp - $file
      done)",
                     reference_data().string()),
         "");
}

TEST(BitmapCommands, CountBytesAsRedisDid) {
  std::ifstream queries(reference_data() / "redis/queries.tsv");
  if (!queries) GTEST_SKIP() << "no reference data";
  const Scratch scratch;
  scratch.run(fmt::format(
      "cd {}/redis; for file in *.bin; do bitsift bitmap import --as redis $file -o {}$file; done",
      reference_data().string(), scratch.path()));
  size_t checked = 0;
  for (std::string line; std::getline(queries, line);) {
    std::string name, command, unit;
    int64_t start = 0, end = 0;
    uint64_t reply = 0;
    std::istringstream(line) >> name >> command >> start >> end >> unit >> reply;
    if (command != "BITCOUNT" || unit != "BYTE") continue;
    const BitmapFile file(scratch.path(name));
    EXPECT_EQ(count_values(file, values_in_bytes(file, start, end)), reply) << line;
    ++checked;
  }
  EXPECT_GT(checked, 300);
}

}  // namespace
}  // namespace bitsift::test
