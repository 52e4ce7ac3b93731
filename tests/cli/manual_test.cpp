// The manual's examples, and what derives from the options.

#include <fmt/format.h>

#include "tests/support/script_case.hpp"

namespace bitsift {
namespace {

using test::expect_prints;

// The `sh` examples of one page run in turn, in one folder.
TEST(Manual, ItsExamplesRun) {
  const std::filesystem::path root = BITSIFT_SOURCE_DIR;
  if (!exists(root / "docs")) GTEST_SKIP() << "the sources are not here";
  std::vector pages{root / "README.md"};
  for (const auto& entry : std::filesystem::directory_iterator(root / "docs")) pages.push_back(entry);
  size_t pages_with_examples = 0;
  for (const auto& page : pages) {
    const test::Scratch scratch;
    const std::string script =
        scratch.run(fmt::format("awk '/^```$/ {{ on = 0 }} on; /^```sh$/ {{ on = 1 }}' '{}'", page.string()))
            .out;
    if (script.empty()) continue;
    ++pages_with_examples;
    const test::Outcome outcome = scratch.run(script);
    EXPECT_EQ(outcome.status, 0) << page << ": " << outcome.err;
  }
  EXPECT_GE(pages_with_examples, 7);
}

TEST(Manual, EveryCommandHasHelpWithAnExampleThatParses) {
  expect_prints(
      R"(bitsift manual | sed -n 's/^\.SS \\&bitsift \([a-z ]*[a-z]\).*/\1/p' > commands; test $(wc -l < commands) -gt 30
                   while read -r command; do
                     example=$(bitsift $command --help | sed -n 's/^Example: //p' | sed 's/ [|>] .*//')
                     [[ $example == "bitsift $command"* ]] || echo "$command: $example"
                     [[ $command =~ ^(gen|bench|doctor)$ ]] || eval "$example" < /dev/null 2>&1 | grep -a 'see bitsift' || true
                   done < commands)",
      "");
}

TEST(Manual, BashCompletesCommandsOptionsAndChoices) {
  expect_prints(R"(source <(bitsift completions bash)
                   after() { COMP_WORDS=(bitsift "$@"); COMP_CWORD=$#; _bitsift bitsift "${@: -1}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"; }
                   after di; after bloom m; after top a --mem; after bloom build --layout c)",
                "distinct diff\nmerge\n--memory\nclassic\n");
}

}  // namespace
}  // namespace bitsift
