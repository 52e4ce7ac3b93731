#include "tests/support/script_case.hpp"

namespace bitsift::test {
namespace {

TEST(Split, AnInterruptedRunLeavesNothing) {
  expect_prints(R"(mkdir d; mkfifo in; ulimit -n 64; bitsift split --parts 100 -o d/parts < in & exec 3> in
                   until [[ -n $(ls -A d) ]]; do sleep 0.01; done
                   kill $!; wait $! || echo $?; ls -A d)",
                "143\n");
}

TEST(Split, ASecondSignalDoesNotStopTheTidying) {
  expect_prints(R"(mkdir d; mkfifo in; ulimit -n 64; bitsift split --parts 2000 -o d/parts < in & exec 3> in
                   until [[ -n $(ls -A d) ]]; do sleep 0.01; done
                   kill $(yes $! | head -200) 2> /dev/null || :; wait $! || echo $?; ls -A d)",
                "143\n");
}

TEST(Split, ASignalEndsTheFirstProcessOfAContainer) {
  const std::string contain = "unshare --user --map-root-user --pid --fork";
  if (Scratch().run(contain + " true").status != 0) GTEST_SKIP() << "no namespaces here";
  expect_prints(
      "mkdir d; mkfifo in; ulimit -n 64; " + contain + R"( bitsift split --parts 100 -o d/parts < in &
                   exec 3> in; until [[ -n $(ls -A d) ]]; do sleep 0.01; done
                   kill $(< /proc/$!/task/$!/children); wait $! || echo $?; ls -A d)",
      "143\n");
}

TEST(Split, SaysWhenPartsMixFormats) {
  expect_prints(R"(bitsift gen log --rows 9 -o a; bitsift gen jsonl --rows 9 -o b
                   bitsift split --key ip a a b --parts 1 -o parts; wc -l < parts/part-00000)",
                "27\n", "a and b differ in format");
}

TEST(Split, PartsAreFixedForEver) {
  // Worked out apart from bitsift, from XXH3 and the jump hash as its paper gives it.
  expect_prints("printf 'a\\n7\\n10.0.0.1\\n-5\\n' | bitsift split --parts 100 -o p; grep -r . p | sort",
                "p/part-00014:a\np/part-00056:7\np/part-00067:10.0.0.1\np/part-00084:-5\n");
}

TEST(Split, KeepsRecordsWholeAndInOrderUnderALowFileLimit) {
  expect_prints(R"(seq 300000 | awk '{print $1, "k" $1 % 5000}' > a
      (ulimit -n 64; bitsift split -f 2 a --parts 1000 -o p -m 64M -j 3)
      ls p | sed -n '1p;$p'; sort -n p/* | cmp - a
      awk 'FNR > 1 && $1 < last {exit 1} {last = $1; print $2, FILENAME}' p/* | sort -u | wc -l)",
                "part-00000\npart-00999\n5000\n");
}

TEST(Split, LinesUpHoweverTheKeyWasWritten) {
  expect_prints(
      R"(seq 500 > plain; (echo x,id; sed 's/.*/y,"&"/' plain) > t.csv; sed 's/^/+00/' plain > padded
      bitsift split plain --parts 7 -o a; bitsift split --key id t.csv --parts 7 -o b
      bitsift split --type int padded --parts 7 -o c
      for part in a/*; do
        bitsift distinct --key id b/${part#a/} | cmp - $part; bitsift distinct --type int c/${part#a/} | cmp - $part
      done; cat b/* | grep -c '^x,id$')",
      "7\n");
}

TEST(Split, LosesNoRecord) {
  expect_prints(R"(printf 'x a\nkeyless\r\nx b' > a; head -c 3000000 /dev/zero | tr '\0' k | sed 's/^/x /' > b
      bitsift split -f 2 a b --parts 3 -o p; grep -l keyless p/*; cat p/* | wc -l; cat p/* | wc -c)",
                "p/part-00000\n4\n3000019\n", "1 record with no key");
  expect_prints(R"(head -c 4000 /dev/urandom > a; bitsift split --binary u32 a --parts 3 -o p
      bitsift count --binary u32 p | cmp - <(bitsift count --binary u32 a))",
                "");
}

TEST(Split, FollowsTheRing) {
  expect_prints(
      R"(printf 'a:1 2\nb\n../c\n' > nodes; seq 2000 > keys; bitsift split keys --nodes nodes -o p; ls p
      bitsift ring locate --nodes nodes keys | awk '$2 == "b" {print $1}' | cmp - p/b)",
      "%2E.%2Fc\na:1\nb\n");
}

TEST(Split, FolderAppearsWholeOrNotAtAll) {
  expect_prints("(seq 200000; echo x) | bitsift split --type int --parts 3 -o p || ls -A", "", ":200001: ");
  expect_prints("seq 200000 > a; (ulimit -f 8; bitsift split a --parts 3 -o p) || ls -A", "a\n", "too large");
  expect_fails("mkdir p; touch p/mine; bitsift split --parts 3 -o p", "p: exists already");
  expect_prints("mkdir -m 700 p; bitsift split --parts 2 -o p/; stat -c %a p; ls p",
                "700\npart-00000\npart-00001\n");
}

TEST(Split, RefusesWhatMakesNoSense) {
  expect_fails("bitsift split -o p", "either --parts N or --nodes");
  expect_fails("bitsift split --parts 0 -o p", "from 1 to");
  expect_fails("echo 1 a | bitsift split --parts 2 -f 2 --by 1 -o p", "--by");
  expect_fails("echo id,a > a.csv; echo id,b > b.csv; bitsift split --key id a.csv b.csv --parts 2 -o p",
               "cannot make one table");
}

TEST(RingCommand, LocatesKeysInInputOrder) {
  expect_prints(R"(echo only > n; printf 'x b\nx 7\nx b\nx "\n' | bitsift ring locate --nodes n -f 2 --json)",
                R"({"key":"b","node":"only"}
{"key":"7","node":"only"}
{"key":"b","node":"only"}
{"key":"\"","node":"only"}
)");
  expect_prints("seq 9 > n; seq 300000 > k; bitsift ring locate --nodes n k -j 3 | cut -f 1 | cmp - k", "");
  expect_fails("printf 'a 1000\\nb\\n' > n; bitsift ring locate --nodes n", "n: node b would own nothing");
  expect_fails("seq 100000 > n; bitsift ring locate --nodes n -m 64M", "needs --memory of at least");
}

TEST(RingCommand, PlanAgreesWithLocate) {
  expect_prints(
      R"(seq 4 > now; seq 2 6 > next; (seq 5000; seq -f k%.0f 5000; seq 9000 | tr -d '\n'; echo) > keys
      paste <(bitsift ring locate --nodes now keys | cut -f 2) <(bitsift ring locate --nodes next keys | cut -f 2) |
        awk '$1 != $2' | sort | uniq -c | awk '{printf "{\"from\":\"%s\",\"to\":\"%s\",\"keys\":%d}\n", $2, $3, $1}' > want
      bitsift ring plan --from now --to next keys keys --json > plan; grep from plan | cmp - want
      grep -o '^{"keys":[0-9]*\|"records":[0-9]*' plan)",
      "{\"keys\":10001\n\"records\":20002\n");
  expect_prints(R"(seq 3 > now; seq 4 > next; bitsift ring plan --from now --to next --scheme jump |
      sed -En '1,2s/[0-9]+ (of|\()/\1/; 1,2s/(2[45]|7[45])\.[0-9]+%/near/p')",
                "of 1000000 sample keys move (near)\nplain modulo would move (near)\n");
}

class Mpi : public testing::Test {
  void SetUp() override {
    if (!std::filesystem::exists(
            std::filesystem::read_symlink("/proc/self/exe").replace_filename("bitsift-mpi"))) {
      GTEST_SKIP() << "built without MPI";
    }
  }
};

// `ranks N ARGUMENTS` runs bitsift-mpi, and `agree N ARGUMENTS` compares that with one process.
std::string with_mpi(std::string_view script) {
  return std::string(R"(
      export ASAN_OPTIONS=detect_leaks=0  # MPI leaks by design
      launch() { mpirun -q --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader \
          --mca odls_base_sigkill_timeout 0 "$@"; }
      ranks() { launch -n "$1" bitsift-mpi "${@:2}"; }
      agree() { ranks "$@" > got; bitsift "${@:2}" | cmp - got; }
  )")
      .append(script);
}

TEST_F(Mpi, OneToFiveRanksGiveTheBytesOfOneProcess) {
  expect_prints(
      with_mpi(R"(bitsift gen log --rows 20000 -o log; gzip -1 < log > log.gz; printf 'a\033\n7\n' > few
      agree 1 top -f 1 log
      agree 2 top -k 3 --key path --by status --where method=GET log log.gz
      agree 3 count -f 7 log.gz log
      agree 4 xor -f 1 log few
      agree 5 count few
      ranks 2 once --count -f 1 < log | cmp - <(bitsift once --count -f 1 log))"),
      "");
}

TEST_F(Mpi, SpillsWithinTheBudgetUnderAHotKey) {
#ifdef BITSIFT_SANITIZED
  GTEST_SKIP() << "a sanitizer's own memory would count";
#endif
  expect_prints(with_mpi(R"(bitsift gen queries --rows 1500000 --distinct 1500000 --skew 0 | sed 'a hot' > a
      ranks 2 count a -m 64M -j 2 -T . --stats -o got 2> stats; bitsift count a | cmp - got
      figure() { grep -o "\"$1\":[0-9]*" stats | cut -d : -f 2; }
      figure records; (($(figure bytes_spilled) > 0 && $(figure bytes_exchanged) > 10000000))
      )"
#ifndef BITSIFT_SANITIZED
                         "(($(figure peak_memory) <= 64 << 20))"
#endif
                         ),
                "3000000\n");
}

TEST_F(Mpi, ARankThatFailsEndsTheJobWithOneMessage) {
  expect_fails(with_mpi("(seq 90000; echo x) > a; ranks 3 count --type int a"), "a:90001: ");
  expect_fails(with_mpi("ranks 2 count missing"), "missing: No such file");
  expect_prints(
      with_mpi(
          "seq 9 > a; launch -n 1 bitsift-mpi count a -o out : -n 1 bitsift-mpi count a -T gone || ls -A"),
      "a\n", "^bitsift: [^\n]*gone[^\n]*rank 1[^\n]*\n$");
}

}  // namespace
}  // namespace bitsift::test
