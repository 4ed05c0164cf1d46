// `normal` and `lognormal`, with a mean that is constant or linear, and an sd that is known or has any prior.

#include "../../densities/draws.hpp"
#include "../../densities/interval.hpp"
#include "normal_posterior.hpp"
#include "tails.hpp"

namespace gdm::plugins::exact {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;

/// Of `centre` plus a mixture of normals.
Marginal mixture_marginal(double centre, const ArrayXd& weights, const ArrayXd& means, const ArrayXd& variances) {
  const double mean = (weights * means).sum();
  const ArrayXd sds = variances.sqrt();
  const auto below = [&](double x) {
    double sum = 0;
    for (Index i = 0; i < weights.size(); ++i) sum += weights[i] * normal_cdf((x - means[i]) / sds[i]);
    return sum;
  };
  Index heaviest = 0;
  weights.maxCoeff(&heaviest);
  return {.mean = centre + mean,
          .sd = std::sqrt((weights * (variances + (means - mean).square())).sum()),
          .lower = centre + invert(below, interval_tail, mean - 2 * sds[heaviest], sds[heaviest]),
          .upper = centre + invert(below, 1 - interval_tail, mean + 2 * sds[heaviest], sds[heaviest])};
}

void add_weights(const Regression& regression, std::span<const NormalPrior> priors, const SdPosterior& sd,
                 std::vector<Marginal>& out) {
  const Rule& rule = sd.full();
  const MatrixXd squares = regression.basis.array().square();
  MatrixXd means(regression.size(), rule.ratios.size());
  MatrixXd variances = means;
  for (Index i = 0; i < rule.ratios.size(); ++i) {
    means.col(i).noalias() = regression.basis * Eigen::VectorXd(regression.means(rule.ratios[i]));
    variances.col(i).noalias() = squares * Eigen::VectorXd(regression.variances(rule.ratios[i]));
  }
  for (Index j = 0; j < regression.size(); ++j) {
    out.push_back(mixture_marginal(regression.mode[j], rule.weights, means.row(j), variances.row(j)));
    if (priors[j].sd == infinity && sd.finite_moments() < 2) out.back().sd = infinity;
  }
}

Marginal sd_marginal(const SdPosterior& sd, double scale) {
  const auto& [ratios, weights] = sd.full();
  const double mean = (weights * ratios).sum();
  return {.mean = sd.finite_moments() >= 1 ? scale * mean : infinity,
          .sd = sd.finite_moments() >= 2 ? scale * std::sqrt((weights * (ratios - mean).square()).sum()) : infinity,
          .lower = scale * sd.quantile(interval_tail),
          .upper = scale * sd.quantile(1 - interval_tail)};
}

class SolvedNormal final : public SolvedFamily {
 public:
  SolvedNormal(const Family& family, const State& state)
      : posterior_(std::make_shared<NormalPosterior>(family, state)), predictive_(normal_predictive(posterior_)) {}

  [[nodiscard]] std::shared_ptr<const Distribution> predictive() const override { return predictive_; }

  [[nodiscard]] std::vector<Marginal> marginals() const override {
    const auto& [design, regressions, scales, sds] = *posterior_;
    std::vector<Marginal> result;
    for (int r = 0; r < design.regressions; ++r)
      add_weights(regressions[r], design.priors, sds[design.sd_of(r)], result);
    for (int s = 0; s < design.sds && design.learns_sd; ++s) result.push_back(sd_marginal(sds[s], scales[s]));
    return result;
  }

  void draw(Random& random, std::span<double> unknowns) const override {
    const auto& [design, regressions, scales, sds] = *posterior_;
    std::vector<double> ratios(design.sds, 1.0);
    for (int s = 0; s < design.sds && design.learns_sd; ++s) {
      ratios[s] = sds[s].quantile(random.uniform());
      unknowns.last(design.sds)[s] = scales[s] * ratios[s];
    }
    auto out = unknowns.begin();
    for (int r = 0; r < design.regressions; ++r) {
      const Regression& regression = regressions[r];
      const double ratio = ratios[design.sd_of(r)];
      const ArrayXd variances = regression.variances(ratio);
      Eigen::VectorXd coordinates = regression.means(ratio);
      for (Index j = 0; j < regression.size(); ++j) coordinates[j] += std::sqrt(variances[j]) * draw_normal(random);
      const Eigen::VectorXd weights = regression.mode + regression.basis * coordinates;
      out = std::copy(weights.begin(), weights.end(), out);
    }
  }

 private:
  std::shared_ptr<const NormalPosterior> posterior_;
  std::shared_ptr<const Distribution> predictive_;
};

bool is_normal_or_flat(const FixedPrior& prior) { return prior.name.empty() || prior.name == "normal"; }

class NormalFamily final : public Conjugate {
 public:
  [[nodiscard]] bool solves(const Family& family) const override {
    if (family.density != "normal" && family.density != "lognormal") return false;
    if (family.sources[sd_parameter] == Family::Source::linear) return false;
    if (family.sources[mean_parameter] == Family::Source::linear)
      return std::ranges::all_of(family.weights, is_normal_or_flat) && is_normal_or_flat(family.unseen);
    if (is_known(family, mean_parameter)) return true;
    // A shared mean would tie the sds of all levels together.
    return is_normal_or_flat(family.priors[mean_parameter]) &&
           (is_by_level(family, mean_parameter) || !is_by_level(family, sd_parameter));
  }

  [[nodiscard]] std::unique_ptr<FamilySums> sums(const Family& family) const override { return normal_sums(family); }

  [[nodiscard]] std::unique_ptr<SolvedFamily> bind(const Family& family, const State& state) const override {
    return std::make_unique<SolvedNormal>(family, state);
  }
};

}  // namespace

const Conjugate& normal_family() {
  static const NormalFamily family;
  return family;
}

}  // namespace gdm::plugins::exact
