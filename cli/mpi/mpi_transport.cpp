#include "cli/mpi/mpi_transport.hpp"

#include <mpi.h>

#include <cstdlib>

namespace bitsift::cli {

MpiTransport::MpiTransport() {
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
  allows_threads_ = level >= MPI_THREAD_SERIALIZED;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks_);
}

MpiTransport::~MpiTransport() {
  // A launcher kills the rest when one rank fails, which must not be before the message is out.
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}

void MpiTransport::swap_words(const uint64_t* out, uint64_t* in) {
  MPI_Alltoall(out, 1, MPI_UINT64_T, in, 1, MPI_UINT64_T, MPI_COMM_WORLD);
}

void MpiTransport::swap_bytes(const char* out, Layout out_layout, char* in, Layout in_layout) {
  MPI_Alltoallv(out, out_layout.sizes.data(), out_layout.offsets.data(), MPI_BYTE, in, in_layout.sizes.data(),
                in_layout.offsets.data(), MPI_BYTE, MPI_COMM_WORLD);
}

NodeShare MpiTransport::share_node() {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int own = 0;
  int processes = 0;
  MPI_Comm_rank(node, &own);
  MPI_Comm_size(node, &processes);
  const CpuMask mask = allowed_cpus();
  std::vector<CpuMask> masks(processes);
  MPI_Allgather(&mask, sizeof mask, MPI_BYTE, masks.data(), sizeof mask, MPI_BYTE, node);
  MPI_Comm_free(&node);

  const GpuShare gpus = share_gpus(own, processes);
  if (!gpus.visible_devices.empty()) ::setenv("CUDA_VISIBLE_DEVICES", gpus.visible_devices.c_str(), 1);
  return {static_cast<unsigned>(processes), share_cpus(masks, own), gpus.processes};
}

}  // namespace bitsift::cli
