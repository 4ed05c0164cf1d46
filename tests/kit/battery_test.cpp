// The battery passes what is right, and finds each fault.

#include <fmt/format.h>

#include "kit_workspace.hpp"

namespace gdm::test {
namespace {

using Outcome = kit::Verdict::Outcome;
using Names = std::vector<std::string>;

Names checks_with(Outcome outcome, const kit::Verdicts& verdicts) {
  Names names;
  for (const kit::Verdict& verdict : verdicts.all()) {
    if (verdict.outcome == outcome) names.push_back(verdict.check);
  }
  return names;
}

Names own_plugins() {
  Names names;
  const Registry registry;
  for (const Registry::Entry& entry : registry.entries())
    names.push_back(fmt::format("{}_{}", singular(entry.kind), entry.description.name));
  return names;
}

class OwnPlugin : public Workspace, public ::testing::WithParamInterface<std::string> {};

TEST_P(OwnPlugin, Conforms) {
  const auto entry = std::ranges::find_if(engine.registry().entries(), [](const Registry::Entry& each) {
    return fmt::format("{}_{}", singular(each.kind), each.description.name) == GetParam();
  });
  const kit::Verdicts verdicts = kit::test_plugin(engine, *entry);
  EXPECT_EQ(verdicts.count(Outcome::failed), 0) << verdicts.text();
  if (dynamic_cast<const Differentiable*>(entry->plugin) != nullptr) {
    EXPECT_EQ(verdicts.count(Outcome::skipped), 0) << verdicts.text();
  }
}

INSTANTIATE_TEST_SUITE_P(All, OwnPlugin, ::testing::ValuesIn(own_plugins()),
                         [](const auto& each) { return each.param; });

class SoundPlugin : public KitWorkspace, public ::testing::WithParamInterface<const char*> {};

TEST_P(SoundPlugin, Conforms) {
  const kit::Verdicts verdicts = battery(GetParam());
  EXPECT_EQ(verdicts.count(Outcome::passed), std::ssize(verdicts.all())) << verdicts.text();
  EXPECT_THAT(checks_with(Outcome::passed, verdicts),
              ::testing::IsSupersetOf({"normalisation", "draws", "derivatives", "recovery", "save and load"}));
}

INSTANTIATE_TEST_SUITE_P(All, SoundPlugin,
                         ::testing::Values("gumbel", "geometric", "kinked", "with_cdf", "with_survival", "with_moments",
                                           "with_sample", "with_estimate", "with_statistics", "with_mean_log_density",
                                           "with_information", "with_bounds", "with_check"),
                         [](const auto& each) { return each.param; });

TEST_F(KitWorkspace, ADensityThatIsHardToFitIsNotFailed) {
  const kit::Verdicts verdicts = battery("pareto");
  EXPECT_EQ(verdicts.count(Outcome::failed), 0) << verdicts.text();
}

struct Fault {
  const char* plugin;
  Names failures;
  const char* explanation;

  friend void PrintTo(const Fault& own, std::ostream* out) { *out << own.plugin; }  // NOLINT
};

class FaultyPlugin : public KitWorkspace, public ::testing::WithParamInterface<Fault> {};

TEST_P(FaultyPlugin, FailsTheRightChecks) {
  const kit::Verdicts verdicts = battery(GetParam().plugin);
  EXPECT_EQ(checks_with(Outcome::failed, verdicts), GetParam().failures) << verdicts.text();
  EXPECT_THAT(verdicts.text(), HasSubstr(GetParam().explanation));
}

const std::vector<Fault> faults = {
    {"bad name", {"description"}, "found:    'bad name'"},
    {"no_constant", {"normalisation"}, "found:    2.6\n    at:       mean = 2.6\n"},
    {"no_number", {"values"}, "found:    NaN"},
    {"wrong_cdf", {"cdf"}, "P(X <= x)"},
    {"wrong_forms", {"survival", "moments", "draws", "information", "recovery"}, "the variance = 6.76"},
    {"wrong_statistics", {"recovery"}, "statistics"},
    {"wrong_kink", {"kink"}, "half the fall"},
    {"lost_derivative", {"derivatives", "as a response", "as a prior"}, "drops the derivatives"},
    {"wrong_sums", {"recovery", "weights against repeats", "split against whole"}, "merge leaves out"},
    {"keeps_state", {"save and load"}, "keep no state"},
    {"wrong_joint", {"normalisation"}, "found:    6.283185"},
    {"throws_in_score", {"values"}, "type int"},
    {"throws_in_bind", {"values"}, "boom"},
    {"throws_in_estimate", {"first calls"}, "boom"},
    {"idle", {"optimum"}, "stops early"},
    {"wrong_link", {"derivatives"}, "the first derivative = 2,"},
    {"wrong_feature", {"weights against repeats", "split against whole"}, "other rows of its block"},
    {"wrong_predictor", {"derivatives"}, "backward disagrees"},
};

INSTANTIATE_TEST_SUITE_P(All, FaultyPlugin, ::testing::ValuesIn(faults), [](const auto& each) {
  std::string name = each.param.plugin;
  std::ranges::replace(name, ' ', '_');
  return name;
});

}  // namespace
}  // namespace gdm::test
