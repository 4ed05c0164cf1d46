// Given the sd a new row is normal, so its predictive is a mixture of normals over the sd.

#include <gdm/kernels.hpp>
#include <numbers>
#include <numeric>

#include "../../densities/draws.hpp"
#include "../../densities/interval.hpp"
#include "../../densities/running_sums.hpp"
#include "normal_posterior.hpp"

namespace gdm::plugins::exact {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The means and the variances of a regression's coordinates at each point of a rule.
struct Coordinates {
  Coordinates(const Regression& regression, const Rule& rule)
      : means(rule.ratios.size(), regression.size()), variances(means.rows(), means.cols()) {
    for (Index i = 0; i < means.rows(); ++i) {
      means.row(i) = regression.means(rule.ratios[i]);
      variances.row(i) = regression.variances(rule.ratios[i]);
    }
  }

  MatrixXd means, variances;
};

/// What the predictive needs of one regression.
struct Tables {
  Tables(const Regression& regression, const SdPosterior& sd)
      : full(regression, sd.full()), quick(regression, sd.quick()), running_weights(sd.full().weights.size()) {
    projection.resize(regression.size() + 1, regression.size());
    projection << regression.basis.transpose(), regression.mode.transpose();
    bias.resize(regression.size() + 1);
    bias << regression.at_origin, regression.fitted;
    std::partial_sum(sd.full().weights.begin(), sd.full().weights.end(), running_weights.begin());
  }

  Coordinates full, quick;
  std::vector<double> running_weights;
  // From features less their origin to their loadings on the coordinates, and then the prediction of the mode.
  MatrixXd projection;
  VectorXd bias;
};

struct Normal {
  double mean, variance;
};

/// The predictive of one row after another. Its x is the response, or its logarithm, less the row's centre.
class RowMixture {
 public:
  RowMixture(const Regression& regression, const SdPosterior& sd, const Tables& tables)
      : regression_(regression), sd_(sd), tables_(tables), loadings_(regression.size()) {}

  /// `noise` is the sd at a ratio of 1.
  void set(Panel projected, int member, double noise, double unseen_variance) {
    for (Index j = 0; j < loadings_.size(); ++j) loadings_[j] = projected[j][member];
    squares_ = loadings_.array().square();
    noise_ = noise * noise;
    unseen_ = unseen_variance;
    full_.is_current = quick_.is_current = false;
  }

  double log_density(double x) {
    const std::optional<double> sum = by_rules([&](const Parts& parts) {
      terms_ = (-0.5 * (x - parts.means).square() / parts.variances).exp() * (noise_ / parts.variances).sqrt();
    });
    const auto log_of = [&](double ratio) {
      const auto [mean, variance] = given(ratio);
      return -((x - mean) * (x - mean) / variance + std::log(variance)) / 2;
    };
    return (sum ? std::log(*sum) - std::log(noise_) / 2 : sd_.log_average(log_of).log) -
           std::log(2 * std::numbers::pi) / 2;
  }

  double probability(double lower, double upper) {
    if (!(lower < upper)) return 0;
    if (lower == last_.lower && upper == last_.upper && (full_.is_current || quick_.is_current))
      return last_probability_;
    const auto of = [&](const Normal& part) {
      return symmetric_interval(lower, upper, part.mean, std::sqrt(part.variance), normal_cdf);
    };
    const std::optional<double> sum = by_rules([&](const Parts& parts) {
      terms_.resize(parts.means.size());
      for (Index i = 0; i < terms_.size(); ++i) terms_[i] = of({parts.means[i], parts.variances[i]});
    });
    last_ = {.lower = lower, .upper = upper};
    const auto log_of = [&](double ratio) { return std::log(of(given(ratio))); };
    return last_probability_ = std::min(sum ? *sum : std::exp(sd_.log_average(log_of).log), 1.0);
  }

  Normal moments() {
    if (sd_.finite_moments() == 0) return {missing_number, missing_number};
    const ArrayXd& weights = sd_.full().weights;
    const Parts& parts = at(sd_.full(), tables_.full, full_);
    const double mean = (weights * parts.means).sum();
    return {mean,
            sd_.finite_moments() == 1 ? infinity : (weights * (parts.variances + (parts.means - mean).square())).sum()};
  }

  /// Of exp(x + `centre`). They are finite only if the sd's posterior has a tail as light as a normal's.
  Normal moments_of_exp(double centre) {
    const auto average = [&](const auto& log_of) {
      const SdIntegral integral = sd_.log_average([&](double ratio) { return log_of(given(ratio)); });
      return integral.converges ? integral.log : infinity;
    };
    const double log_mean = average([](const Normal& part) { return part.mean + part.variance / 2; });
    if (log_mean == infinity) return {infinity, infinity};
    const double log_square = average([](const Normal& part) { return 2 * (part.mean + part.variance); });
    const double mean = std::exp(centre + log_mean);
    return {mean, mean * mean * std::expm1(log_square - 2 * log_mean)};
  }

  double sample(Random& random) {
    const int i = draw_index(tables_.running_weights, random);
    const Parts& parts = at(sd_.full(), tables_.full, full_);
    return parts.means[i] + std::sqrt(parts.variances[i]) * draw_normal(random);
  }

 private:
  /// The normal at each point of a rule.
  struct Parts {
    ArrayXd means, variances;
    bool is_current = false;
  };

  const Parts& at(const Rule& rule, const Coordinates& coordinates, Parts& parts) {
    if (std::exchange(parts.is_current, true)) return parts;
    parts.means.setZero(rule.ratios.size());
    parts.variances = noise_ * rule.ratios.square() + unseen_;
    parts.means.matrix().noalias() += coordinates.means * loadings_;
    parts.variances.matrix().noalias() += coordinates.variances * squares_;
    return parts;
  }

  [[nodiscard]] Normal given(double ratio) const {
    return {(regression_.means(ratio) * loadings_.array()).sum(),
            (regression_.variances(ratio) * squares_.array()).sum() + noise_ * ratio * ratio + unseen_};
  }

  /// The average of what `set_terms` leaves in `terms_`, by the cheapest rule that is accurate. Far tails have none.
  template <class SetTerms>
  std::optional<double> by_rules(const SetTerms& set_terms) {
    if (sd_.quick().ratios.size() > 0) {
      set_terms(at(sd_.quick(), tables_.quick, quick_));
      terms_ *= sd_.quick().weights;
      if (const std::optional<double> sum = SdPosterior::quick_sum(terms_)) return sum;
    }
    set_terms(at(sd_.full(), tables_.full, full_));
    terms_ *= sd_.full().weights;
    return sd_.trusts_full(terms_) ? std::optional(terms_.sum()) : std::nullopt;
  }

  const Regression& regression_;
  const SdPosterior& sd_;
  const Tables& tables_;
  VectorXd loadings_, squares_;
  double noise_ = 0;
  double unseen_ = 0;
  Parts full_, quick_;
  ArrayXd terms_;
  Bounds last_ = {.lower = missing_number};
  double last_probability_ = 0;
};

/// The prediction of the mode, in two terms so that a large one does not round the small one.
struct Centre {
  double large, small;
};

class NormalPredictive final : public Distribution {
 public:
  explicit NormalPredictive(std::shared_ptr<const NormalPosterior> posterior)
      : posterior_(std::move(posterior)), design_(posterior_->design) {
    for (int r = 0; r < design_.regressions; ++r)
      tables_.emplace_back(posterior_->regressions[r], posterior_->sds[design_.sd_of(r)]);
  }

  void score(const Block& block, Groups groups, Panel scores, Need /*need*/) const override {
    each(block, groups, [&](int slot, int row, Centre centre, RowMixture& mixture) {
      const double y = block.columns[0].numbers[row];
      if (std::isnan(y)) return;
      const double x = deviation(y, centre);
      scores[slot][row] += std::isinf(x) ? -infinity : mixture.log_density(x) - (design_.takes_logs ? std::log(y) : 0);
    });
  }

  bool probability(const Block& block, int /*column*/, Groups groups, const double* lower, const double* upper,
                   Panel out) const override {
    each(block, groups, [&](int slot, int row, Centre centre, RowMixture& mixture) {
      out[slot][row] = mixture.probability(deviation(lower[row], centre), deviation(upper[row], centre));
    });
    return true;
  }

  bool moments(const Block& block, int /*column*/, Groups groups, Panel means, Panel variances) const override {
    each(block, groups, [&](int slot, int row, Centre centre, RowMixture& mixture) {
      const auto [mean, variance] =
          design_.takes_logs ? mixture.moments_of_exp(centre.large + centre.small) : mixture.moments();
      means[slot][row] = design_.takes_logs ? mean : centre.large + (centre.small + mean);
      variances[slot][row] = variance;
    });
    return true;
  }

  bool sample(const Block& block, Groups groups, std::span<Random> by_row,
              std::span<CellWriter> columns) const override {
    using Limits = std::numeric_limits<double>;
    each(block, groups, [&](int /*slot*/, int row, Centre centre, RowMixture& mixture) {
      if (!block.columns[0].missing(row)) return;
      const double x = centre.large + (centre.small + mixture.sample(by_row[row]));
      columns[0].numbers[row] = design_.takes_logs ? std::clamp(std::exp(x), Limits::min(), Limits::max()) : x;
    });
    return true;
  }

 private:
  [[nodiscard]] double deviation(double y, Centre centre) const {
    return (design_.takes_logs ? std::log(std::max(y, 0.0)) : y) - centre.large - centre.small;
  }

  /// The loadings of a group's rows, side by side, and then the mode's predictions.
  [[nodiscard]] Panel project(const Block& block, const Group& group, int r) const {
    const int size = static_cast<int>(design_.priors.size());
    thread_local PanelStore store;
    const Panel features = store.reserve(2 * size + 1);
    design_.gather_features(block, group, features);
    for (int j = 0; j < size; ++j) {
      Eigen::Map<ArrayXd>(features[j], group.size) -= posterior_->regressions[r].origin[j];
      std::fill(features[j] + group.size, features[j] + padded(group.size), 0.0);
    }
    multiply(features, size, group.size, tables_[r].projection.data(), tables_[r].bias.data(), size + 1,
             features.from(size));
    return features.from(size);
  }

  template <class Visit>
  void each(const Block& block, Groups groups, const Visit& visit) const {
    for (const Group& group : groups) {
      const int r = design_.regression_of(group.level);
      const Regression& regression = posterior_->regressions[r];
      const Panel projected = project(block, group, r);
      RowMixture mixture(regression, posterior_->sds[design_.sd_of(r)], tables_[r]);
      for (int i = 0; i < group.size; ++i) {
        const int row = group.row(i);
        if (i == 0 || design_.is_linear || design_.known_sd.varies()) {
          const double noise =
              design_.learns_sd ? posterior_->scales[design_.sd_of(r)] : design_.known_sd.at(block, row);
          mixture.set(projected, i, noise, design_.unseen_variance(block, row));
        }
        const Index last = regression.size();
        visit(group.slot, row, {regression.origin[last] + design_.offset.at(block, row), projected[last][i]}, mixture);
      }
    }
  }

  std::shared_ptr<const NormalPosterior> posterior_;
  const NormalDesign& design_;
  std::vector<Tables> tables_;
};

}  // namespace

std::shared_ptr<const Distribution> normal_predictive(std::shared_ptr<const NormalPosterior> posterior) {
  return std::make_shared<NormalPredictive>(std::move(posterior));
}

}  // namespace gdm::plugins::exact
