// The bloom commands, dedup --approx and intersect --approx.

#include "host/saved/writer.hpp"
#include "pipelines/bloom_jobs.hpp"
#include "tests/support/random_jobs.hpp"
#include "tests/support/script_case.hpp"

namespace bitsift {
namespace {

using test::expect_fails;
using test::expect_prints;

using BloomBackends = test::BackendTest;
INSTANTIATE_TEST_SUITE_P(Backends, BloomBackends, BloomBackends::seeds(1), BloomBackends::name);

TEST_P(BloomBackends, MakeTheSameFilesAndAnswers) {
  std::string name = test::name_of(backend);
  std::ranges::replace(name, '_', '-');
  expect_prints("on='--backend " + name + R"('
      seq -f 'key-%.0f' 70000 > a; seq -f 'key-%.0f' 60001 140000 > b
      for shape in '' '--capacity 80000 --layout classic' '--layout textbook --counting'; do
        bitsift bloom build $shape a -o expected --backend cpu -j 1; bitsift bloom build $shape a -o f $on
        cmp f expected
        bitsift bloom probe f b $on | cmp - <(bitsift filter --in f b --backend cpu)
      done
      bitsift intersect --approx a b $on | cmp - <(bitsift intersect --approx a b --backend cpu))",
                "");
}

// Small pools and tables make a small input take the road of a huge one.
TEST_P(BloomBackends, IntersectInSlicesAtTheSameRate) {
  struct Text final : ByteSink, std::string {
    void write(std::string_view bytes) override { append(bytes); }
  };
  scratch.run(R"(long=$(printf '%05000d' 0)
                 { seq 200000; seq -f 'k%.0f' 200000; echo 10.0.0.1; echo x${long}1; } > a
                 { seq 190001 250000; seq -f 'k%.0f' 190001 250000; echo 10.0.0.1; echo x${long}1; } > b)");
  Job job{.inputs = {{scratch.path("a")}, {scratch.path("b")}},
          .resources = {.threads = 2, .temp_dir = scratch.path(), .backend = backend}};
  job.resources.revise_plan = [](Plan& plan) {
    plan.fanout_bits = 1;
    plan.pool_blocks = 40;
    plan.reserve_blocks = 8;
    plan.table_bytes = 128 * kKiB;
  };
  for (const double rate : {0.02, 1e-6}) {
    Text answer;
    EXPECT_GT(intersect_approx(job, rate, answer).bytes_spilled, 3'000'000);
    scratch.write("answer", answer);
    EXPECT_EQ(scratch.run("bitsift intersect a b | bitsift diff - answer; bitsift diff answer b").out, "");
    EXPECT_LE(std::ranges::count(answer, '\n'), 20'002 + 1.1 * rate * 100'000 + 2);
  }
}

TEST(Bloom, AnUpdateThatWaitsForAPipeHoldsUpNoOther) {
  expect_prints(R"(echo old | bitsift bloom build --counting --capacity 1000 -o f
                   { sleep 0.1; echo a | timeout 20 bitsift bloom add f; echo b; } | bitsift bloom add f
                   { sleep 0.1; echo c | timeout 20 bitsift bloom add f; echo old; } | bitsift bloom remove f
                   printf '%s\n' old a b c | bitsift bloom probe f)",
                "a\nb\nc\n");
  expect_fails(R"(echo old | bitsift bloom build --capacity 1000 -o f
                  { seq 1000000; echo 1 | bitsift bloom build --type int -o f; } | bitsift bloom add f)",
               "f: was replaced meanwhile");
}

TEST(Bloom, HoldsAKeyOfWeightZeroAndSkipsUnfitOnes) {
  expect_prints(
      R"(printf '0\tz\n' | bitsift bloom build --counting --format counts -o f; echo z | bitsift bloom probe f)",
      "z\n");
  expect_prints(
      R"(printf '1\n99999999999\n4294967295\n' > a; bitsift bloom build --funnel int --skip-bad a -o f
                   bitsift bloom probe f a)",
      "1\n4294967295\n", "left out 1 record.*a:2");
}

TEST(Bloom, SizesItselfByDistinctKeysFromAPipeToo) {
  expect_prints(R"sh(field() { bitsift bloom info f --json | grep -o "\"$1\":[0-9]*" | cut -d: -f2; }
      for shape in '' '--fpr 1e-6' '--layout textbook'; do
        for i in 1 2 3; do seq -f 'a key of over thirty-two bytes %.0f' 30000; done | bitsift bloom build $shape -o f
        test $(field capacity) -ge 30000 -a $(field capacity) -le 31000
      done
      bitsift bloom build -o f < /dev/null; field estimated_keys; seq 3 | bitsift bloom probe f --count)sh",
                "0\n0\n");
}

TEST(Bloom, AFullFilterFailsAndTheOldOneStays) {
  expect_fails("seq 2000 | bitsift bloom build --capacity 100 -o f || { ls; exit 2; }", "capacity of 2000");
  expect_fails(R"(seq 10000 | bitsift bloom build -o f; cp f old
                  seq 5001 15000 | bitsift bloom add f || { cmp f old; exit 2; })",
               "over twice.*capacity of 15[0-9]{3}");
  expect_fails(
      R"(seq 10000 | bitsift bloom build -o a; seq 10001 20000 | bitsift bloom build --capacity 10000 -o b
                  bitsift bloom merge a b -o c || { test ! -e c; exit 2; })",
      "c: .*capacity of 2[0-9]{4}");
}

TEST(Bloom, UpdatesAtOnceLoseNothing) {
  expect_prints(R"(bitsift bloom build --capacity 9000 -o f < /dev/null
                   seq -f 'k8-%.0f' 1000 | bitsift bloom build --capacity 9000 -o g
                   for i in 1 2 3 4 5 6 7; do seq -f "k$i-%.0f" 1000 | bitsift bloom add f & done
                   bitsift bloom merge f g -o f; wait
                   for i in 1 2 3 4 5 6 7 8; do seq -f "k$i-%.0f" 1000; done | bitsift bloom probe f --count)",
                "8000\n");
}

TEST(Bloom, TheSavedKeyTypeDecidesHowKeysAreRead) {
  expect_prints(
      R"(echo 007 | bitsift bloom build --type int -o f; printf '7\n+07\n8\n' | bitsift bloom probe f
                   echo 007 | bitsift bloom build -o f; printf '7\n007\n' | bitsift filter --in f
                   echo 7 | bitsift bloom build -o f; printf '\7\0\0\0' | bitsift bloom probe f --binary u32 --count
                   echo 5 | bitsift bloom build --funnel int -o f; printf '4294967301\n5\n' | bitsift bloom probe f
                   echo 2001:DB8:0::1 | bitsift bloom build --type ip -o f
                   printf '2001:db8::0:1\nhost\n' | bitsift bloom probe f)",
      "7\n+07\n007\n1\n5\n2001:db8::0:1\n");
  expect_fails("echo 7 | bitsift bloom build -o f; echo 7 | bitsift bloom probe f --type int",
               "f holds text keys");
  expect_fails("echo 7 | bitsift bloom build --type int -o f; echo x | bitsift bloom add f", ":1.*integer");
  expect_fails("echo 5000000000 | bitsift bloom build --funnel int -o f",
               ":1: .5000000000. is not a 32-bit integer");
  expect_fails(R"(printf '\0\0\0\0\1\0\0\0' | bitsift bloom build --binary u64 --funnel int -o f)",
               "32-bit.*4294967296");
  expect_fails(
      R"(echo ::1 | bitsift bloom build --type ip -o f; printf '::1\n2001:db8::/128\n' | bitsift bloom add f)",
      ":2: .* is a range");
  expect_fails(R"(echo ::1 > a; bitsift bloom build a -o f; bitsift bloom build --prefix 24 a -o g
                  bitsift bloom merge f g -o h)",
               "text keys, .* text keys by --prefix 24,64");
  expect_fails(
      "seq 9 > a; bitsift bloom build a -o f; bitsift bloom build a --type int -o g; bitsift bloom merge f g "
      "-o h",
      "text keys.*int64 keys");
}

TEST(Bloom, ProbingKeepsOrderAndLongKeysWhole) {
  expect_prints(R"(long=$(printf '%09000d' 0); printf "b\n${long}1\n" | bitsift bloom build --fpr 1e-9 -o f
                   printf "1 ${long}2\n2 b\n3\n4 ${long}1\n5 c\n" > a
                   bitsift bloom probe f -f 2 a | cut -c1; bitsift bloom probe <(cat f) -v -f 2 a | cut -c1)",
                "2\n4\n1\n3\n5\n", "a:3");
}

TEST(Bloom, CountersCountRepeatsAndAbsentKeysAreReported) {
  expect_prints(
      R"(printf '2\ta\n1\tb\n' | bitsift bloom build --counting --format counts --capacity 99 -o f; cp f old
                   echo c | bitsift bloom remove f; cmp f old
                   printf 'a\nb\n' | bitsift bloom remove f; printf 'a\nb\n' | bitsift bloom probe f)",
      "a\n", "f: 1 key was absent");
  expect_fails("echo a | bitsift bloom build -o f; echo a | bitsift bloom remove f", "--counting");
}

TEST(Bloom, RefusesWhatItCannotDo) {
  expect_fails("bitsift bloom build --capacity 100M -m 64M -o f < /dev/null",
               "--memory of at least 1[0-9]{2}M");
  expect_fails("seq 9 | bitsift bloom build -o f; bitsift bloom probe - < f", "only once");
  for (const char* query : {"bloom probe f", "bloom info f", "filter --in f"}) {
    expect_fails(fmt::format("seq 9 | bitsift bloom build -o f; bitsift {} -o f <<< 1", query),
                 "would replace f");
  }
  expect_fails("bitsift bloom size --capacity 10 --fpr 1", "--fpr");
  expect_fails("bitsift bloom size --capacity 1000G", "2\\^40");
  expect_fails("seq 9 > a; bitsift intersect --fpr 0.1 a a", "needs --approx");
  expect_fails("seq 9 > a; bitsift intersect --approx a a a", "two inputs");
  expect_fails("seq 9 | bitsift bloom build -o f; bitsift bloom export --as guava f -o g",
               "--layout classic");
  expect_fails("seq 9 > a; bitsift bloom import --as guava --funnel int a -o f",
               "a: not a filter that Guava wrote");
  expect_fails(R"(printf '\1\3\0\0\0\2abcdefgh' | bitsift bloom import --as guava --funnel int - -o f)",
               "truncated");
  expect_fails(
      "seq 9999 | bitsift bloom build -o f; printf xyz | dd of=f bs=1 seek=99 conv=notrunc status=none;"
      "bitsift bloom info f",
      "f: .*damaged");
}

TEST(Bloom, TheBudgetThatARefusalNamesIsEnough) {
  const auto plan_within = [](uint64_t mib) {
    make_plan(mib * kMiB, 4, {.chunk_bytes = 256 * kKiB, .other_bytes = 9000 * kMiB});
  };
  for (const uint64_t mib : {64, 3000}) {
    try {
      plan_within(mib);
      ADD_FAILURE();
    } catch (const std::runtime_error& error) {
      EXPECT_NO_THROW(plan_within(std::stoull(std::strrchr(error.what(), ' '))));
    }
  }
}

TEST(Bloom, FieldsThatContradictTheCellsAreDamage) {
  const test::Scratch scratch;
  SavedWriter writer(scratch.path("f"), SavedKind::kBloomFilter);
  writer.append(std::string(32, '\0'));
  writer.commit(std::array<uint64_t, 7>{0, 1, 8, 512, 0, 10, std::bit_cast<uint64_t>(0.01)});
  EXPECT_THAT(scratch.run("bitsift bloom info f").err, testing::HasSubstr("damaged"));
}

TEST(Bloom, DedupGrowsAndKeepsItsRate) {
  expect_prints(R"(seq -f 'url-%.0f' 700000 > a; cat a a | bitsift dedup --approx --fpr 0.01 -j 3 > b
                   test $(wc -l < b) -ge 693000; bitsift filter --in b a | cmp - b
                   bitsift dedup --approx --fpr 0.01 -j 1 -m 200M a | cmp - b
                   printf 'x 1\ny 1\nz\nx 2\n' | bitsift dedup --approx -f 2 2> /dev/null)",
                "x 1\nz\nx 2\n");
}

TEST(Bloom, DedupAnswersAnOpenPipeAtOnce) {
  expect_prints(R"(coproc bitsift dedup --approx
                   printf 'first\nfirst\n' >&${COPROC[1]}; read -t 20 -u ${COPROC[0]} line; echo $line
                   echo second >&${COPROC[1]}; read -t 20 -u ${COPROC[0]} line; echo $line)",
                "first\nsecond\n");
}

TEST(Bloom, StaysInsideTheBudget) {
#ifdef BITSIFT_SANITIZED
  GTEST_SKIP() << "a sanitizer's own memory would count";
#endif
  expect_prints(R"(within() { /usr/bin/time -q -o peak -f %M bitsift "$@" -m 64M -T . || echo $? >&2
                              test $(cat peak) -le 65536; }
                   bitsift gen ints --rows 12M --distinct 1G --binary u32 -o a
                   within bloom build --binary u32 --fpr 1e-4 -o f a
                   within intersect --approx --binary u32 --count a a | cmp - <(bitsift distinct --binary u32 --count a)
                   within dedup --approx --binary u32 --fpr 1e-9 --count a)",
                "", "budget is full.*\n2\n$");
}

// Guava writes a filter that we read and probe, and reads and probes one of ours. The two must be the same
// bytes.
TEST(BloomGuava, ReadsOurFiltersAndWeReadIts) {
  const test::Scratch scratch;
  if (scratch.run("test -e /usr/share/java/guava.jar; command -v javac").status != 0)
    GTEST_SKIP() << "no Guava";
  scratch.write("Peer.java", R"java(
      import com.google.common.hash.*;
      import java.nio.charset.StandardCharsets;
      import java.nio.file.*;
      import java.util.function.Function;

      public class Peer {
        static <T> void exchange(String name, Funnel<? super T> funnel, Function<String, T> parse) throws Exception {
          BloomFilter<T> made = BloomFilter.create(funnel, 5000, 0.01);
          for (String key : Files.readAllLines(Path.of(name + ".keys"))) made.put(parse.apply(key));
          try (var out = Files.newOutputStream(Path.of(name + ".theirs"))) { made.writeTo(out); }
          BloomFilter<T> read = BloomFilter.readFrom(Files.newInputStream(Path.of(name + ".ours")), funnel);
          var probes = Files.readAllLines(Path.of(name + ".probes"));
          probes.removeIf(key -> !read.mightContain(parse.apply(key)));
          Files.write(Path.of(name + ".found"), probes);
        }

        public static void main(String[] arguments) throws Exception {
          exchange("int", Funnels.integerFunnel(), Integer::valueOf);
          exchange("long", Funnels.longFunnel(), Long::valueOf);
          exchange("string", Funnels.stringFunnel(StandardCharsets.UTF_8), key -> key);
        }
      })java");
  const test::Outcome outcome = scratch.run(R"(
      seq -2000 40000 > int.probes; seq -7000000000 1000003 30000000000 > long.probes
      for i in $(seq 0 39); do seq -f "$(printf '%*s' $i)é%.0f" 1000; done | shuf > string.probes
      for funnel in int long string; do
        head -5000 $funnel.probes > $funnel.keys
        bitsift bloom build --layout classic --funnel $funnel $funnel.keys --capacity 5000 -o f
        bitsift bloom export --as guava --funnel $funnel f -o $funnel.ours
      done
      java -cp /usr/share/java/guava.jar Peer.java
      for funnel in int long string; do
        cmp $funnel.ours $funnel.theirs
        bitsift bloom import --as guava --funnel $funnel $funnel.theirs -o f
        bitsift bloom probe f $funnel.probes | cmp - $funnel.found
        test $(wc -l < $funnel.found) -gt 5200
      done)");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

}  // namespace
}  // namespace bitsift
