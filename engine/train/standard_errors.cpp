#include "train/standard_errors.hpp"

#include <Eigen/Cholesky>
#include <boost/math/distributions/students_t.hpp>

#include "model/parameters.hpp"

namespace gdm {
namespace {

constexpr std::int64_t most_parameters_with_errors = 2000;
constexpr double most_work_under_priors = 2e9;  // rows times parameters squared
constexpr double normal_quantile = 1.959963984540054;

/// What Pearson's residuals say about the weights of one block of the Hessian.
struct Dispersion {
  double ratio = 1;  // to the variance that the fitted density gives
  double quantile = normal_quantile;
};

Dispersion dispersion_of(std::span<const Residuals> levels, std::span<const Weight> weights) {
  double freedom =
      -static_cast<double>(std::ranges::count_if(weights, [](const Weight& weight) { return weight.reach > 0; }));
  double squares = 0;
  for (const Residuals& level : levels) {
    freedom += level.weight;
    squares += level.squares;
  }
  if (!(freedom > 1e-6)) return {.ratio = missing_number};
  return {.ratio = squares / freedom, .quantile = quantile(boost::math::students_t(freedom), 0.975)};
}

/// Columns whose products with themselves sum to the inverse. A parameter that the rows say nothing about, such as a
/// shape on its way to infinity, is held. Empty if the rest is not positive definite.
Eigen::MatrixXd inverse_root(Eigen::MatrixXd hessian) {
  const Eigen::ArrayX<bool> held = hessian.diagonal().array().abs() < 1e-6;
  for (Eigen::Index i = 0; i < held.size(); ++i) {
    if (held[i]) hessian.row(i) = (hessian.col(i) = Eigen::VectorXd::Unit(held.size(), i)).transpose().eval();
  }
  const Eigen::LLT<Eigen::MatrixXd> factor(hessian);
  if (factor.info() != Eigen::Success) return {};
  Eigen::MatrixXd root = (!held).cast<double>().matrix().asDiagonal();
  factor.matrixU().solveInPlace(root);
  return root;
}

}  // namespace

bool has_standard_errors(const Model& model, const GradientObjective& objective, const RegressionLearner& learner) {
  const Job job = objective.job();
  // A weight that a prior bounds may end at the bound, where curvature says nothing.
  for (const Unknown& unknown : learner.space.unknowns) {
    if (unknown.prior == nullptr || unknown.domain != real || unknown.prior->density.plugin->joint()) continue;
    const Bounds bounds = unknown.prior->prior->bounds(unknown.prior->values(1));
    if (std::isfinite(bounds.lower) || std::isfinite(bounds.upper)) return false;
  }
  const double work = static_cast<double>(job.rows) * std::pow(job.largest_block, 2);
  const bool is_cheap = work <= most_work_under_priors / (job.cheap_hessian ? 1 : 20);
  return job.rows > 0 && job.parameters > 0 && job.parameters <= most_parameters_with_errors && !job.kinked &&
         learner.is_linear() &&
         (is_cheap || (job.cheap_hessian && model.factors[learner.factor].line->written_priors().empty()));
}

/// The variance of a number that is shown is the sum of its squared slopes along the columns of the inverse's root.
void set_standard_errors(Model& model, GradientObjective& objective, const RegressionLearner& learner,
                         const Evaluation& examined, const std::vector<Residuals>& residuals) {
  constexpr double step = 1e-4;
  Factor& factor = model.factors[learner.factor];
  const std::vector<double> best(objective.theta().begin(), objective.theta().end());
  const auto unknowns_at = [&](std::span<const double> theta) {
    objective.commit(theta, nullptr, model);
    bind(model, factor);
    return unknowns_of(factor);
  };
  const std::vector<double> estimates = unknowns_at(best);
  std::vector<double> variances(estimates.size());
  std::vector<Dispersion> dispersions(estimates.size());
  const std::vector<int> sides = objective.blocks(Order::hessian);
  const double* cells = examined.curvature.data();
  for (std::size_t b = 0, first = 0; b < sides.size();
       cells += static_cast<std::ptrdiff_t>(sides[b]) * sides[b], first += sides[b++]) {
    const Eigen::MatrixXd root = inverse_root(Eigen::Map<const Eigen::MatrixXd>(cells, sides[b], sides[b]));
    const bool is_scaled = learner.has_dispersion() && residuals.size() >= sides.size();
    const Dispersion dispersion =
        !is_scaled ? Dispersion()
                   : dispersion_of(sides.size() == 1 ? std::span(residuals) : std::span(residuals).subspan(b, 1),
                                   std::span(learner.weights()).subspan(first, sides[b]));
    for (Eigen::Index k = 0; k < root.cols(); ++k) {
      std::vector<double> moved = best;
      Eigen::Map<Eigen::VectorXd>(&moved[first], sides[b]) += step * root.col(k);
      const std::vector<double> there = unknowns_at(moved);
      for (std::size_t i = 0; i < there.size(); ++i) {
        variances[i] += std::pow((there[i] - estimates[i]) / step, 2);
        if (there[i] != estimates[i]) dispersions[i] = dispersion;
      }
    }
  }
  unknowns_at(best);

  for (const char* name : {"std_error", "lower", "upper"})
    factor.figures[name].assign(estimates.size(), missing_number);
  for (const ParameterRow& row : parameter_rows(model, factor)) {
    if (!row.unknown || !contains(positive, variances[*row.unknown])) continue;
    const std::size_t i = *row.unknown;
    const Domain domain = row.domain == simplex ? unit : is_elementwise(row.domain) ? row.domain : real;
    const Dispersion dispersion = domain == real ? dispersions[i] : Dispersion();
    const double error = factor.figures["std_error"][i] = std::sqrt(variances[i] * dispersion.ratio);
    // The interval is symmetric in the coordinate, so it stays inside the domain.
    const double reach = dispersion.quantile * error /
                         (domain == real   ? 1
                          : domain == unit ? row.estimate * (1 - row.estimate)
                                           : row.estimate);
    factor.figures["lower"][i] = from_coordinate(domain, to_coordinate(domain, row.estimate) - reach);
    factor.figures["upper"][i] = from_coordinate(domain, to_coordinate(domain, row.estimate) + reach);
  }
}

}  // namespace gdm
