#pragma once

#include <Eigen/Core>
#include <gdm/optimiser.hpp>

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

const Optimiser& method(const std::string& name);
Options options(const std::map<std::string, double>& numbers);

}  // namespace gdm::test
