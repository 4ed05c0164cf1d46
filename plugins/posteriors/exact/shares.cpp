#include "shares.hpp"

#include <numeric>

#include "../../densities/draws.hpp"
#include "tails.hpp"
#include "trapezoid.hpp"

namespace gdm::plugins::exact {
namespace {

/// Roughly the standard deviation of a beta's log-odds.
double log_odds_spread(double a, double b) { return std::sqrt(1 / a + 1 / b); }

Marginal beta_marginal(double a, double b) {
  if (b == 0) return {.mean = 1, .sd = 0, .lower = 1, .upper = 1};
  const auto below = [&](double u) { return beta_tail(a, b, from_coordinate(unit, u), from_coordinate(unit, -u)); };
  const auto quantile = [&](double share) {
    return from_coordinate(unit, invert(below, share, std::log(a / b), 2 * log_odds_spread(a, b)));
  };
  const double total = a + b;
  return {.mean = a / total,
          .sd = std::sqrt(a / total * b / total / (total + 1)),
          .lower = quantile(interval_tail),
          .upper = quantile(1 - interval_tail)};
}

class SolvedShares final : public SolvedFamily {
 public:
  SolvedShares(Concentrations concentrations, Unknowns unknowns, std::shared_ptr<const Distribution> predictive)
      : concentrations_(std::move(concentrations)),
        first_unknown_(unknowns == Unknowns::all ? 0 : concentrations_.outcomes - 1),
        predictive_(std::move(predictive)) {}

  [[nodiscard]] std::shared_ptr<const Distribution> predictive() const override { return predictive_; }

  [[nodiscard]] std::vector<Marginal> marginals() const override {
    std::vector<Marginal> result;
    std::map<std::pair<double, double>, Marginal> known;  // most words share their count with many others
    for (std::size_t i = 0; i < concentrations_.size(); ++i) {
      const std::span<const double> alpha = concentrations_.at(i);
      const std::vector<double> others = complements(alpha);
      for (std::size_t k = first_unknown_; k < alpha.size(); ++k) {
        const auto [place, is_new] = known.try_emplace({alpha[k], others[k]});
        if (is_new) place->second = beta_marginal(alpha[k], others[k]);
        result.push_back(place->second);
      }
    }
    return result;
  }

  void draw(Random& random, std::span<double> unknowns) const override {
    auto out = unknowns.begin();
    for (std::size_t i = 0; i < concentrations_.size(); ++i) {
      const std::vector<double> p = draw_dirichlet(random, concentrations_.at(i));
      out = std::ranges::copy(std::span(p).subspan(first_unknown_), out).out;
    }
  }

 private:
  Concentrations concentrations_;
  std::size_t first_unknown_;
  std::shared_ptr<const Distribution> predictive_;
};

double prior_concentration(const FixedPrior& prior, std::size_t outcome) {
  if (prior.name == "beta") return number_of(prior, outcome == 0 ? 1 : 0);
  if (prior.name != "dirichlet") return 1;
  const std::vector<double>& alpha = prior.parameters[0].numbers;
  return alpha.at(alpha.size() == 1 ? 0 : outcome);
}

}  // namespace

bool has_beta_prior(const Family& family, int parameter) {
  const FixedPrior& prior = family.priors[parameter];
  return is_unknown(family, parameter) &&
         (prior.name.empty() || prior.name == "beta" ||
          (prior.name == "uniform" && number_of(prior, 0) <= 0 && number_of(prior, 1) >= 1));
}

bool has_dirichlet_prior(const Family& family, int parameter) {
  const FixedPrior& prior = family.priors[parameter];
  return is_unknown(family, parameter) && (prior.name.empty() || prior.name == "dirichlet");
}

Concentrations::Concentrations(std::vector<double> counts, std::size_t width, const FixedPrior& prior, double smoothing)
    : outcomes(width), all(std::move(counts)), totals(width > 0 ? all.size() / width : 0) {
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i] += smoothing + prior_concentration(prior, i % outcomes);
    totals[i / outcomes] += all[i];
  }
}

std::vector<double> Concentrations::log_means() const {
  std::vector<double> result(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) result[i] = std::log(all[i] / totals[i / outcomes]);
  return result;
}

std::unique_ptr<SolvedFamily> solved_shares(Concentrations concentrations, Unknowns unknowns,
                                            std::shared_ptr<const Distribution> predictive) {
  return std::make_unique<SolvedShares>(std::move(concentrations), unknowns, std::move(predictive));
}

std::vector<double> draw_dirichlet(Random& random, std::span<const double> alpha) {
  std::vector<double> p;
  for (const double own : alpha) p.push_back(draw_log_gamma(random, own));
  const double top = std::ranges::max(p);
  double sum = 0;
  for (double& share : p) sum += share = std::exp(share - top);
  for (double& share : p) share /= sum;
  return p;
}

std::vector<double> complements(std::span<const double> alpha) {
  std::vector<double> others(alpha.size());
  const double total = std::accumulate(alpha.begin(), alpha.end(), 0.0);
  for (std::size_t k = 0; k < alpha.size(); ++k) {
    if (2 * alpha[k] <= total) {
      others[k] = total - alpha[k];
    } else {
      for (std::size_t l = 0; l < alpha.size(); ++l) others[k] += l != k ? alpha[l] : 0;
    }
  }
  return others;
}

/// The log-odds are log(a / b) + width * sinh(v), which brings in the long tails of small concentrations.
double average_over_beta(double a, double b, const std::function<double(double, double)>& of) {
  if (a > b) return average_over_beta(b, a, [&](double p, double q) { return of(q, p); });
  const double width = std::min(4 * log_odds_spread(a, b), 4.0);
  const double mean = a / (a + b);
  const auto log_density = [&](double v) {
    const double shift = width * std::sinh(v);
    const double log_growth = shift < 500 ? std::log1p(mean * std::expm1(shift)) : shift + std::log(mean);
    return a * shift - (a + b) * log_growth + std::log(std::cosh(v));
  };
  const auto log_product = [&](double v) {
    const double u = std::log(a / b) + width * std::sinh(v);
    return log_density(v) + std::log(of(from_coordinate(unit, u), from_coordinate(unit, -u)));
  };
  return std::exp(cover(log_product).log_integral - cover(log_density).log_integral);
}

}  // namespace gdm::plugins::exact
