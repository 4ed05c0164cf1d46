// `binomial` with a known n.

#include <boost/random/binomial_distribution.hpp>

#include "../../densities/draws.hpp"
#include "one_number.hpp"
#include "shares.hpp"
#include "tails.hpp"

namespace gdm::plugins::exact {
namespace {

struct BetaBinomial {
  static constexpr auto support = count;
  static constexpr Parameter parameters[] = {{"n", count}, {"b", positive}, {"a", positive}};

  static double log_density(double x, double n, double b, double a) {
    if (x > n) return -infinity;
    DirichletMultinomialScore score(n, a + b);
    score.add(x, a);
    score.add(n - x, b);
    return score.log_probability();
  }

  static double cdf(double x, double n, double b, double a) {
    if (x >= n) return 1;
    return std::min(x < 10'000 ? sum_up_to(x, n, b, a) : integrate_up_to(x, n, b, a), 1.0);
  }
  static double survival(double x, double n, double b, double a) { return x >= n ? 0 : cdf(n - x - 1, n, a, b); }

  static MeanAndVariance moments(double n, double b, double a) {
    const double total = a + b;
    return {n * a / total, n * (a / total) * (b / total) * (total + n) / (total + 1)};
  }

  static double sample(Random& random, double n, double b, double a) {
    const double p = draw_dirichlet(random, std::array{a, b})[0];
    if (n > 1e15) return std::round(n * p + std::sqrt(n * p * (1 - p)) * draw_normal(random));
    return static_cast<double>(boost::random::binomial_distribution(static_cast<std::int64_t>(n), p)(random));
  }

  /// Downwards from x, by the ratio of neighbouring probabilities.
  static double sum_up_to(double x, double n, double b, double a) {
    double log_unit = log_density(x, n, b, a);
    double sum = 1;
    double term = 1;
    for (int k = static_cast<int>(x); k > 0; --k) {
      sum += term *= k * (n - k + b) / ((n - k + 1) * (k - 1 + a));
      if (sum < 1e100) continue;
      log_unit += std::log(sum);
      term /= std::exchange(sum, 1);
    }
    return std::exp(log_unit + std::log(sum));
  }

  /// X <= x if p is below the (x + 1)th of n uniform draws. Both are betas, and the integral is over the narrower.
  static double integrate_up_to(double x, double n, double b, double a) {
    if (1 / a + 1 / b < 1 / (x + 1) + 1 / (n - x))
      return average_over_beta(a, b, [&](double p, double q) { return beta_tail(n - x, x + 1, q, p); });
    return average_over_beta(x + 1, n - x, [&](double p, double q) { return beta_tail(a, b, p, q); });
  }
};

class BinomialFamily final : public Conjugate {
 public:
  [[nodiscard]] bool solves(const Family& family) const override {
    return family.density == "binomial" && is_known(family, 0) && has_beta_prior(family, 1);
  }

  [[nodiscard]] std::unique_ptr<FamilySums> sums(const Family& family) const override {
    return std::make_unique<PairSums>(family, [](double x, double n) {
      if (x > n) throw ArgumentError("n", "a row has more successes than its 'n' trials", "correct that row");
      return std::array{n - x, x};
    });
  }

  [[nodiscard]] std::unique_ptr<SolvedFamily> bind(const Family& family, const State& state) const override {
    Concentrations alpha(PairSums::saved(family, state), 2, family.priors[1], 0);
    auto predictive = predictive_of<BetaBinomial>(family, alpha.all);
    return solved_shares(std::move(alpha), Unknowns::last, std::move(predictive));
  }
};

}  // namespace

const Conjugate& binomial_family() {
  static const BinomialFamily family;
  return family;
}

}  // namespace gdm::plugins::exact
