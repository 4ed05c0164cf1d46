// The joint densities as priors.

#include "direct.hpp"

namespace gdm::test {
namespace {

struct Evaluation {
  Evaluation(const std::string& name, const Values& values, const std::vector<double>& x)
      : first(x.size()), second(x.size()), by_parameter(zeros_like(values)) {
    value = density_named(name).as<Prior>()->log_prior(values, x, 3,
                                                       {.first = first, .second = second, .parameters = by_parameter});
  }

  double value;
  std::vector<double> first;
  std::vector<double> second;
  Values by_parameter;
};

const Value centre = value_of({1, -1, 0.5});
const Value matrix = value_of({2, 0.5, 0.1, 0.5, 1, -0.3, 0.1, -0.3, 1.5});
const std::map<std::string, Values> priors = {{"dirichlet", {value_of({0.7, 2, 3.5})}},
                                              {"mvnormal", {centre, matrix}},
                                              {"mvstudent", {centre, matrix, value_of({4.5})}}};

TEST(JointPriors, MatchSciPy) {
  for (const auto& [name, expected] : {std::pair("dirichlet", 1.2164485569629844),
                                       {"mvnormal", -4.7710375368398665},
                                       {"mvstudent", -5.040336148922922}}) {
    EXPECT_NEAR(Evaluation(name, priors.at(name), {0.2, 0.3, 0.5, 0.2, 0.3, 0.5}).value, 2 * expected, 1e-12);
  }
}

TEST(JointPriors, DerivativesMatchDifferences) {
  constexpr double step = 1e-6;
  const std::vector<double> x = {0.2, 0.3, 0.5, 0.6, 0.15, 0.25};
  for (const auto& prior : priors) {
    const std::string& name = prior.first;
    SCOPED_TRACE(name);
    const Evaluation at(name, prior.second, x);
    expect_slopes(density_named(name).description, prior.second, at.by_parameter,
                  [&](const Values& moved) { return Evaluation(name, moved, x).value; });
    for (std::size_t i = 0; i < x.size(); ++i) {
      std::vector<double> moved = x;
      moved[i] = x[i] + step;
      const Evaluation above(name, prior.second, moved);
      moved[i] = x[i] - step;
      const Evaluation below(name, prior.second, moved);
      EXPECT_NEAR(at.first[i], (above.value - below.value) / (2 * step), 1e-7);
      EXPECT_NEAR(at.second[i], (above.first[i] - below.first[i]) / (2 * step), 1e-7);
    }
  }
}

TEST(JointPriors, InvalidParametersAreImpossible) {
  const std::vector<double> x = {0.2, 0.3, 0.5};
  EXPECT_EQ(Evaluation("dirichlet", {value_of({1, 0, 1})}, x).value, -infinity);
  EXPECT_EQ(Evaluation("mvnormal", {centre, value_of({1, 2, 0, 2, 1, 0, 0, 0, 1})}, x).value, -infinity);
  EXPECT_EQ(Evaluation("mvstudent", {centre, matrix, value_of({0})}, x).value, -infinity);
}

TEST(JointPriors, AFlatDirichletReachesTheEdge) {
  const Evaluation edge("dirichlet", {value_of({1, 1, 1}, Role::fixed)}, {0, 0.5, 0.5});
  EXPECT_NEAR(edge.value, std::log(2), 1e-15);
  EXPECT_THAT(edge.first, near({0, 0, 0}, 0));
}

}  // namespace
}  // namespace gdm::test
