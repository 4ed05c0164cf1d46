// Runs the examples of the README, the docs and examples/: every `gdm` block must pass `gdm check`, and every command of
// a `console` block must print what follows it. A line of "..." stands for the rest of the output.

#include <sstream>

#include "data/numbers.hpp"
#include "support/workspace.hpp"

namespace gdm::test {
namespace {

const std::filesystem::path root = GDM_SOURCE;

std::vector<std::string> pages() {
  std::vector<std::string> found = {"README.md"};
  for (const char* folder : {"docs", "examples"}) {
    for (const auto& file : std::filesystem::recursive_directory_iterator(root / folder)) {
      if (file.path().extension() == ".md") found.push_back(file.path().lexically_relative(root));
    }
  }
  std::ranges::sort(found);
  return found;
}

std::vector<std::string> words(std::string text) {
  std::ranges::replace(text, ',', ' ');
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

/// The last digits of a number differ between instruction sets.
bool is_same_word(const std::string& a, const std::string& b) {
  const auto x = plain_number(a);
  const auto y = plain_number(b);
  return x && y ? std::abs(*x - *y) <= 1e-4 * std::abs(*x) + 1e-12 : a == b;
}

class Page : public Workspace, public ::testing::WithParamInterface<std::string> {
 protected:
  void run(const std::string& command, const std::string& shown) {
    const Outcome outcome = shell("exec 2>&1; export CMAKE_PREFIX_PATH=$PWD/installed\n" + command);
    std::vector<std::string> expected = words(shown);
    std::vector<std::string> printed = words(outcome.out);
    if (!expected.empty() && expected.back() == "...") {
      expected.pop_back();
      printed.resize(expected.size());
    }
    EXPECT_TRUE(std::ranges::equal(expected, printed, is_same_word)) << "$ " << command << '\n' << outcome.out;
    EXPECT_EQ(outcome.status != 0, shown.find("error:") != std::string::npos) << "$ " << command << '\n' << outcome.out;
  }

  void run_console(const std::string& block) {
    for (std::size_t start = 0; start < block.size();) {
      const std::size_t output = block.find('\n', start) + 1;
      const std::size_t next = std::min(block.find("\n$ ", output - 1), block.size() - 1) + 1;
      run(block.substr(start + 2, output - start - 2), block.substr(output, next - output));
      start = next;
    }
  }
};

TEST_P(Page, ItsExamplesWork) {
  const std::string text = read_file(root / GetParam());
  EXPECT_THAT(text, ::testing::StartsWith("# "));
  std::filesystem::copy(root / "examples", folder / "examples", std::filesystem::copy_options::recursive);
  if (text.find("$ cmake") != std::string::npos) {
    ASSERT_EQ(shell("cmake --install " GDM_BUILD " --prefix installed").status, 0);
  }
  std::istringstream lines(text);
  for (std::string fence; std::getline(lines, fence);) {
    if (!fence.starts_with("```")) continue;
    std::string block;
    for (std::string line; std::getline(lines, line) && line != "```";) block += line + '\n';
    if (fence == "```console") run_console(block);
    if (fence != "```gdm") continue;
    write("block.gdm", block);
    run("gdm check block.gdm", "block.gdm: no errors");
  }
}

INSTANTIATE_TEST_SUITE_P(All, Page, ::testing::ValuesIn(pages()), [](const auto& each) {
  std::string name = each.param;
  std::ranges::replace_if(name, [](char byte) { return std::isalnum(byte) == 0; }, '_');
  return name;
});

}  // namespace
}  // namespace gdm::test
