// Ranks are threads here, so that many odd plans can be tried quickly. tests/cli runs real MPI.

#include "pipelines/cluster/cluster.hpp"

#include <gmock/gmock.h>

#include <barrier>
#include <map>
#include <thread>

#include "host/error.hpp"
#include "pipelines/cluster/parcels.hpp"
#include "tests/host/error_message.hpp"
#include "tests/support/random_jobs.hpp"

namespace bitsift::test {
namespace {

using testing::HasSubstr;

struct Switchboard {
  struct Post {
    const char* bytes = nullptr;
    Transport::Layout layout;
  };
  explicit Switchboard(unsigned ranks) : posts(ranks), barrier(ranks) {}

  std::vector<Post> posts;
  std::barrier<> barrier;
};

class ThreadTransport final : public Transport {
 public:
  ThreadTransport(Switchboard& board, unsigned rank) : board_(board), rank_(rank) {}

  unsigned rank() const override { return rank_; }
  unsigned ranks() const override { return static_cast<unsigned>(board_.posts.size()); }
  void swap_words(const uint64_t* out, uint64_t* in) override {
    swap({reinterpret_cast<const char*>(out)}, [&](unsigned from, const Switchboard::Post& post) {
      in[from] = load<uint64_t>(post.bytes + rank_ * sizeof(uint64_t));
    });
  }
  void swap_bytes(const char* out, Layout out_layout, char* in, Layout in_layout) override {
    swap({out, out_layout}, [&](unsigned from, const Switchboard::Post& post) {
      std::copy_n(post.bytes + post.layout.offsets[rank_], in_layout.sizes[from],
                  in + in_layout.offsets[from]);
    });
  }

 private:
  void swap(const Switchboard::Post& own,
            const std::function<void(unsigned, const Switchboard::Post&)>& take) {
    board_.posts[rank_] = own;
    board_.barrier.arrive_and_wait();
    for (unsigned from = 0; from < ranks(); ++from) take(from, board_.posts[from]);
    board_.barrier.arrive_and_wait();
  }

  Switchboard& board_;
  const unsigned rank_;
};

using Question = std::function<Stats(const Job&, ByteSink&)>;

// All that a user would see: the notes, and then the answer and the number of records, or the error.
std::string transcript(Job job, const Question& question) {
  std::string notes;
  job.notify = [&](const std::string& note) {
    if (!note.starts_with("spilling to")) notes += note + "\n";
  };
  StringSink out;
  Stats stats;
  const auto ask = [&] { stats = question(job, out); };
  try {
    job.resources.cluster != nullptr ? job.resources.cluster->run(ask) : ask();
  } catch (const OtherRankFailed&) {
    return out.text;
  } catch (const Error& error) {
    return out.text + error.what();
  }
  const bool is_first = job.resources.cluster == nullptr || job.resources.cluster->rank() == 0;
  return notes + out.text +
         (is_first ? fmt::format("{} records, {} skipped", stats.records, stats.skipped) : "");
}

// That of all ranks together, each of which runs one of the jobs.
std::string transcript(std::vector<Job> jobs, const Question& question) {
  Switchboard board(static_cast<unsigned>(jobs.size()));
  std::vector<std::string> heard(jobs.size());
  std::vector<std::jthread> threads;
  threads.reserve(jobs.size());
  for (unsigned rank = 0; rank < jobs.size(); ++rank) {
    threads.emplace_back([&, rank] {
      ThreadTransport transport(board, rank);
      Cluster cluster(transport);
      jobs[rank].resources.cluster = &cluster;
      heard[rank] = transcript(jobs[rank], question);
    });
  }
  threads.clear();
  return std::accumulate(heard.begin(), heard.end(), std::string());
}

class Ranks : public BackendTest {
 protected:
  // Each rank has a plan of its own, and every other one the backend under test.
  void expect_as_one_process(const Job& asked, const Question& question) {
    std::vector<Job> jobs(1 + random() % 5, asked);
    const size_t parcel_bytes = pick(random, {kMinParcelBytes, 64 * kKiB});
    for (size_t rank = 0; rank < jobs.size(); ++rank) {
      Resources& resources = jobs[rank].resources;
      resources = random_job(random, scratch, rank % 2 == 0 ? backend : BackendChoice::kCpu).resources;
      resources.threads = 1 + random() % 2;
      resources.revise_plan = [=, shrink = resources.revise_plan](Plan& plan) {
        if (shrink) shrink(plan);
        plan.parcel_bytes = parcel_bytes;
      };
    }
    SCOPED_TRACE(fmt::format("{} ranks", jobs.size()));
    const auto arranged = [&](const std::string& text) { return asked.unordered ? sort_lines(text) : text; };
    EXPECT_SAME_TEXT(arranged(transcript(jobs, question)), arranged(transcript(asked, question)));
  }

  const Question count_all = [](const Job& job, ByteSink& out) { return count(job, out); };
};

TEST_P(Ranks, AnswerAsOneProcess) {
  std::vector<std::string> keys = random_keys(random, pick(random, {2, 6000, 20'000}));
  for (const size_t size : {kHeadBytes + 1, 5 * kKiB, 70 * kKiB, 200 * kKiB}) {
    for (const char last : {'a', 'b', 'a'}) keys.push_back(std::string(size - 1, 'k') + last);
  }
  Job job;
  for (const char* name : {"a", "b", "c"}) {
    std::ranges::shuffle(keys, random);
    job.inputs.push_back(
        {scratch.write(name, join_lines({keys.begin(), keys.end() - random() % keys.size()}))});
  }
  job.only_count = random() % 6 == 0;
  const uint64_t k = pick(random, {3, 5000});
  expect_as_one_process(job, [&](const Job& each, ByteSink& out) { return top(each, k, out); });
  job.unordered = random() % 4 == 0;
  expect_as_one_process(job, count_all);
  const uint64_t most = pick(random, {uint64_t{1}, uint64_t{5}, kUnbounded});
  expect_as_one_process(job, [&](const Job& each, ByteSink& out) { return distinct(each, 1, most, out); });
  const auto operation = static_cast<SetOperation>(number % 4);
  expect_as_one_process(job,
                        [&](const Job& each, ByteSink& out) { return combine_sets(each, operation, out); });
}

TEST_P(Ranks, NameTheLineThatOneProcessNames) {
  std::vector<std::string> lines(30'000, "x 1");
  lines[random() % lines.size()] = "keyless";
  lines[random() % lines.size()] = "x bad";
  if (number % 3 == 0) std::fill_n(lines.begin(), lines.size() * 2 / 3, "keyless");
  Job job;
  job.inputs.push_back({scratch.path("folder"), {.fields = {2}, .type = KeyType::kInt}});
  scratch.write("folder/log", join_lines(lines));
  scratch.write("folder/readme", "junk\n");
  job.skip_lines = number % 2;
  expect_as_one_process(job, count_all);
  job.skip_bad = true;
  expect_as_one_process(job, count_all);
  job.inputs.front().key.fields = {3};
  expect_as_one_process(job, count_all);
}

// One rank reads the table, and all must escape its keys.
TEST_P(Ranks, AgreeOnGroupsAndEscapes) {
  std::string table = "day,id\n";
  for (int row = 0; row < 2000; ++row) table += fmt::format("{},\"a\t{}\"\n", random() % 9, random() % 300);
  Job job{.inputs = {{scratch.write("table.csv", table), {.names = {"id"}, .by = "day"}}}};
  expect_as_one_process(job, [](const Job& each, ByteSink& out) { return top(each, 3, out); });
  job.only_count = number % 2 == 0;
  expect_as_one_process(job, count_all);
}

TEST_P(Ranks, CutRawIntegersBetweenThem) {
  std::string bytes(100'000 + number % 2, 0);  // an odd one is truncated
  std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
  expect_as_one_process({.inputs = {{scratch.write("raw", bytes), {.framing = {.binary = Binary::kI32}}}}},
                        count_all);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Ranks, BackendTest::seeds(4), BackendTest::name);

TEST(Cluster, RefusesRanksThatSeeDifferentFiles) {
  const Scratch scratch;
  const std::vector<Job> jobs = {{.inputs = {{scratch.write("a", "1\n")}}},
                                 {.inputs = {{scratch.write("b", "1\n")}}}};
  EXPECT_THAT(transcript(jobs, [](const Job& job, ByteSink& out) { return count(job, out); }),
              HasSubstr("shared file system"));
}

Machine with_variables(std::map<std::string, std::string> variables) {
  return {.environment = [variables = std::move(variables)](const char* name) {
    return variables.contains(name) ? variables.at(name).c_str() : nullptr;
  }};
}

TEST(Neighbours, ShareOutCpusThatTheyHaveInCommon) {
  std::vector<CpuMask> masks(4);
  for (int cpu = 0; cpu < 7; ++cpu) {
    for (const int process : {0, 1, 2}) CPU_SET(cpu, masks[process].data());
    CPU_SET(cpu + 8, masks[3].data());
  }
  EXPECT_EQ(share_cpus(masks, 0), 3);
  EXPECT_EQ(share_cpus(masks, 2), 2);
  EXPECT_EQ(share_cpus(masks, 3), 7);
  EXPECT_EQ(share_cpus(std::vector(8, masks[0]), 7), 1);
}

TEST(Neighbours, ShareOutTheMemoryGrantOnce) {
  for (const char* tasks : {"1", "4"}) {  // under mpirun, and under srun
    Machine machine = with_variables({{"SLURM_MEM_PER_NODE", "100"}, {"SLURM_STEP_TASKS_PER_NODE", tasks}});
    machine.processes = 4;
    EXPECT_EQ(default_memory(machine).value, 20 * kMiB);
  }
}

TEST(Neighbours, TakeGpusInTurn) {
  Machine machine = with_variables({{"CUDA_VISIBLE_DEVICES", "4,GPU-b"}});
  EXPECT_THAT(share_gpus(2, 3, machine), testing::FieldsAre("4", 2));
  EXPECT_THAT(share_gpus(1, 3, machine), testing::FieldsAre("GPU-b", 1));
  machine = with_variables({{"CUDA_VISIBLE_DEVICES", "0"}, {"SLURM_GPUS_PER_TASK", "1"}});
  EXPECT_THAT(share_gpus(1, 3, machine), testing::FieldsAre("", 1));

  const Scratch scratch;
  for (const char* device : {"dev/nvidia2", "dev/nvidia5", "dev/nvidiactl"}) scratch.write(device, "");
  machine = with_variables({});
  machine.root = scratch.path();
  EXPECT_THAT(share_gpus(3, 4, machine), testing::FieldsAre("1", 2));
}

TEST(Neighbours, MustFormOneJob) {
  const auto verdict = [](unsigned ranks, const Machine& machine) {
    return error_message([&] { check_launch(ranks, machine); });
  };
  EXPECT_THAT(verdict(1, with_variables({{"SLURM_STEP_NUM_TASKS", "4"}})), HasSubstr("4 tasks"));
  EXPECT_THAT(verdict(1, with_variables({{"PMI_SIZE", "2"}})), HasSubstr("one MPI job"));
  EXPECT_EQ(verdict(4, with_variables({{"SLURM_STEP_NUM_TASKS", "4"}})), "no error");
  EXPECT_EQ(verdict(1, with_variables({{"SLURM_NTASKS", "4"}})), "no error");  // a batch script
  EXPECT_EQ(verdict(1, with_variables({{"OMPI_COMM_WORLD_SIZE", "1"}, {"SLURM_STEP_NUM_TASKS", "4"}})),
            "no error");
}

}  // namespace
}  // namespace bitsift::test
