#pragma once

#include "cli/options.hpp"
#include "pipelines/jobs.hpp"

namespace bitsift::cli {

// The options that say which records count and what their key is.
class KeyOptions {
 public:
  void define(Options& options, Job& job);
  void define_groups(Options& options);
  void define_sum(Options& options);
  // An input for each path, or standard input if there is none. With `each_is_a_set`, each may have its own
  // key.
  std::vector<Input> inputs(std::vector<std::string> paths, bool each_is_a_set) const;

 private:
  // One -f or --key.
  struct Key {
    std::vector<unsigned> fields;
    std::vector<std::string> names;
  };

  void define_conditions(Options& options);
  void check(size_t inputs, bool each_is_a_set) const;

  KeySpec common_;
  std::vector<Key> keys_;
  bool zero_terminated_ = false;
  const Job* job_ = nullptr;
};

}  // namespace bitsift::cli
