// Every command that writes meets every fault of the machine. It must end in the right answer or in one
// clear error, with the old file intact and nothing left behind.

#include <fmt/format.h>

#include "tests/support/script_case.hpp"

namespace bitsift {
namespace {

using test::expect_fails;
using test::expect_prints;

struct Writer {
  const char* name;
  const char* command;  // reads `in`, and writes $out and temporary files, all of which go to `disk`
  const char* make_input = "cp keys in";
  const char* make_old = "echo old > $out";
};

std::ostream& operator<<(std::ostream& out, const Writer& writer) { return out << writer.name; }

#ifdef BITSIFT_SANITIZED
constexpr const char* kFewFiles = "";  // UBSan needs descriptors of its own
#else
constexpr const char* kFewFiles = "4 6 7 9";
#endif

constexpr const char* kTable = "{ echo id; cat keys; } > in";
constexpr const char* kTooMany = "seq -f '%01000.0f' 40000 > in";
constexpr const char* kBitmap = "bitsift bitmap build keys -o in";
constexpr const char* kBloom = "bitsift bloom build --layout classic keys -o in";

constexpr Writer kWriters[] = {
    {"top", "top -k 1M in -o $out"},
    {"count_of_table", "count --key id in -o $out", kTable},
    {"once_of_gzip", "once in -o $out", "gzip -1 < keys > in"},
    {"intersect", "intersect in keys -o $out"},
    {"dedup", "dedup in -o $out"},
    {"filter", "filter --in keys in -o $out"},
    {"spilling_distinct", "distinct in -o $out", kTooMany},
    {"spilling_dedup", "dedup in -o $out", kTooMany},
    {"bloom_build", "bloom build in -o $out"},
    {"bloom_add", "bloom add $out in", "cp keys in", "bitsift bloom build --capacity 60K - -o $out"},
    {"bloom_remove", "bloom remove $out in", "cp keys in",
     "echo 7 | bitsift bloom build --counting keys - -o $out"},
    {"bloom_merge", "bloom merge in in -o $out", kBloom},
    {"bloom_export", "bloom export --as guava in -o $out", kBloom},
    {"bloom_import", "bloom import --as guava --funnel string in -o $out",
     "bitsift bloom build --layout classic keys -o - | bitsift bloom export --as guava - -o in"},
    {"bitmap_build", "bitmap build in -o $out"},
    {"bitmap_set", "bitmap set $out --from in", "cp keys in", "bitsift bitmap set $out 1 > /dev/null"},
    {"bitmap_op", "bitmap op or in in -o $out", kBitmap},
    {"bitmap_export", "bitmap export --as roaring in -o $out", kBitmap},
    {"bitmap_import", "bitmap import --as redis in -o $out"},
    {"split", "split --parts 3 in -o disk/out", "cp keys in", ":"},
    {"ring_locate", "ring locate --nodes <(seq 3) in -o $out"},
    {"gen", "gen ints --rows 50K -o $out", ": > in"},
};

// `try FAULT WRAPPER...` runs the command on a fresh disk. `expect STATUS:STATE:MESSAGE...` prints what is
// wrong, unless the run matches one of those patterns. A state is a folder that `disk` must then equal.
constexpr std::string_view kScript = R"script(
reset() { rm -rf disk/{*,.b*}; cp -r old/. disk; }
try() { fault=$1; status=0; reset; said=$(run "${@:2}" 2>&1 > /dev/null) || status=$?; }
expect() {
  said=${said#*held in memory*-T}; said=${said#$'\n'}
  for outcome; do
    IFS=: read -r want state message <<< "$outcome"
    [[ $status == "$want" && $said != *$'\n'* && $said == ${message:+bitsift: $message} ]] &&
      diff -r disk "$state" &> /dev/null && return
  done
  echo "$fault: status $status, '$said', $(ls -lA disk | tail -n +2)"
}
limited() { ulimit "$1" "$2"; "${@:3}" 3>&- 4>&- 5>&-; }
random_moment() { printf '%de-6' $((1 + took * RANDOM / 32768)); }

cp -r disk old; cp in original
start=${EPOCHREALTIME/./}; run > /dev/null 2>&1; took=$((${EPOCHREALTIME/./} - start))
cp -r disk right

try 'a limit on file size' limited -f 8
expect '2:old:*File too large*'

if unshare -rm mount -t tmpfs none disk 2> /dev/null; then
  export -f run reset try expect
  unshare -rm bash -c 'mount -t tmpfs -o size=$(($(du -sk old | cut -f 1) + 8))k none disk
                       try "a full disk"; expect "2:old:*No space left*"'
fi

for files in $few_files; do
  try "$files open files" limited -n $files
  expect 0:right '2:old:*Too many open files*ulimit -n*'
done

export ASAN_OPTIONS=detect_leaks=0  # its check at the exit would speak of being killed
for signal in KILL TERM; do
  try "SIG$signal" timeout --foreground --preserve-status -s $signal "$(random_moment)"
  # Between the two system calls that name a finished file, it is whole and hidden.
  for hidden in disk/.bitsift-*; do
    [[ $signal == KILL && -e $hidden ]] || continue
    diff -rq "$hidden" right/out | grep -v '^Only in right' || :
    rm -rf "$hidden"
  done
  expect 0:right {137,143}:{old,right}
done

to_closed_pipe() { exec 3> >(:); wait $!; "$@" >&3; }
[[ $(type run) == *'-o $out'* ]] && target=- || target=$out
out=$target try 'a closed pipe' to_closed_pipe
expect 0:right 141:{old,right}

[[ -s in ]] || exit 0
for change in ': > in' 'echo 7 >> in'; do
  eval "$change"; try; rm -rf changed; cp -r disk changed; cp original in
  { sleep "$(random_moment)"; eval "$change"; } &
  try "$change"; wait
  expect 0:{right,changed} '2:old:in: *'
  cp original in
done

ln -sf /proc/self/mem in
try 'a file that cannot be read'
expect '2:old:in: *'
)script";

class Faults : public testing::TestWithParam<Writer> {};

TEST_P(Faults, EndInTheRightAnswerOrAClearError) {
  const Writer& writer = GetParam();
  expect_prints(
      fmt::format(
          R"(few_files='{}'; export out=disk/out TMPDIR=disk; mkdir disk; seq 1 41 2000000 > keys; {}; {}
                               run() {{ "$@" bitsift {} -m 64M -j 64; }})",
          kFewFiles, writer.make_input, writer.make_old, writer.command) +
          std::string(kScript),
      "");
}

INSTANTIATE_TEST_SUITE_P(Writers, Faults, testing::ValuesIn(kWriters),
                         [](const auto& test) { return test.param.name; });

// The output's pipe holds the command up while its input is cut.
TEST(ShrinkingFiles, AreNoticedWhateverTheirFormat) {
  for (const char* options : {"-f 1", "--key id"}) {
    expect_fails(fmt::format(R"({{ echo id; seq 2000000; }} > a
                                bitsift dedup -j 1 {} a | {{ head -c 9; : > a; cat; }} > /dev/null)",
                             options),
                 "a: the file shrank");
  }
}

TEST(Split, AKillLeavesNothing) {
  expect_prints(R"(mkfifo feed; bitsift split --parts 3 -o parts feed & job=$!
                   exec 3> feed; seq 500000 >&3; kill -9 $job; wait $job 2> /dev/null || ls -A)",
                "feed\n");
}

}  // namespace
}  // namespace bitsift
