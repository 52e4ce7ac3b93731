#pragma once

#include "host/machine/neighbours.hpp"
#include "pipelines/cluster/transport.hpp"

namespace bitsift::cli {

// MPI's world, from its start to its end. A fault within MPI ends the whole job, with MPI's own message.
class MpiTransport final : public Transport {
 public:
  MpiTransport();
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;
  ~MpiTransport() override;

  unsigned rank() const override { return rank_; }
  unsigned ranks() const override { return ranks_; }
  void swap_words(const uint64_t* out, uint64_t* in) override;
  void swap_bytes(const char* out, Layout out_layout, char* in, Layout in_layout) override;

  bool allows_threads() const { return allows_threads_; }
  // Agrees with the other ranks on this node how to share it, and hides the GPUs that fall to them.
  static NodeShare share_node();

 private:
  int rank_ = 0;
  int ranks_ = 1;
  bool allows_threads_ = false;
};

}  // namespace bitsift::cli
