#pragma once

#include <Eigen/Core>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>
#include <gdm/optimiser.hpp>
#include <gdm/random.hpp>
#include <numeric>

#include "registry/registry.hpp"

namespace gdm::test {

/// The last three have a log scale after their weights. `normal` and `laplace` give Fisher's information as their
/// curvature, and `student` its Hessian.
enum class Family : std::uint8_t { logistic, poisson, normal, laplace, student };

struct Recipe {
  Family family = Family::logistic;
  int rows = 300;
  int columns = 6;           // the first is the intercept, and only the first four matter
  double correlation = 0.7;  // of neighbouring columns
  double noise = 0.5;        // of a standardised response
  double row_weight = 1;
  Kink kink = {};              // of every weight but the intercept
  bool bare_diagonal = false;  // whether `Order::diagonal` gives blocks of 1, as for words
  std::uint64_t seed = 1;
};

/// A regression on made-up rows, in plain loops.
class MockRegression final : public Smooth {
 public:
  explicit MockRegression(const Recipe& recipe);

  [[nodiscard]] Job job() const override;
  std::span<double> theta() override { return theta_; }
  [[nodiscard]] std::vector<int> blocks(Order order) const override;
  void evaluate(std::span<const double> theta, Order order, int every, Evaluation& out) override;
  void evaluate_batch(std::span<const double> theta, std::int64_t first, std::int64_t count, Evaluation& out) override;
  [[nodiscard]] double row_weight() const override { return recipe_.row_weight; }
  [[nodiscard]] std::vector<Kink> kinks() const override;

  double value();
  /// By how much, for each row, theta breaks the Karush-Kuhn-Tucker conditions. It is large beside a kink.
  double violation();
  [[nodiscard]] int zeros() const;

  Eigen::MatrixXd x;  // one column for each row
  Eigen::VectorXd y;
  double passes = 0;  // over the rows
  double curvature_passes = 0;
  int full_passes = 0;                // of either kind
  std::vector<std::int64_t> batches;  // their first rows

 private:
  void add_rows(std::span<const double> theta, Order order, const std::vector<std::int64_t>& rows, Evaluation& out);

  Recipe recipe_;
  std::vector<double> theta_;
};

/// Counts the reports, and calls the hooks.
struct Hooked final : Monitor {
  bool proceed(double /*objective*/) override { return on_iteration(++iterations); }
  bool proceed_after_batch(double /*objective*/) override { return on_batch(++batches); }

  int iterations = 0;
  int batches = 0;
  std::function<bool(int)> on_iteration = [](int) { return true; };
  std::function<bool(int)> on_batch = [](int) { return true; };
};

/// Minus a row's log-density, with derivatives by the linear predictor and by the log scale.
struct Loss {
  double value = 0;
  double by_mean = 0;
  double by_mean_twice = 0;
  double by_scale = 0;
  double by_scale_twice = 0;
  double by_both = 0;
};

inline Loss loss(Family family, double y, double eta, double log_scale) {
  const double w = std::exp(-log_scale);
  const double z = (y - eta) * w;
  switch (family) {
    case Family::logistic: {
      const double p = 1 / (1 + std::exp(-eta));
      return {std::max(eta, 0.0) + std::log1p(std::exp(-std::abs(eta))) - y * eta, p - y, p * (1 - p)};
    }
    case Family::poisson:
      return {std::exp(eta) - y * eta, std::exp(eta) - y, std::exp(eta)};
    case Family::normal:
      return {log_scale + z * z / 2, -z * w, w * w, 1 - z * z, 2};
    case Family::laplace:
      return {log_scale + std::abs(z), z > 0 ? -w : w, w * w, 1 - std::abs(z), 1};
    default: {  // with 3 degrees of freedom
      const double first = 4 * z / (3 + z * z);
      const double second = 4 * (3 - z * z) / ((3 + z * z) * (3 + z * z));
      const double both = second * z + first;
      return {log_scale + 2 * std::log1p(z * z / 3), -first * w, second * w * w, 1 - first * z, both * z, both * w};
    }
  }
}

inline MockRegression::MockRegression(const Recipe& recipe)
    : x(recipe.columns, recipe.rows),
      y(recipe.rows),
      recipe_(recipe),
      theta_(recipe.columns + (recipe.family >= Family::normal ? 1 : 0)) {
  boost::random::normal_distribution<> normal;
  const double r = recipe.correlation;
  for (int row = 0; row < recipe.rows; ++row) {
    Random random(recipe.seed, row);
    x(0, row) = 1;
    double cell = normal(random);
    double eta = 0.2;
    for (int j = 1; j < recipe.columns; ++j) {
      x(j, row) = cell = r * cell + std::sqrt(1 - r * r) * normal(random);
      if (j < 4) eta += (j == 2 ? -0.5 : 0.7) * cell;
    }
    y[row] = eta + recipe.noise * normal(random);
    if (recipe.family == Family::logistic) y[row] = random.uniform() < 1 / (1 + std::exp(-eta)) ? 1 : 0;
    if (recipe.family == Family::poisson) y[row] = boost::random::poisson_distribution<>(std::exp(eta))(random);
  }
}

inline Job MockRegression::job() const {
  const std::int64_t size = std::ssize(theta_);
  return {.rows = recipe_.rows,
          .parameters = size,
          .largest_block = size,
          .kinked = recipe_.kink.slope > 0,
          .seed = recipe_.seed};
}

inline std::vector<int> MockRegression::blocks(Order order) const {
  if (order == Order::hessian) return {static_cast<int>(theta_.size())};
  std::vector<int> sides(recipe_.bare_diagonal ? theta_.size() : theta_.size() - recipe_.columns + 1, 1);
  if (!recipe_.bare_diagonal) sides[0] = recipe_.columns;
  return sides;
}

inline std::vector<Kink> MockRegression::kinks() const {
  if (recipe_.kink.slope == 0) return {};
  std::vector<Kink> kinks(theta_.size());
  std::fill_n(kinks.begin() + 1, recipe_.columns - 1, recipe_.kink);
  return kinks;
}

inline void MockRegression::evaluate(std::span<const double> theta, Order order, int every, Evaluation& out) {
  std::vector<std::int64_t> rows;
  for (int row = 0; row < recipe_.rows; ++row) {
    if (row / block_rows % every == 0) rows.push_back(row);
  }
  add_rows(theta, order, rows, out);
}

inline void MockRegression::evaluate_batch(std::span<const double> theta, std::int64_t first, std::int64_t count,
                                           Evaluation& out) {
  std::vector<std::int64_t> rows(count);
  std::iota(rows.begin(), rows.end(), first);
  batches.push_back(first);
  add_rows(theta, Order::gradient, rows, out);
}

inline void MockRegression::add_rows(std::span<const double> theta, Order order, const std::vector<std::int64_t>& rows,
                                     Evaluation& out) {
  const int columns = recipe_.columns;
  const double share = rows.empty() ? 1 : static_cast<double>(rows.size()) / recipe_.rows;
  (order >= Order::diagonal ? curvature_passes : passes) += share;
  full_passes += share == 1 ? 1 : 0;
  const auto weights = Eigen::VectorXd::Map(theta.data(), columns);
  Eigen::VectorXd gradient = Eigen::VectorXd::Zero(columns + 1);
  Eigen::MatrixXd hessian = Eigen::MatrixXd::Zero(columns + 1, columns + 1);
  long double value = 0;
  for (const std::int64_t row : rows) {
    const Loss l =
        loss(recipe_.family, y[row], x.col(row).dot(weights), recipe_.family >= Family::normal ? theta.back() : 0);
    value += l.value;
    gradient.head(columns) += l.by_mean * x.col(row);
    gradient[columns] += l.by_scale;
    if (order < Order::diagonal) continue;
    for (int j = 0; j < columns; ++j) hessian.col(j).head(columns) += l.by_mean_twice * x(j, row) * x.col(row);
    hessian.col(columns).head(columns) += l.by_both * x.col(row);
    hessian(columns, columns) += l.by_scale_twice;
  }
  const double scale = recipe_.row_weight / share;
  out = {.value = scale * static_cast<double>(value)};
  for (int i = 0; i < std::ssize(theta); ++i) out.gradient.push_back(scale * gradient[i]);
  for (int i = 1; i < columns; ++i) {
    const double distance = theta[i] - recipe_.kink.at;
    out.value += recipe_.kink.slope * std::abs(distance);
    if (distance != 0) out.gradient[i] += std::copysign(recipe_.kink.slope, distance);
  }
  int top = 0;
  for (const int side : order >= Order::diagonal ? blocks(order) : std::vector<int>()) {
    for (int i = top; i < top + side; ++i) {
      for (int j = top; j < top + side; ++j) out.curvature.push_back(scale * hessian(std::min(i, j), std::max(i, j)));
    }
    top += side;
  }
  if (!std::isfinite(out.value + gradient.sum())) out.value = infinity;
}

inline double MockRegression::value() {
  Evaluation out;
  evaluate(theta_, Order::value, 1, out);
  return out.value;
}

inline double MockRegression::violation() {
  Evaluation out;
  evaluate(theta_, Order::gradient, 1, out);
  double worst = 0;
  for (int i = 0; i < std::ssize(theta_); ++i) {
    const bool is_at_kink = i > 0 && i < recipe_.columns && theta_[i] == recipe_.kink.at;
    worst = std::max(worst, std::abs(out.gradient[i]) - (is_at_kink ? recipe_.kink.slope : 0));
  }
  return worst / (recipe_.rows * recipe_.row_weight);
}

inline int MockRegression::zeros() const { return static_cast<int>(std::ranges::count(theta_, recipe_.kink.at)); }

inline const Optimiser& method(const std::string& name) {
  static const Registry registry;
  const Registry::Entry* entry = registry.find(PluginKind::method, name);
  if (entry == nullptr) throw Error("no method '" + name + "' is loaded");
  return dynamic_cast<const Optimiser&>(*entry->plugin);
}

inline Options options(const std::map<std::string, double>& numbers) {
  Options result;
  for (const auto& [name, number] : numbers) result.written[name].number = number;
  return result;
}

}  // namespace gdm::test
