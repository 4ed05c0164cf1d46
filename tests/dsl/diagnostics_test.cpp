// Each bad/NAME.gdm, checked against bad/people.csv, must give the message in bad/NAME.txt.

#include "support/workspace.hpp"

namespace gdm::test {
namespace {

const std::filesystem::path bad = GDM_SOURCE "/tests/dsl/bad";

std::vector<std::string> bad_programs() {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(bad)) {
    if (file.path().extension() == ".gdm") names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

class BadProgram : public Workspace, public ::testing::WithParamInterface<std::string> {};

TEST_P(BadProgram, GivesItsMessage) {
  const Outcome outcome = shell("cd '" + bad.string() + "' && gdm check " + GetParam() + ".gdm people.csv");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.err, read_file(bad / (GetParam() + ".txt")));
}

INSTANTIATE_TEST_SUITE_P(All, BadProgram, ::testing::ValuesIn(bad_programs()), [](const auto& each) { return each.param; });

}  // namespace
}  // namespace gdm::test
