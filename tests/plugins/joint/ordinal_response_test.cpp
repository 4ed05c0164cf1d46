#include <gdm/panel_store.hpp>

#include "direct.hpp"

namespace gdm::test {
namespace {

/// The derivatives of each level's log-probability at one point: row k shows level k.
struct AtPoint {
  explicit AtPoint(const std::vector<double>& point, Order order = Order::hessian, unsigned varying = ~0U)
      : width(static_cast<int>(point.size())), value(width), first(width), second(triangle_size(width)), logs(width) {
    const Named<Density> ordinal = density_named("ordinal");
    PanelStore store(width);
    const auto coordinates = [&] {
      for (int p = 0; p < width; ++p)
        std::fill_n(store.panel()[p], (varying >> std::min(p, 1) & 1) != 0 ? width : 1, point[p]);
      return RowCoordinates{.panel = store.panel(), .width = width, .varying = varying};
    };
    std::vector<std::int32_t> codes;
    for (int k = 0; k < width; ++k) codes.push_back(k);
    ordinal.as<Response>()->differentiate(
        {.codes = codes.data()}, width, coordinates(),
        {.order = order, .value = value.data(), .first = first.panel(), .second = second.panel()});
    ordinal.as<CategoricalResponse>()->log_probabilities(width, coordinates(), logs.panel());
  }

  int width;
  std::vector<double> value;
  PanelStore first;
  PanelStore second;
  PanelStore logs;
};

const std::vector<std::vector<double>> points = {
    {0.3}, {0.3, -1}, {0.4, -1, 0.2, -2, 1}, {900, -1, 0, 0, 0}, {-900, -1, 0, 0, 0}, {1, 0, -800, 5, 0}};

TEST(OrdinalResponse, ProbabilitiesSumToOne) {
  for (const std::vector<double>& point : points) {
    AtPoint at(point);
    double sum = 0;
    for (int k = 0; k < at.width; ++k) {
      sum += std::exp(at.value[k]);
      EXPECT_NEAR(at.logs.panel()[k][0], at.value[k], 1e-12);
    }
    EXPECT_NEAR(sum, 1, 1e-14);
  }
}

TEST(OrdinalResponse, AgreesWithTheFormulaAndTheDistribution) {
  const auto logistic = [](double x) { return 1 / (1 + std::exp(-x)); };
  const double middle = std::log(1 - std::exp(-2));
  const Layout layout = layout_of(Kind::category, 3);
  const std::map<double, std::vector<double>> logs_by_score = {
      {0.5, {std::log(logistic(-1.5)), std::log(logistic(0.5) - logistic(-1.5)), std::log(1 - logistic(0.5))}},
      {1000, {-1001, -999 + middle, 0}},
      {-1000, {0, -999 + middle, -1001}}};
  for (const auto& [score, logs] : logs_by_score) {
    EXPECT_THAT(AtPoint({score, -1, std::log(2)}).value, near(logs, 1e-12));
    const auto bound = density_named("ordinal")->bind(layout, {value_of({score}), value_of({-1, 1})});
    EXPECT_THAT(scores_of(layout, *bound, {{0}, {1}, {2}}), near(logs, 1e-12));
  }
}

TEST(OrdinalResponse, DerivativesMatchDifferences) {
  constexpr double step = 1e-5;
  for (const std::vector<double>& point : points) {
    for (const unsigned varying : {1U, 2U, 3U}) {
      AtPoint at(point, Order::hessian, varying);
      AtPoint diagonal(point, Order::diagonal, varying);
      for (int p = 0; p < at.width; ++p) {
        std::vector<double> moved = point;
        moved[p] = point[p] + step;
        AtPoint above(moved, Order::gradient);
        moved[p] = point[p] - step;
        AtPoint below(moved, Order::gradient);
        for (int k = 0; k < at.width; ++k) {
          EXPECT_NEAR(at.first.panel()[p][k], (above.value[k] - below.value[k]) / (2 * step), 1e-7);
          EXPECT_EQ(diagonal.second.panel()[p][k], at.second.panel()[triangle_index(p, p)][k]);
          for (int q = 0; q <= p; ++q) {
            EXPECT_NEAR(at.second.panel()[triangle_index(p, q)][k],
                        (above.first.panel()[q][k] - below.first.panel()[q][k]) / (2 * step), 1e-7);
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace gdm::test
