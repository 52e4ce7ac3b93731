#include "host/machine.hpp"

#include <gmock/gmock.h>
#include <sys/mman.h>

#include <map>

#include "host/error.hpp"
#include "host/memory/pages.hpp"
#include "tests/support/scratch.hpp"

namespace bitsift {
namespace {

constexpr std::string_view kV2Mount = "30 1 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n";

// 10,000 MiB available and 64 CPUs, until a test adds limits.
class FakeMachine : public testing::Test {
 protected:
  FakeMachine() { root.write("proc/meminfo", "MemTotal:  20480000 kB\nMemAvailable:   10240000 kB\n"); }

  void join(std::string_view groups, std::string_view mounts) const {
    root.write("proc/self/cgroup", groups);
    root.write("proc/self/mountinfo", fmt::format("1 0 8:1 / / rw - ext4 /dev/sda1 rw\n{}", mounts));
  }
  void set(std::string_view file, auto value) const {
    root.write(fmt::format("sys/fs/cgroup/{}", file), fmt::format("{}\n", value));
  }
  std::string memory() const {
    const Limit limit = default_memory(machine);
    return fmt::format("{} MiB by {}", limit.value / kMiB, limit.source);
  }
  std::string threads() const {
    const Limit limit = default_threads(machine);
    return fmt::format("{} by {}", limit.value, limit.source);
  }
  const char* look_up(const char* name) const {
    return variables.contains(name) ? variables.at(name).c_str() : nullptr;
  }

  test::Scratch root;
  std::map<std::string, std::string> variables;
  Machine machine{.root = root.path(),
                  .environment = [this](const char* name) { return look_up(name); },
                  .allowed_cpus = 64,
                  .address_space = {}};
};

TEST_F(FakeMachine, WithoutLimitsRamAndAffinityDecide) {
  EXPECT_EQ(memory(), "8000 MiB by available RAM");
  EXPECT_EQ(threads(), "64 by CPU affinity");
}

TEST_F(FakeMachine, TotalRamStandsInForAvailableRam) {
  root.write("proc/meminfo", "");
  EXPECT_THAT(memory(), testing::MatchesRegex("[1-9][0-9]* MiB by total RAM"));
}

TEST_F(FakeMachine, HalfTheAddressSpaceAtMost) {
  machine.address_space = 3000 * kMiB;
  EXPECT_EQ(memory(), "1500 MiB by ulimit -v");
}

TEST_F(FakeMachine, CgroupV2TakesTheLeastOverAncestors) {
  join("0::/job/step:1/task\n", kV2Mount);
  set("job/step:1/task/memory.max", "max");
  set("job/step:1/task/cpu.max", "max 100000");
  EXPECT_EQ(memory(), "8000 MiB by available RAM");
  EXPECT_EQ(threads(), "64 by CPU affinity");

  set("job/step:1/memory.max", 2000 * kMiB);
  set("job/memory.max", 1000 * kMiB);
  set("job/step:1/cpu.max", "800000 100000");
  set("job/cpu.max", "250000 100000");
  EXPECT_EQ(memory(), "800 MiB by cgroup limit");
  EXPECT_EQ(threads(), "3 by cgroup quota");

  set("job/step:1/memory.high", 500 * kMiB);
  EXPECT_EQ(memory(), "400 MiB by cgroup limit");
}

TEST_F(FakeMachine, CgroupNamespaceShowsTheGroupAsTheTop) {
  join("0::/\n", kV2Mount);
  set("memory.max", 1000 * kMiB);
  set("cpu.max", "1000 100000");
  EXPECT_EQ(memory(), "800 MiB by cgroup limit");
  EXPECT_EQ(threads(), "1 by cgroup quota");
}

TEST_F(FakeMachine, HybridFindsEachControllerWhereItIs) {
  join("5:cpuset:/other\n4:cpu,cpuacct:/job\n0::/unit\n",
       "31 1 0:27 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
       "32 1 0:28 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
       "33 1 0:29 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n");
  set("cpu,cpuacct/cpu.cfs_quota_us", -1);
  set("cpu,cpuacct/cpu.cfs_period_us", 100000);
  set("cpu,cpuacct/job/cpu.cfs_quota_us", 200000);
  set("cpu,cpuacct/job/cpu.cfs_period_us", 50000);
  set("unified/unit/memory.max", 1000 * kMiB);
  EXPECT_EQ(threads(), "4 by cgroup quota");
  EXPECT_EQ(memory(), "800 MiB by cgroup limit");
}

TEST_F(FakeMachine, CgroupV1ContainerHasItsGroupAsTheMountsRoot) {
  join("4:memory:/pods/a\\x2db c\n",
       "31 1 0:27 /pods/a /sys/fs/cgroup/other rw - cgroup cgroup rw,memory\n"
       "32 1 0:27 /pods/a\\134x2db\\040c /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n");
  set("other/memory.limit_in_bytes", 100 * kMiB);
  set("memory/memory.limit_in_bytes", "9223372036854771712");
  EXPECT_EQ(memory(), "8000 MiB by available RAM");
  set("memory/memory.limit_in_bytes", 1000 * kMiB);
  EXPECT_EQ(memory(), "800 MiB by cgroup limit");
  set("memory/memory.stat", fmt::format("cache 0\nhierarchical_memory_limit {}", 500 * kMiB));
  EXPECT_EQ(memory(), "400 MiB by cgroup limit");
}

TEST_F(FakeMachine, BatchScriptHasTheNodesWholeGrant) {
  variables = {{"SLURM_MEM_PER_NODE", "4000"}, {"SLURM_TASKS_PER_NODE", "4"}, {"SLURM_NODEID", "0"}};
  EXPECT_EQ(memory(), "3200 MiB by SLURM_MEM_PER_NODE");
  variables = {{"SLURM_MEM_PER_CPU", "500"}, {"SLURM_TASKS_PER_NODE", "4"}, {"SLURM_CPUS_ON_NODE", "4"}};
  EXPECT_EQ(memory(), "1600 MiB by SLURM_MEM_PER_CPU");
}

TEST_F(FakeMachine, TasksOfAStepShareTheirNodesGrant) {
  variables = {{"SLURM_MEM_PER_NODE", "4000"}, {"SLURM_STEP_TASKS_PER_NODE", "2(x3),1,4(x2)"}};
  int node = 0;
  for (const int share : {1600, 1600, 1600, 3200, 800, 800}) {
    variables["SLURM_NODEID"] = std::to_string(node++);
    EXPECT_EQ(memory(), fmt::format("{} MiB by SLURM_MEM_PER_NODE", share));
  }
}

TEST_F(FakeMachine, GrantPerCpuCountsThisTasksCpus) {
  variables = {{"SLURM_MEM_PER_CPU", "500"}, {"SLURM_STEP_TASKS_PER_NODE", "2"}, {"SLURM_CPUS_ON_NODE", "8"}};
  EXPECT_EQ(memory(), "1600 MiB by SLURM_MEM_PER_CPU");
  variables["SLURM_CPUS_PER_TASK"] = "3";
  EXPECT_EQ(memory(), "1200 MiB by SLURM_MEM_PER_CPU");
  EXPECT_EQ(threads(), "3 by SLURM_CPUS_PER_TASK");
}

TEST_F(FakeMachine, OmpNumThreadsMayBeAList) {
  variables = {{"OMP_NUM_THREADS", " 6 ,2"}};
  EXPECT_EQ(threads(), "6 by OMP_NUM_THREADS");
}

TEST_F(FakeMachine, ZeroAndJunkSetNoLimit) {
  join("0::/\n", kV2Mount);
  for (const char* junk :
       {"0", "", "-1", "2x", "many", "(x", "18446744073709551615", "99999999999999999999"}) {
    for (const char* name : {"SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU", "SLURM_CPUS_PER_TASK", "SLURM_NODEID",
                             "SLURM_STEP_TASKS_PER_NODE", "OMP_NUM_THREADS"}) {
      variables[name] = junk;
    }
    set("memory.max", junk);
    set("cpu.max", junk);
    EXPECT_EQ(memory(), "8000 MiB by available RAM") << junk;
    EXPECT_EQ(threads(), "64 by CPU affinity") << junk;
  }
}

TEST_F(FakeMachine, TempDirIsTmpdirElseVarTmp) {
  EXPECT_EQ(default_temp_dir(machine), "/var/tmp");
  variables["TMPDIR"] = "";
  EXPECT_EQ(default_temp_dir(machine), "/var/tmp");
  variables["TMPDIR"] = "/scratch";
  EXPECT_EQ(default_temp_dir(machine), "/scratch");
}

TEST(Machine, PeakOutlastsTheMemory) {
  constexpr size_t kSize = 64 * kMiB;
  void* pages = ::mmap(nullptr, kSize, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  ASSERT_EQ(::munmap(pages, kSize), 0);
  EXPECT_GE(peak_resident_bytes(), kSize);
}

TEST(Machine, KnowsFileSystemsInMemory) {
  const test::Scratch scratch;
  EXPECT_EQ(is_in_memory("/dev/shm"), scratch.run("stat -f -c %T /dev/shm").out == "tmpfs\n");
  EXPECT_FALSE(is_in_memory("/proc"));
  EXPECT_FALSE(is_in_memory(scratch.path("missing")));
}

// OpenMP binds at load time, so the test starts its program again.
TEST(Machine, RestoresTheCpusThatOpenMpTook) {
  restore_affinity();
  if (const char* expected = std::getenv("BITSIFT_TEST_CPUS")) {
    EXPECT_EQ(std::to_string(count_allowed_cpus()), expected);
    return;
  }
  for (const char* binding : {"OMP_PROC_BIND=true", "OMP_PLACES=cores"}) {
    const test::Outcome outcome = test::Scratch().run(
        fmt::format("{} BITSIFT_TEST_CPUS={} '{}' --gtest_filter=Machine.RestoresTheCpusThatOpenMpTook",
                    binding, count_allowed_cpus(), std::filesystem::read_symlink("/proc/self/exe").string()));
    EXPECT_THAT(outcome.out, testing::HasSubstr("[  PASSED  ] 1 test"));
  }
}

}  // namespace
}  // namespace bitsift
