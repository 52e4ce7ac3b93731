#include "host/output/output_file.hpp"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <cstdlib>

#include "tests/host/child_process.hpp"
#include "tests/host/error_message.hpp"
#include "tests/support/scratch.hpp"

namespace bitsift {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

void put(const std::string& path, std::string_view content) {
  OutputFile output(path);
  output.write(content);
  output.commit();
}

std::string refusal(const std::string& path) {
  return test::error_message([&] { const OutputFile output(path); });
}

std::string read_some(const File& file) {
  std::string bytes(100, ' ');
  bytes.resize(file.read(bytes));
  return bytes;
}

void set_mode(const std::string& path, mode_t mode) { ASSERT_EQ(::chmod(path.c_str(), mode), 0); }

mode_t mode_of(const std::string& path) { return static_cast<mode_t>(fs::status(path).permissions()); }

// Root may write anything.
void become_ordinary_user() {
  constexpr uid_t kNobody = 65534;
  if (::geteuid() == 0) {
    ASSERT_EQ(::setuid(kNobody), 0);
  }
}

void expect_whole_or_nothing(const test::Scratch& scratch) {
  const std::string path = scratch.write("out", "old");
  OutputFile(path).write("abandoned");
  OutputFile(scratch.path("never")).write("abandoned");
  EXPECT_THAT(scratch.list(), ElementsAre("out"));

  OutputFile output(path);
  output.write("new ");
  output.write("answer");
  EXPECT_EQ(scratch.read("out"), "old");
  output.commit();
  EXPECT_EQ(scratch.read("out"), "new answer");
  EXPECT_THAT(scratch.list(), ElementsAre("out"));
}

TEST(OutputFile, AppearsWholeOrNotAtAll) { expect_whole_or_nothing(test::Scratch()); }

TEST(OutputFile, AppearsWholeOrNotAtAllWithoutOTmpfile) {
  const test::Scratch scratch;
  const int status = test::in_child_process([&] {
    test::mock_missing_o_tmpfile();
    expect_whole_or_nothing(scratch);
    const OutputFile unfinished(scratch.path("out"));
    EXPECT_THAT(scratch.list(), ElementsAre(StartsWith(".bitsift-"), "out"));
  });
  EXPECT_EQ(status, 0);
}

TEST(OutputFile, AnInterruptionLeavesNothingWithoutOTmpfile) {
  const test::Scratch scratch;
  test::in_child_process([&] {
    test::mock_missing_o_tmpfile();
    const OutputFile unfinished(scratch.path("out"));
    remove_unfinished_output();
    std::raise(SIGKILL);
  });
  EXPECT_THAT(scratch.list(), ElementsAre());
}

TEST(OutputFile, KillLeavesNothing) {
  const test::Scratch scratch;
  const int probe = ::open(scratch.path().c_str(), O_TMPFILE | O_WRONLY, 0600);
  if (probe < 0) GTEST_SKIP() << "this file system lacks O_TMPFILE";
  ::close(probe);
  const int status = test::in_child_process([&] {
    OutputFile output(scratch.path("out"));
    output.write("half");
    std::raise(SIGKILL);
  });
  EXPECT_EQ(WTERMSIG(status), SIGKILL);
  EXPECT_THAT(scratch.list(), ElementsAre());
}

TEST(OutputFile, FullDiskKeepsTheOldFile) {
  const test::Scratch scratch;
  const std::string path = scratch.write("out", "old");
  const int status = test::in_child_process([&] {
    test::mock_full_disk(1 << 20);
    EXPECT_THAT(test::error_message([&] { put(path, std::string(2 << 20, 'x')); }), StartsWith(path));
  });
  EXPECT_EQ(status, 0);
  EXPECT_EQ(scratch.read("out"), "old");
  EXPECT_THAT(scratch.list(), ElementsAre("out"));
}

TEST(OutputFile, FailedCommitLeavesNothing) {
  const test::Scratch scratch;
  {
    OutputFile output(scratch.path("out"));
    fs::create_directory(scratch.path("out"));
    EXPECT_THROW(output.commit(), Error);
  }
  EXPECT_THAT(scratch.list(), ElementsAre("out"));
}

TEST(OutputFile, ImpossiblePlacesFailAtOnce) {
  const test::Scratch scratch;
  scratch.write("file", "");
  fs::create_symlink("loop", scratch.path("loop"));
  EXPECT_EQ(refusal(scratch.path()), scratch.path() + ": Is a directory");
  EXPECT_THAT(refusal(scratch.path("missing/out")), HasSubstr("missing/out: No such file"));
  EXPECT_THAT(refusal(scratch.path("missing/")), HasSubstr("missing/: No such file"));
  EXPECT_THAT(refusal(scratch.path("file/out")), HasSubstr("file/out: Not a directory"));
  EXPECT_THAT(refusal(scratch.path("loop")), HasSubstr("symbolic links"));
  EXPECT_THAT(refusal(scratch.path(std::string(256, 'n'))), HasSubstr("too long"));
}

TEST(OutputFile, UnwritablePlacesFailAtOnce) {
  const int status = test::in_child_process([] {
    become_ordinary_user();
    const test::Scratch scratch;
    set_mode(scratch.write("read-only", ""), 0444);
    EXPECT_THAT(refusal(scratch.path("read-only")), HasSubstr("read-only: Permission denied"));

    scratch.write("writable", "");
    set_mode(scratch.path(), 0555);
    EXPECT_THAT(refusal(scratch.path("new")), HasSubstr("new: Permission denied"));
    EXPECT_THAT(refusal(scratch.path("writable")), HasSubstr("directory is not writable"));
    set_mode(scratch.path(), 0700);
  });
  EXPECT_EQ(status, 0);
}

TEST(OutputFile, AnotherUsersFileInAStickyDirectoryFailsAtOnce) {
  if (::geteuid() != 0) GTEST_SKIP() << "only root can play two users";
  const test::Scratch scratch;
  set_mode(scratch.write("theirs", ""), 0666);
  set_mode(scratch.path(), 01777);
  const int status = test::in_child_process([&] {
    become_ordinary_user();
    EXPECT_THAT(refusal(scratch.path("theirs")), HasSubstr("belongs to another user"));
  });
  EXPECT_EQ(status, 0);
}

TEST(OutputFile, PermissionsAreTheOldFilesElseTheUsual) {
  const test::Scratch scratch;
  set_mode(scratch.write("old", ""), 0662);
  put(scratch.path("old"), "x");
  put(scratch.path("new"), "x");
  EXPECT_EQ(mode_of(scratch.path("old")), 0662U);
  EXPECT_EQ(mode_of(scratch.path("new")), mode_of(scratch.write("usual", "")));
}

TEST(OutputFile, FollowsLinksEvenToNewFiles) {
  const test::Scratch scratch;
  fs::create_directory(scratch.path("folder"));
  fs::create_symlink("folder/second", scratch.path("first"));
  fs::create_symlink("../real", scratch.path("folder/second"));
  for (const char* content : {"created", "replaced"}) {
    put(scratch.path("first"), content);
    EXPECT_EQ(scratch.read("real"), content);
    EXPECT_TRUE(fs::is_symlink(scratch.path("first")));
  }
}

TEST(OutputFile, TakesTheLongestNameWithNoDirectory) {
  const test::Scratch scratch;
  const std::string name(255, 'n');
  const int status = test::in_child_process([&] {
    fs::current_path(scratch.path());
    put(name, "answer");
  });
  EXPECT_EQ(status, 0);
  EXPECT_EQ(scratch.read(name), "answer");
}

TEST(OutputFile, FifoIsWrittenDirectlyAndWidened) {
  const test::Scratch scratch;
  ASSERT_EQ(::mkfifo(scratch.path("fifo").c_str(), 0600), 0);
  const File reader(::open(scratch.path("fifo").c_str(), O_RDONLY | O_NONBLOCK), "fifo");
  put(scratch.path("fifo"), "answer");
  EXPECT_EQ(read_some(reader), "answer");
  EXPECT_EQ(::fcntl(reader.descriptor(), F_GETPIPE_SZ), 1 << 20);
}

TEST(OutputFile, EveryNameOfStandardOutputKeepsItsPosition) {
  const test::Scratch scratch;
  const File log(::open(scratch.write("log", "old ").c_str(), O_WRONLY | O_APPEND), "log");
  const int status = test::in_child_process([&] {
    ::dup2(log.descriptor(), STDOUT_FILENO);
    put("", "a");
    put("-", "b");
    put("/dev/stdout", "c");
    put("/dev/fd/1", "d");
  });
  EXPECT_EQ(status, 0);
  EXPECT_EQ(scratch.read("log"), "old abcd");
}

TEST(OutputFile, DescriptorMustBeOpenForWriting) {
  const test::Scratch scratch;
  const File input = File::open_to_read(scratch.write("input", "kept"));
  EXPECT_THAT(refusal(fmt::format("/dev/fd/{}", input.descriptor())), HasSubstr("not open for writing"));
  EXPECT_THAT(refusal("/dev/fd/987654"), HasSubstr("Bad file descriptor"));
  EXPECT_EQ(scratch.read("input"), "kept");
}

TEST(OutputFile, KnowsATerminal) {
  const File terminal(::posix_openpt(O_RDWR | O_NOCTTY), "terminal");
  ASSERT_EQ(::unlockpt(terminal.descriptor()), 0);
  EXPECT_TRUE(OutputFile(::ptsname(terminal.descriptor())).is_terminal());
  EXPECT_FALSE(OutputFile("/dev/null").is_terminal());
}

}  // namespace
}  // namespace bitsift
