#pragma once

// Posteriors with known moments, for testing a method without a model.

#include <Eigen/Core>
#include <atomic>
#include <gdm/optimiser.hpp>
#include <thread>

#include "registry/registry.hpp"
#include "support/workspace.hpp"

namespace gdm::test {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using ::testing::IsEmpty;

/// Gives minus the log-density, and writes its gradient.
using Energy = std::function<double(const VectorXd& theta, VectorXd& gradient)>;

class Target final : public Sampled, public Monitor {
 public:
  Target(Energy energy, VectorXd start) : energy_(std::move(energy)), theta_(std::move(start)) {}

  /// A column for each draw.
  [[nodiscard]] Eigen::Map<const MatrixXd> points() const {
    return {draws.theta.data(), theta_.size(), std::ssize(draws.theta) / theta_.size()};
  }
  [[nodiscard]] VectorXd mean() const { return points().rowwise().mean(); }
  [[nodiscard]] MatrixXd covariance() const {
    const MatrixXd centred = points().colwise() - mean();
    return centred.lazyProduct(centred.transpose()) / static_cast<double>(centred.cols());
  }

  [[nodiscard]] Job job() const override {
    return {.rows = 100, .parameters = theta_.size(), .largest_block = side(Order::hessian), .seed = seed};
  }
  std::span<double> theta() override { return {theta_.data(), static_cast<std::size_t>(theta_.size())}; }
  [[nodiscard]] std::vector<int> blocks(Order order) const override {
    std::vector<int> sides(theta_.size() / side(order), side(order));
    return sides;
  }
  [[nodiscard]] double row_weight() const override { return 1; }

  void evaluate(std::span<const double> theta, Order order, int /*every*/, Evaluation& out) override {
    ++evaluations;
    const VectorXd point = Eigen::Map<const VectorXd>(theta.data(), theta_.size());
    VectorXd gradient = VectorXd::Zero(point.size());
    out.value = energy_(point, gradient);
    if (std::isnan(out.value)) out.value = infinity;
    out.gradient.assign(gradient.begin(), gradient.end());
    if (order > Order::gradient) difference(point, side(order), out.curvature);
  }
  void evaluate_batch(std::span<const double> theta, std::int64_t /*first*/, std::int64_t /*count*/,
                      Evaluation& out) override {
    evaluate(theta, Order::gradient, 1, out);
  }

  void in_parallel(int count, const std::function<void(int)>& work) override {
    std::atomic<int> next = 0;
    const auto take_turns = [&] {
      for (int i = next++; i < count; i = next++) work(i);
    };
    std::vector<std::jthread> others;
    for (int i = 1; i < threads; ++i) others.emplace_back(take_turns);
    take_turns();
  }
  void keep(Draws kept) override { draws = std::move(kept); }
  bool proceed(double /*objective*/) override { return ++rounds != last_round; }

  std::uint64_t seed = 1;
  int threads = 1;
  int block = 0;  // the side of the Hessian's blocks; 0 for one block
  int last_round = 0;
  int rounds = 0;
  std::atomic<int> evaluations = 0;
  Draws draws;

 private:
  [[nodiscard]] int side(Order order) const {
    return order == Order::diagonal ? 1 : block > 0 ? block : static_cast<int>(theta_.size());
  }

  void difference(const VectorXd& point, int width, std::vector<double>& curvature) const {
    constexpr double step = 0x1p-12;
    curvature.clear();
    VectorXd above = point;
    VectorXd below = point;
    for (Eigen::Index i = 0; i < point.size(); ++i) {
      energy_(point + step * VectorXd::Unit(point.size(), i), above);
      energy_(point - step * VectorXd::Unit(point.size(), i), below);
      for (const double change : (above - below).segment(i - i % width, width))
        curvature.push_back(change / (2 * step));
    }
  }

  Energy energy_;
  VectorXd theta_;
};

/// Coordinate i has mean `sds[i]`, and the correlation `rho^|i - j|` with coordinate j in the same run of `run`.
struct Correlated {
  double operator()(const VectorXd& theta, VectorXd& gradient) const {
    double sum = 0;
    for (Eigen::Index i = 0; i < theta.size(); ++i) {
      const double link = i % run == 0 ? 0 : rho;
      const double residual = theta[i] / sds[i] - 1 - (link == 0 ? 0 : link * (theta[i - 1] / sds[i - 1] - 1));
      const double slope = residual / (1 - link * link);
      sum += residual * slope / 2;
      gradient[i] = slope / sds[i];
      if (link != 0) gradient[i - 1] -= link * slope / sds[i - 1];
    }
    return sum;
  }

  /// The largest error of the draws' means and covariances, in units of the sds.
  [[nodiscard]] double error_of(const Target& target) const {
    const MatrixXd covariance = target.covariance();
    double error = (target.mean().array() / sds.array() - 1).abs().maxCoeff();
    for (Eigen::Index i = 0; i < sds.size(); ++i) {
      for (Eigen::Index j = 0; j <= i; ++j) {
        const double expected = i / run == j / run ? std::pow(rho, i - j) : 0;
        error = std::max(error, std::abs(covariance(i, j) / (sds[i] * sds[j]) - expected));
      }
    }
    return error;
  }

  VectorXd sds;
  double rho = 0.9;
  Eigen::Index run = 1'000'000;
};

/// With sds from 1e-4 to 1e3.
inline Correlated badly_scaled(int size) {
  return {.sds = VectorXd::LinSpaced(size, std::log(1e-4), std::log(1e3)).array().exp()};
}

/// Student's distribution, with unit scale.
inline Energy student(double df) {
  return [df](const VectorXd& theta, VectorXd& gradient) {
    gradient = (df + theta.size()) / (df + theta.squaredNorm()) * theta;
    return (df + theta.size()) / 2 * std::log1p(theta.squaredNorm() / df);
  };
}

/// The logarithms of independent gamma variables of rate 1.
inline Energy log_gamma(double shape) {
  return [shape](const VectorXd& theta, VectorXd& gradient) {
    gradient = theta.array().exp() - shape;
    return (theta.array().exp() - shape * theta.array()).sum();
  };
}

/// Independent Laplace variables, whose Hessian is 0 but at the kink.
inline double double_exponential(const VectorXd& theta, VectorXd& gradient) {
  gradient = theta.array().sign();
  return theta.lpNorm<1>();
}

/// A standard normal, cut off below -1.
inline double cut_normal(const VectorXd& theta, VectorXd& gradient) {
  gradient = theta;
  return theta.minCoeff() < -1 ? infinity : theta.squaredNorm() / 2;
}

/// Neal's: the first coordinate has sd 3, and is the logarithm of the others' variance.
inline double funnel(const VectorXd& theta, VectorXd& gradient) {
  const double others = theta.size() - 1;
  const double precision = std::exp(-theta[0]);
  const double squares = theta.tail(theta.size() - 1).squaredNorm();
  gradient = precision * theta;
  gradient[0] = theta[0] / 9 + (others - precision * squares) / 2;
  return theta[0] * theta[0] / 18 + (others * theta[0] + precision * squares) / 2;
}

/// Runs the method of this name, with options that are numbers.
inline Termination run(const char* method, Target& target, const std::map<std::string, double>& numbers = {},
                       Options options = {}) {
  static const Registry registry;
  for (const auto& [name, number] : numbers) options.written[name] = {.number = number};
  return Named<Optimiser>(*registry.find(PluginKind::method, method))->minimise(target, options, target);
}

inline auto warns_of(const std::string& text) { return ::testing::Contains(HasSubstr(text)); }

}  // namespace gdm::test
