// The conformance battery on densities of a category or a vector, under more options than `gdm plugin test` tries.

#include <fmt/format.h>

#include "kit/specimen.hpp"
#include "support/workspace.hpp"

namespace gdm::test {
namespace {

using Space = kit::Specimen::Space;

struct Case {
  std::string name;
  kit::Specimen specimen;

  friend void PrintTo(const Case& own, std::ostream* out) { *out << own.name; }  // NOLINT
};

const std::vector<Case> cases = {
    {"categorical", {"categorical()", Space::levels, 1}},
    {"bernoulli", {"bernoulli()", Space::levels, 1, 2}},
    {"aode", {"aode()", Space::levels, 3}},
    {"aode_unsmoothed", {"aode(smoothing = 0)", Space::levels, 3}},
    {"bernoulli_words", {"bernoulli()", Space::presences, 3, 2, "words(text, binary = true)"}},
    {"multinomial", {"multinomial(length = 3)", Space::counts, 3}},
    {"multinomial_shared", {"multinomial(shared p, length = 3)", Space::counts, 3}},
    {"multinomial_words", {"multinomial(length = 3)", Space::counts, 3, 3, "words(text)"}},
    {"dirichlet", {"dirichlet()", Space::shares, 3}},
    {"dirichlet_shared", {"dirichlet(shared alpha)", Space::shares, 3}},
    {"kde", {"kde()", Space::numbers, 1}},
    {"kde_shared", {"kde(shared bandwidth)", Space::numbers, 1}},
    {"mvnormal", {"mvnormal()", Space::numbers, 2}},
    {"mvnormal_shared", {"mvnormal(shared cov)", Space::numbers, 2}},
    {"mvstudent", {"mvstudent()", Space::numbers, 2}},
    {"mvstudent_shared", {"mvstudent(shared scale, df = 5)", Space::numbers, 2}},
};

class JointDensity : public Workspace, public ::testing::WithParamInterface<Case> {
 protected:
  const kit::Specimen& specimen = GetParam().specimen;
  const kit::Bench bench{engine};
};

TEST_P(JointDensity, Conforms) {
  kit::Verdicts verdicts;
  kit::check_specimen(bench, specimen, verdicts);
  EXPECT_EQ(verdicts.count(kit::Verdict::Outcome::passed), std::ssize(verdicts.all())) << verdicts.text();
}

TEST_P(JointDensity, LevelsWithOneRowOrNoneAreRepaired) {
  kit::RowList rows = specimen.rows();
  rows.resize(61);
  kit::Trial trial = specimen.trial(rows);
  trial.lines.back()[0] = '2';
  const std::string parent = "category(g, levels = [0, 1, 2, 3])";
  trial.model = fmt::format("{0} ~ categorical()\n{1}| {0} ~ {2}", parent, trial.model.substr(0, trial.model.find('|')),
                            specimen.call);
  const Model model = bench.fit(trial);
  const Factor& factor = model.factors[1];
  ASSERT_EQ(factor.layout.levels, 4);
  EXPECT_EQ(model.record.termination, Termination::converged);
  for (const int level : {2, 3})
    EXPECT_TRUE(std::isfinite(kit::Probe{factor.layout, factor.distribution, level}.score(rows.back())));
}

INSTANTIATE_TEST_SUITE_P(All, JointDensity, ::testing::ValuesIn(cases),
                         [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace gdm::test
