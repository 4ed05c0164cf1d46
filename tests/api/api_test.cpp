#include "api/tutorial.hpp"
#include "data/made_columns.hpp"
#include "support/workspace.hpp"

namespace gdm::test {
namespace {

using Api = Workspace;

TEST_F(Api, TheTutorialsLoopFindsTheFit) {
  const auto [fitted, looped] = compare_fits(GDM_SOURCE "/examples/heights/people.csv");
  EXPECT_LT(fitted, std::log(2));
  EXPECT_NEAR(looped, fitted, 0.005);
}

TEST_F(Api, ThePageShowsTheTutorial) {
  const std::string code = read_file(GDM_SOURCE "/tests/api/tutorial.hpp");
  EXPECT_THAT(read_file(GDM_SOURCE "/docs/cpp-api.md"), HasSubstr(code.substr(code.find("#include"))));
}

TEST_F(Api, ATableInMemoryTakesTheKindOfItsUseAndItsWeights) {
  const Table made{
      .rows = 3,
      .columns = {column_of_numbers("g", std::vector{1.0, 2.0, 2.0}), column_of_texts("x", {"1", "NA", "4"})}};
  Dataset data = Dataset("made", made, notes).weighted(std::vector{1.0, 1.0, 2.0});
  const NamedValues values =
      parameters_by_name(engine.fit(engine.parse({.name = "m", .text = "g ~ categorical()\nx ~ normal()"}), data));
  EXPECT_NEAR(values.at("g.p[2]"), 0.75, 1e-12);
  EXPECT_NEAR(values.at("x.mean"), 3, 1e-12);
}

}  // namespace
}  // namespace gdm::test
