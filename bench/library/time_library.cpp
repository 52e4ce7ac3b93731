// Usage: time_library JOB LOG [avx2]. Prints the seconds that a job takes on the clients of a log in memory.

#include <fmt/format.h>
#include <hwy/targets.h>

#include <chrono>
#include <filesystem>
#include <map>

#include "host/file.hpp"
#include "pipelines/bitsift.hpp"

namespace bitsift {
namespace {

struct Discard final : ByteSink {
  void write(std::string_view /*bytes*/) override {}
};

double seconds_of(const std::string& name, const std::string& path) {
  std::string text(std::filesystem::file_size(path), '\0');
  File::open_to_read(path).read_at(0, text);
  Job job{.inputs = {Input::of_text(text, {.names = {"ip"}})}, .resources = {.memory = uint64_t{1} << 30}};
  Discard out;
  const auto with_itself = [&](SetOperation operation) {
    job.inputs.push_back(job.inputs.front());
    combine_sets(job, operation, out);
  };
  const std::map<std::string, std::function<void()>> jobs = {
      {"top", [&] { top(job, 10, out); }},
      {"count", [&] { count(job, out); }},
      {"distinct", [&] { distinct(job, 0, kUnbounded, out); }},
      {"once", [&] { distinct(job, 1, 1, out); }},
      {"intersect", [&] { with_itself(SetOperation::kIntersect); }},
      {"union", [&] { with_itself(SetOperation::kUnion); }},
      {"diff", [&] { with_itself(SetOperation::kDiff); }},
      {"xor", [&] { with_itself(SetOperation::kXor); }},
      {"dedup", [&] { dedup(job, out); }},
  };
  const auto start = std::chrono::steady_clock::now();
  jobs.at(name)();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace
}  // namespace bitsift

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  if (words.size() > 3) hwy::DisableTargets(HWY_AVX2 - 1);  // the better ones have the lower bits
  fmt::print("{}\n", bitsift::seconds_of(words.at(1), words.at(2)));
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
