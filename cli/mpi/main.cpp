#include <unistd.h>

#include <array>
#include <iostream>

#include "cli/command_line.hpp"
#include "cli/mpi/mpi_transport.hpp"
#include "cli/process.hpp"
#include "host/machine.hpp"
#include "host/memory/plan.hpp"
#include "pipelines/cluster/cluster.hpp"

namespace bitsift::cli {
namespace {

// What MPI may touch later: its own buffers, and the shared ones of each neighbour on the node.
constexpr uint64_t kLaterBytes = 3 * kMiB;
constexpr uint64_t kBytesPerNeighbour = 512 * kKiB;

// A fault may be of one node alone, such as a full disk.
std::string describe_rank(unsigned rank) {
  if (rank == 0) return {};
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  return fmt::format(" (rank {}, on {})", rank, host.data());
}

int run(int argc, char** argv) {
  Console console;
  const uint64_t before_mpi = peak_resident_bytes();
  MpiTransport transport;
  prepare_process();
  const NodeShare share = MpiTransport::share_node();
  Cluster cluster(transport, share,
                  peak_resident_bytes() - before_mpi + kLaterBytes + share.processes * kBytesPerNeighbour);
  if (cluster.rank() != 0) std::cout.setstate(std::ios::badbit);  // help is printed once
  try {
    cluster.run([&] {
      check_launch(cluster.ranks());
      if (!transport.allows_threads())
        fail("this MPI lacks MPI_THREAD_SERIALIZED; build with one that has it");
      // The help lists only what it can run, and any other command says where it does run.
      const std::vector<CommandInfo> all = all_commands();
      const auto command =
          parse_command_line(argc > 1 && argv[1][0] != '-' ? all : question_commands(), argc, argv);
      if (!command) return;
      command->join(cluster);
      command->run(console);
    });
    return 0;
  } catch (const OtherRankFailed&) {
    return kFailure;
  } catch (const std::exception& failure) {
    console.say(describe_failure(failure) + describe_rank(cluster.rank()));
    return kFailure;
  }
}

}  // namespace
}  // namespace bitsift::cli

int main(int argc, char** argv) { return bitsift::cli::run(argc, argv); }
