// The budget and the temporary files, as the system sees them.

#include "tests/support/script_case.hpp"

namespace bitsift {
namespace {

using test::expect_fails;
using test::expect_prints;

class Budget : public testing::Test {
 protected:
  void SetUp() override {
#ifdef BITSIFT_SANITIZED
    GTEST_SKIP() << "a sanitizer's own memory would count";
#endif
  }

  // `within MIB ARGUMENTS...` runs bitsift, and fails if its peak is above so many MiB.
  static void expect_within(const std::string& script, std::string_view out) {
    expect_prints(R"(within() { /usr/bin/time -o peak -f %M bitsift "${@:2}"
                                test $(cat peak) -le $(($1 * 1024)) || { echo "$* took $(cat peak) KiB" >&2; exit 1; }; }
                     export TMPDIR=.
                  )" + script,
                  out, "^(bitsift: spilling to[^\n]*\n)*$");
  }
};

TEST_F(Budget, TheVersionNeedsNoRoomForAThread) {
  expect_prints("ulimit -s 1000000; ulimit -v 900000; bitsift --version | cut -c1-7", "bitsift\n");
}

TEST_F(Budget, HoldsForSortedOutputAtAnyThreadCount) {
  expect_within(R"(bitsift gen queries --rows 3M -o a; sort -u a > sorted
                   for j in 1 2 64; do within 64 distinct -m 64M -j $j a | cmp - sorted; done
                   within 200 distinct -m 200M -j 64 a a | cmp - sorted)",
                "");
}

TEST_F(Budget, HoldsForEveryLaneAtOnceAndALargeK) {
  expect_within(R"(for kind in ips queries ints 'ints --bits 63'; do bitsift gen $kind --rows 1M; done > a
                   seq -5000000000 -4999000000 >> a; seq -1000000 0 >> a
                   within 64 top -k 5M -m 64M -j 8 a | cmp - <(bitsift top -k 5M -m 1G a)
                   within 64 intersect -m 64M -j 8 <(cat a) a | cmp - <(bitsift distinct -m 1G a))",
                "");
}

TEST_F(Budget, HoldsForTheLongestRecords) {
  expect_within(R"(head -c 16000000 /dev/zero | tr '\0' x > line
                   { for i in 1 2 3 4 5 6 1; do cat line; echo " $i"; done; seq -f 'a %.0f' 3000000; } > a
                   within 64 top -m 64M -j 4 -k 1 a | tail -c 4; within 64 distinct -f 2,1 -m 64M a | wc -l)",
                "x 1\n3000006\n");
}

TEST_F(Budget, HoldsForEveryCommandThatStreamsRecords) {
  expect_within(R"(head -c 16000000 /dev/zero | tr '\0' x > line; seq 100 > nodes
                   { for i in 1 2 1; do cat line; echo " $i"; done; seq -f '%01000.0f' 70000; } > a
                   for command in dedup 'dedup --approx' 'filter --in a' 'intersect --approx a' \
                       'bloom build --capacity 1M -o f' 'bloom add f' 'bloom probe f' 'split --parts 500 -o p' \
                       'ring locate --nodes nodes' 'ring plan --from nodes --to nodes'; do
                     within 64 $command a -m 64M -j 64 > /dev/null
                   done
                   within 64 gen log --rows 500K -m 64M -j 64 | wc -l)",
                "500000\n");
}

TEST_F(Budget, HoldsForManyFilesWithLargeWindows) {
  expect_within(R"(mkdir d; bitsift gen queries --rows 200K --distinct 1K | zstd -1 --zstd=wlog=23 > a
                   for i in $(seq 40); do cp a d/$i; done; within 100 distinct --count -m 100M -j 8 d)",
                "1000\n");
}

TEST_F(Budget, ATinyInputTouchesLittle) {
  expect_within("bitsift gen log --rows 1000 -o a; within 20 top -f 1 -j 64 a | wc -l", "10\n");
}

TEST_F(Budget, MemoryFollowsTheKeysAndNotTheRows) {
  expect_within(R"(seq 1 10 100000000 > a; within 40 distinct --count -j 2 -m 4G a
                   bitsift gen queries --rows 20M --distinct 50K | within 100 distinct --count -j 2 -m 4G)",
                "10000000\n50000\n");
}

TEST_F(Budget, CountsAndRowsPassThirtyTwoBits) {
  expect_within("truncate -s 64M a; within 64 count --binary u32 -m 64M $(printf 'a %.0s' $(seq 257))",
                "4311744512\t0\n");
}

TEST(Spilling, AFullDiskNamesTheDirectoryAndTheRemedy) {
  expect_fails(
      "mkdir spill; bitsift gen queries --rows 2M -o a; ulimit -f 1000; bitsift count -m 64M -T spill a 2>&1 "
      "|"
      "grep -v 'held in memory' >&2",
      "spill.*too large.*-T");
}

TEST(Spilling, AKillLeavesNothing) {
  expect_prints(R"script(mkdir spill; mkfifo feed
                   bitsift distinct -m 64M -T spill -o spill/out feed 2> /dev/null & job=$!
                   exec 3> feed; bitsift gen queries --rows 2M >&3
                   test $(ls -l /proc/$job/fd | grep -c 'spill/.*deleted') -ge 2
                   kill -9 $job; wait $job 2> /dev/null || ls -A spill)script",
                "");
}

}  // namespace
}  // namespace bitsift
