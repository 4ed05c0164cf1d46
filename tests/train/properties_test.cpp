// What must not change a fit, for each family of model.

#include <oneapi/tbb/global_control.h>

#include "api/model_text.hpp"
#include "model/fitted_file.hpp"
#include "support/random_table.hpp"
#include "support/workspace.hpp"

namespace gdm::test {
namespace {

struct Family {
  const char* name;
  const char* model;
  const char* column;
  double tolerance;
  bool has_prior = false;
};

const Family families[] = {
    {"naive_bayes", "y ~ categorical()\nothers(number) | y ~ normal()\nothers(category) | y ~ categorical()", "p_b", 1e-10},
    {"shared_sd", "y ~ categorical()\nothers(number) | y ~ normal(shared sd)", "p_b", 1e-10},
    {"shared_mean", "y ~ categorical()\nothers(number) | y ~ normal(shared mean)", "p_b", 1e-7},
    {"full_cov", "y ~ categorical()\nothers(number) | y ~ mvnormal()", "p_b", 1e-5},
    {"shared_cov", "y ~ categorical()\nothers(number) | y ~ mvnormal(shared cov, shrinkage = 0.2)", "p_b", 1e-5},
    {"network", "y ~ categorical()\ng | y ~ categorical()\nf | g, y ~ bernoulli()\nothers(number) | g ~ normal()", "p_b", 1e-5},
    {"logistic", "f ~ bernoulli(p = logistic(linear(others)))", "p_yes", 1e-7},
    {"probit_by_class", "f | y ~ bernoulli(p = probit(linear(others(number))))", "p_yes", 1e-7},
    {"softmax", "y ~ categorical(p = softmax(linear(others)))", "p_b", 1e-7},
    {"softmax_prior", "y ~ categorical(p = softmax(linear(others, weights ~ normal(0, 0.5))))\nfit lbfgs(tolerance = 1e-14)", "p_b", 1e-5, true},
};

class Property : public Workspace, public ::testing::WithParamInterface<Family> {
 protected:
  std::vector<double> probabilities(const RandomTable& rows, const std::string& extra_line = {}) {
    return predict(fit(extra_line + GetParam().model, rows.csv()), rows.csv(), GetParam().column);
  }
  auto is_usual() { return near(probabilities(usual), GetParam().tolerance); }

  RandomTable usual{600, 0.1};
};

TEST_P(Property, ProbabilitiesSumToOne) {
  const Model model = fit(GetParam().model, usual.csv());
  std::vector<double> sums(600);
  for (const std::string& level : model.variables[model.target].info.levels) {
    std::ranges::transform(sums, predict(model, usual.csv(), "p_" + level), sums.begin(), std::plus());
  }
  EXPECT_THAT(sums, ::testing::Each(::testing::DoubleNear(1, 1e-12)));
}

TEST_P(Property, AWeightEqualsRepeatedRows) {
  RandomTable weighted = usual;
  RandomTable repeated(0, 0);
  weighted.cells[0].emplace_back("w");
  for (std::size_t row = 1; row < usual.cells.size(); ++row) {
    weighted.cells[row].push_back(std::to_string(row % 4));
    repeated.cells.insert(repeated.cells.end(), row % 4, usual.cells[row]);
  }
  weighted.cells.push_back({"new class", "maybe", "1e7", "1e7", "new level", "0"});
  const auto expected = predict(fit(GetParam().model, repeated.csv()), usual.csv(), GetParam().column);
  EXPECT_THAT(predict(fit(std::string("weight w\n") + GetParam().model, weighted.csv()), usual.csv(), GetParam().column), near(expected, GetParam().tolerance));
}

TEST_P(Property, SeveralFilesEqualOne) {
  RandomTable first = usual;
  RandomTable second = usual;
  first.cells.resize(101);
  second.cells.erase(second.cells.begin() + 1, second.cells.begin() + 101);
  for (auto& row : second.cells) std::ranges::reverse(row);
  Dataset parts = engine.read({write("1.csv", first.csv()), write("2.csv", second.csv())});
  EXPECT_EQ(to_json(engine.fit(engine.parse({.name = "m.gdm", .text = GetParam().model}), parts)), to_json(fit(GetParam().model, usual.csv())));
}

TEST_P(Property, ColumnOrderChangesNothing) {
  RandomTable reversed = usual;
  for (auto& row : reversed.cells) std::ranges::reverse(row);
  EXPECT_THAT(probabilities(reversed), is_usual());
}

TEST_P(Property, UnitsMatterOnlyToAPrior) {
  RandomTable changed = usual;
  changed.set_affine("u", "u", GetParam().has_prior ? 1 : 0x1p-30, 0);
  changed.set_affine("v", "v", -1, 1e9);
  // A mean near 1e9 is itself only good to 1e-7.
  EXPECT_THAT(probabilities(changed), near(probabilities(usual), std::max(GetParam().tolerance, 1e-6)));
}

TEST_P(Property, AConstantColumnChangesNothing) {
  RandomTable wider = usual;
  wider.set_affine("same", "v", 0, 0.1);
  for (auto& row : wider.cells) row.insert(row.end(), {&row == wider.cells.data() ? "word" : "yes", &row == wider.cells.data() ? "void" : ""});
  EXPECT_THAT(probabilities(wider), is_usual());
  EXPECT_THAT(notes.text, HasSubstr("'same'"));
}

TEST_P(Property, ASavedModelPredictsTheSame) {
  const Model model = fit(GetParam().model, usual.csv());
  Engine::save(model, folder / "m.json");
  const Model loaded = engine.load(folder / "m.json");
  EXPECT_EQ(predict(loaded, usual.csv(), GetParam().column), predict(model, usual.csv(), GetParam().column));
  EXPECT_EQ(to_json(loaded), to_json(model));
}

TEST_P(Property, ItsTextScoresTheSame) {
  const Model model = fit(GetParam().model, usual.csv());
  const std::string fresh = RandomTable(50, 0.3, 2).csv() + "a,no,1,1,never seen\n";
  EXPECT_THAT(score(fixed(fixed_model_text(model)), fresh), near(score(model, fresh), 1e-10));
}

TEST_P(Property, ThreadsChangeNoBit) {
  const std::string many = RandomTable(20000, 0.02).csv();
  const std::string with_all = to_json(fit(GetParam().model, many));
  const tbb::global_control one(tbb::global_control::max_allowed_parallelism, 1);
  EXPECT_EQ(to_json(fit(GetParam().model, many)), with_all);
}

INSTANTIATE_TEST_SUITE_P(All, Property, ::testing::ValuesIn(families), [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace gdm::test
