#include <gtest/gtest.h>

#include "tests/fuzz/target.hpp"

namespace bitsift::fuzz {
namespace {

TEST(FuzzTargets, TakeTheirSeeds) {
  for (const Target& target : all_targets()) {
    for (const std::string& seed : target.seeds()) {
      EXPECT_FALSE(seed.empty()) << target.name;
      EXPECT_NO_THROW(target.take(seed)) << target.name << ": " << testing::PrintToString(seed);
    }
  }
}

}  // namespace
}  // namespace bitsift::fuzz
