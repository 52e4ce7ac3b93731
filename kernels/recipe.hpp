#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/key_spec.hpp"

namespace bitsift {

namespace cpu {
class Step;
}

// A KeySpec as it applies to one file: the steps that take a batch of its records to their keys.
struct Recipe {
  Recipe() = default;
  // For a spec that only has `fields` and `counted`.
  Recipe(const KeySpec& spec);

  Framing framing;
  KeyType type = KeyType::kAuto;
  std::vector<std::shared_ptr<const cpu::Step>> steps;
  bool is_weighted = false;  // a step gives each record a count
  bool is_grouped = false;   // a step gives each record a group

  // The steps, where they are simple enough for a device.
  struct Plain {
    unsigned field = 0;  // 0 for the whole record
    std::optional<char> delimiter;
    std::string keyless_cause;
  };
  std::optional<Plain> plain;
};

}  // namespace bitsift
