#include "tests/support/script_case.hpp"

namespace bitsift {
namespace {

using test::expect_fails;
using test::expect_prints;

TEST(Text, MarksLineEndsAndBlankLinesMakeNoDifference) {
  expect_prints(R"(printf '\357\273\277k\r\n\r\n\nk\nk\r' | bitsift count)", "3\tk\n");
  expect_prints(R"(printf 'a b\n \t\na b' | bitsift count -f 2 --strict)", "2\tb\n");
  expect_prints(R"(printf 'k1\nk2' > a; printf 'k2\nk3' > b; bitsift count a b)", "1\tk1\n2\tk2\n1\tk3\n");
  expect_prints("bitsift top; bitsift count; bitsift once --count", "0\n");
}

TEST(Text, BareCarriageReturnsEndLines) {
  expect_prints(R"(printf 'a\rb\ra\r' > mac; bitsift top mac)", "2\ta\n1\tb\n");
  expect_prints(R"(printf 'a\rb\ra\r' | bitsift top --split '\r')", "2\ta\n1\tb\n");
}

TEST(Text, LeadingNulsAreSkippedAndReported) {
  expect_prints(
      "{ head -c 3000000 /dev/zero; seq 100000; } > a; bitsift distinct --count a; bitsift top -k 1 < a",
      "100000\n1\t1\n", "a: skipped 3000000 NUL bytes");
}

TEST(Text, CompressionAndUtf16AreKnownByContent) {
  expect_prints(R"(mkdir d; seq 50000 > d/a; for c in gzip zstd xz bzip2; do $c < d/a > d/$c; done
                   iconv -t utf16 d/a | gzip > d/wide; bitsift distinct --count --min-count 6 -m 64M d)",
                "50000\n");
  expect_fails("seq 100000 | gzip | head -c -6 > cut; bitsift top cut", "cut.*truncated");
}

TEST(Text, ADecoderThatDoesNotFitNamesABudgetThatDoes) {
  expect_prints(R"(echo k | xz -9 > a; bitsift top -m 64M a 2> err && exit 1
                   named=$(grep -o '[0-9]*M$' err); test ${named%M} -lt 128; bitsift top -m $named a
                   cat a | bitsift top -m 64M 2> err && exit 1
                   cat a | bitsift top -m $(grep -o '[0-9]*M or more' err | cut -d' ' -f1))",
                "1\tk\n1\tk\n");
}

TEST(Text, OtherRecordEnds) {
  expect_prints(R"(printf 'a\nb\0c\r\0\0a\nb' | bitsift count -z | tr '\0' '|')", "2\ta\nb|1\tc\r|");
  expect_prints(R"(printf '3, 1,+3\r\n2,\n' | bitsift count --split , --type int)", "1\t1\n1\t2\n2\t3\n");
  expect_prints("seq -s , 300000 > a; bitsift distinct --count --split , a", "300000\n");
}

TEST(Text, SkipDropsTheFirstLinesOfEachFile) {
  expect_prints("seq 100000 > a; seq 3 > b; bitsift distinct --skip 99998 a b", "99999\n100000\n");
  expect_fails("{ seq 90000; echo x; } > a; bitsift top --skip 50000 --type int a", "a:90001: ");
}

TEST(Text, ARecordMayBeSixteenMebibytes) {
  const std::string line = "line() { head -c $1 /dev/zero | tr '\\0' x; printf \"$2\"; }\n";
  expect_prints(line + R"({ echo a; line 16777216 '\r\n'; line 16777216; } > a
                          bitsift count a | awk '{print $1, length($2)}'; cat a | bitsift once)",
                "1 1\n2 16777216\na\n");
  expect_fails(line + "{ seq 70000; line 16777217 '\\nb\\n'; } > a; bitsift top a",
               "a:70001: .*longer than 16");
  expect_fails(line + "{ echo a; line 17000000; } > a; bitsift top < <(cat a)", ":2: .*longer than 16");
}

TEST(Fields, SplitAsAwkOrCutDo) {
  expect_prints(R"(printf ' a\t b  c\nx b c\n' | bitsift count -f 3,2)", "2\tc\tb\n");
  expect_prints(R"(printf 'a,,c\na,b c,d\n' | bitsift count -d , -f 1-2)", "1\ta\t\n1\ta\tb c\n");
  expect_prints(R"(printf 'a b\tc\n' | bitsift count -d '\t' -f 1)", "1\ta b\n");
  expect_prints(R"(printf 'a %0400000d b\n' 1 1 | bitsift count -f 3,2 | wc -c)", "400005\n");
}

TEST(Counts, ReadBackAsWeights) {
  expect_prints(R"(printf '2\ta b\n      3 a b\n0\tz\n4294967296\t7\n' | bitsift top --format counts)",
                "4294967296\t7\n5\ta b\n0\tz\n");
  expect_prints(R"(printf '2\ta\tx\n3\tb\tx\n' | bitsift top --format counts -f 2)", "5\tx\n");
  expect_fails(R"(printf '1\ta\nb\n' > a; bitsift top --format counts a)", "a:2: \"b\" is not a count");
  expect_fails(R"(printf '18446744073709551615\ta\n1\ta\n' | bitsift top --format counts)", "add up to more");
}

TEST(Binary, AnyFirstValueIsFineAndCompressionStillWorks) {
  expect_prints(R"(printf '\37\213\10\0\1\0\0\0\3\0\0\0\2\0\0\0\3\0\0\0' | bitsift once --binary u32)",
                "1\n2\n559903\n");
  expect_prints(R"(printf '\37\213\10\0' | bitsift once --binary u32)", "559903\n");
  expect_prints(R"(printf '\0\0\0\0\377\377\377\377' | gzip | bitsift once --binary i32)", "-1\n0\n");
  expect_prints(R"(printf 'P*M\30\0\0\0\0' | bitsift once --binary u32)", "0\n407710288\n");
  expect_fails("head -c 1000002 /dev/zero > a; bitsift top --binary u32 a", "a: truncated");
}

TEST(BadRecords, WithNoKeyAreLeftOutAndTheFirstIsNamed) {
  const std::string input = "{ seq -f 'a %g' 200000; echo; echo b; seq -f 'a %g' 200000; echo c; } > in\n";
  expect_prints(input + "bitsift distinct --count -f 2 in", "200000\n",
                "left out 2 records.* in:200002: field 2");
  expect_prints(input + "cat in | bitsift distinct --count -f 2", "200000\n", "standard input.:200002:");
  expect_fails(input + "bitsift top -f 2 --strict in", "in:200002: field 2");
}

TEST(BadRecords, AnInputWithNoKeyAtAllIsAnErrorUnlessItIsAScrapAmongGoodFiles) {
  expect_fails("echo junk > a; bitsift top -f 2 a", "a:1: .*no other record");
  expect_prints("echo junk > a; echo 1 k > b; bitsift top -f 2 a b", "1\tk\n", "a:1");
  expect_fails("seq 1000 > a; echo 1 k > b; bitsift top -f 2 b a", "a:1: .*no other record");
  expect_fails("echo junk > a; echo 1 k > b; bitsift diff -f 2 b a", "a:1: .*no other record");
  expect_fails("echo junk > a; echo 1 k > b; bitsift union -f 2 b a", "a:1: .*no other record");
}

TEST(BadRecords, OfTheWrongTypeAreErrorsUnlessSkipped) {
  expect_fails(R"(printf '1,2\n3,\033x\n' > n; bitsift top --type int --split , n)",
               R"(n:2: "\\x1bx" is not.*--skip-bad)");
  expect_prints(R"(printf '1\n1.2.3.4\n' > n; bitsift top --type int --skip-bad n)", "1\t1\n",
                "1 record .*n:2");
}

TEST(BadRecords, TheFirstFaultInInputOrderIsTheOneReported) {
  expect_fails("{ seq 500000; echo x; } > a; seq 9 | xz | head -c 30 > b; bitsift top -j 8 --type int a b",
               "a:500001");
}

TEST(BadRecords, StopAnEndlessInput) {
  for (const std::string threads : {"1", "2"}) {
    expect_fails("timeout 20 bitsift top --type int -j " + threads + " <(seq 300000; echo x; yes 1)",
                 ":300001: ");
  }
}

TEST(Files, ADirectoryMeansEachFileBelowItOnce) {
  expect_prints(R"(mkdir -p d/e other; echo a > d/1; echo b > d/e/.2; echo c > other/3; mkfifo d/pipe
                   ln -s 1 d/latest; ln -s .. d/e/loop; ln -s ../other d/out; ln -s ../other/3 d/again
                   bitsift count d)",
                "1\ta\n1\tb\n1\tc\n");
  expect_prints("mkdir d; for i in $(seq 300); do echo $i > d/$i; done; ulimit -n 32; bitsift once --count d",
                "300\n");
  expect_fails("mkdir d; ln -s gone d/link; bitsift top d", "d/link: the symbolic link leads to no file");
  expect_fails("bitsift top nowhere", "nowhere: No such file");
}

TEST(Files, StandardInputIsReadFromWhereItStands) {
  expect_prints("seq 100000 > a; { read -r; bitsift top -k 1; cat; } < a", "1\t2\n");
  expect_fails("bitsift top <&-", "standard input");
}

}  // namespace
}  // namespace bitsift
