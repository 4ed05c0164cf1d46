// `poisson`, `exponential`, and `gamma` with a known shape. The posterior of the rate is a gamma density.

#include "../../densities/draws.hpp"
#include "one_number.hpp"
#include "tails.hpp"

namespace gdm::plugins::exact {
namespace {

/// A Poisson count whose rate is gamma(a, b): a negative binomial.
struct GammaPoisson {
  static constexpr auto support = count;
  static constexpr Parameter parameters[] = {{"a", positive}, {"b", positive}};

  static double log_density(double x, double a, double b) { return log_negative_binomial(x, a / b, a); }
  static double cdf(double x, double a, double b) { return beta_tail(a, x + 1, b, 1); }
  static double survival(double x, double a, double b) { return beta_tail(x + 1, a, 1, b); }
  static MeanAndVariance moments(double a, double b) { return {a / b, a / b * (1 + 1 / b)}; }
  static double sample(Random& random, double a, double b) { return draw_poisson(random, draw_gamma(random, a) / b); }
};

/// A gamma of shape k whose rate is gamma(a, b): x / (x + b) is beta(k, a).
struct GammaGamma {
  static constexpr auto support = positive;
  static constexpr Parameter parameters[] = {{"k", positive}, {"a", positive}, {"b", positive}};

  static double log_density(double x, double k, double a, double b) {
    return log_negative_binomial(k, a * (x / b), a) + std::log(k) - std::log(x);
  }
  static double cdf(double x, double k, double a, double b) { return beta_tail(k, a, x, b); }
  static double survival(double x, double k, double a, double b) { return beta_tail(a, k, b, x); }
  static MeanAndVariance moments(double k, double a, double b) {
    const double mean = a > 1 ? k * b / (a - 1) : infinity;
    return {mean, a > 2 ? mean * mean * (k + a - 1) / (k * (a - 2)) : infinity};
  }
  static double sample(Random& random, double k, double a, double b) {
    const double log_numerator = draw_log_gamma(random, k);
    return b * std::exp(log_numerator - draw_log_gamma(random, a));
  }
};

/// The same with k = 1, which allows an x of 0.
struct Lomax : GammaGamma {
  static constexpr auto support = nonnegative;

  static double log_density(double x, double /*k*/, double a, double b) {
    return std::log(a / b) - (a + 1) * std::log1p(x / b);
  }
};

/// The shape and the rate. None is the limit (1, 0).
std::array<double, 2> as_gamma(const FixedPrior& prior) {
  if (prior.name.empty()) return {1, 0};
  if (prior.name == "exponential") return {1, number_of(prior, 0)};
  const bool by_mean =
      std::string_view(dynamic_cast<const Plugin&>(*prior.density).describe().parameters[1].name) == "mean";
  return {number_of(prior, 0), by_mean ? number_of(prior, 0) / number_of(prior, 1) : number_of(prior, 1)};
}

int rate_of(const Family& family) { return static_cast<int>(family.parameters.size()) - 1; }

/// The posterior's shape and rate at each level.
std::vector<double> posterior_of(const Family& family, const State& state) {
  const std::array prior = as_gamma(family.priors.back());
  std::vector<double> pairs = PairSums::saved(family, state);
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    pairs[i] += prior[i % 2];
    if (pairs[i] > 0) continue;
    throw improper(family, rate_of(family), pairs[i - 1] > prior[0] ? "every cell is 0" : "there are no rows",
                   "gamma(1, 1)");
  }
  return pairs;
}

class RateSums final : public PairSums {
 public:
  explicit RateSums(const Family& family) : PairSums(family, terms_of(family.density)), family_(family) {}

  [[nodiscard]] State finish() override {
    State state = PairSums::finish();
    posterior_of(family_, state);  // throws if it is improper
    return state;
  }

 private:
  static Terms terms_of(const std::string& density) {
    if (density == "poisson") return [](double x, double /*known*/) { return std::array{x, 1.0}; };
    if (density == "exponential") return [](double x, double /*known*/) { return std::array{1.0, x}; };
    return [](double x, double shape) { return std::array{shape, x}; };
  }

  const Family& family_;
};

class SolvedRates final : public SolvedFamily {
 public:
  SolvedRates(const Family& family, const State& state)
      : pairs_(posterior_of(family, state)),
        predictive_(family.density == "poisson"       ? predictive_of<GammaPoisson>(family, pairs_)
                    : family.density == "exponential" ? predictive_of<Lomax>(family, pairs_)
                                                      : predictive_of<GammaGamma>(family, pairs_)) {}

  [[nodiscard]] std::shared_ptr<const Distribution> predictive() const override { return predictive_; }

  [[nodiscard]] std::vector<Marginal> marginals() const override {
    std::vector<Marginal> result;
    for (std::size_t i = 0; i < pairs_.size(); i += 2) {
      const double shape = pairs_[i];
      const double rate = pairs_[i + 1];
      const auto quantile = [&](double share) {
        const auto below = [&](double log) { return gamma_tail(Side::below, shape, shape * std::exp(log)); };
        return shape / rate * std::exp(invert(below, share, 0, 2 / std::sqrt(shape)));
      };
      result.push_back({.mean = shape / rate,
                        .sd = std::sqrt(shape) / rate,
                        .lower = quantile(interval_tail),
                        .upper = quantile(1 - interval_tail)});
    }
    return result;
  }

  void draw(Random& random, std::span<double> unknowns) const override {
    for (std::size_t i = 0; i < unknowns.size(); ++i)
      unknowns[i] = draw_gamma(random, pairs_[2 * i]) / pairs_[2 * i + 1];
  }

 private:
  std::vector<double> pairs_;
  std::shared_ptr<const Distribution> predictive_;
};

class RateFamily final : public Conjugate {
 public:
  [[nodiscard]] bool solves(const Family& family) const override {
    const bool is_gamma = family.density == "gamma" && family.parameters.back() == "rate" && is_known(family, 0);
    if (!is_gamma && family.density != "poisson" && family.density != "exponential") return false;
    const std::string& prior = family.priors.back().name;
    return is_unknown(family, rate_of(family)) && (prior.empty() || prior == "gamma" || prior == "exponential");
  }

  [[nodiscard]] std::unique_ptr<FamilySums> sums(const Family& family) const override {
    return std::make_unique<RateSums>(family);
  }

  [[nodiscard]] std::unique_ptr<SolvedFamily> bind(const Family& family, const State& state) const override {
    return std::make_unique<SolvedRates>(family, state);
  }
};

}  // namespace

const Conjugate& rate_family() {
  static const RateFamily family;
  return family;
}

}  // namespace gdm::plugins::exact
