// `categorical` and `bernoulli`. One new row has the posterior mean as its probability.

#include "../../densities/level_table.hpp"
#include "../../densities/word_presence.hpp"
#include "counts.hpp"
#include "shares.hpp"

namespace gdm::plugins::exact {
namespace {

/// The counts that the density's own estimate starts from.
template <class Counts>
class DensityCounts final : public FamilySums {
 public:
  explicit DensityCounts(const Family& family) : counts_(family.layout, family.values[0].role) {}

  void add(const Block& block, Groups groups) override { counts_.add(block, groups); }
  void merge(FamilySums& later) override { counts_.merge(static_cast<DensityCounts&>(later).counts_); }
  [[nodiscard]] State finish() override { return require_finite(counts_.save()); }

 private:
  Counts counts_;
};

bool is_over_words(const Family& family) {
  return !family.layout.columns.empty() && family.layout.columns[0].kind == Kind::counts;
}

class CategoryFamily final : public Conjugate {
 public:
  [[nodiscard]] bool solves(const Family& family) const override {
    if (family.density == "categorical") return has_dirichlet_prior(family, 0);
    return family.density == "bernoulli" && !is_over_words(family) && has_beta_prior(family, 0);
  }

  [[nodiscard]] std::unique_ptr<FamilySums> sums(const Family& family) const override {
    const std::vector<std::string>& levels = family.layout.columns[0].levels;
    if (family.density == "bernoulli" && levels.size() == 1 && !family.priors[0].name.empty()) {
      throw ArgumentError("p", "'p' belongs to the later of two levels, but the column has only '" + levels[0] + "'",
                          "name both, as in category(x, levels = [\"a\", \"b\"])");
    }
    return std::make_unique<DensityCounts<LevelCounts>>(family);
  }

  [[nodiscard]] std::unique_ptr<SolvedFamily> bind(const Family& family, const State& state) const override {
    const bool is_bernoulli = family.density == "bernoulli";
    std::size_t outcomes = family.layout.columns[0].levels.size();
    if (is_bernoulli && outcomes == 0) outcomes = 2;
    Concentrations alpha(saved_counts(state, "counts", family.layout, family.values[0].role, outcomes), outcomes,
                         family.priors[0], smoothing_of(family.layout));
    auto predictive = std::make_shared<LevelTable>(alpha.log_means(), outcomes, is_by_level(family, 0));
    return solved_shares(std::move(alpha), is_bernoulli ? Unknowns::last : Unknowns::all, std::move(predictive));
  }
};

class WordPresenceFamily final : public Conjugate {
 public:
  [[nodiscard]] bool solves(const Family& family) const override {
    return family.density == "bernoulli" && is_over_words(family) && has_beta_prior(family, 0);
  }

  [[nodiscard]] std::unique_ptr<FamilySums> sums(const Family& family) const override {
    return std::make_unique<DensityCounts<PresenceCounts>>(family);
  }

  [[nodiscard]] std::unique_ptr<SolvedFamily> bind(const Family& family, const State& state) const override {
    Value p{.role = family.values[0].role, .size = family.layout.columns[0].levels.size()};
    const std::vector<double> present = saved_counts(state, "counts", family.layout, p.role, p.size);
    const std::vector<double> rows = saved_counts(state, "rows", family.layout, p.role, 1);
    std::vector<double> counts;
    for (std::size_t i = 0; i < present.size(); ++i)
      counts.insert(counts.end(), {std::max(rows[i / p.size] - present[i], 0.0), present[i]});
    Concentrations alpha(std::move(counts), 2, family.priors[0], smoothing_of(family.layout));
    for (std::size_t i = 0; i < alpha.size(); ++i) p.numbers.push_back(alpha.at(i)[1] / alpha.totals[i]);
    return solved_shares(std::move(alpha), Unknowns::last, std::make_shared<WordPresence>(family.layout, p));
  }
};

}  // namespace

const Conjugate& category_family() {
  static const CategoryFamily family;
  return family;
}

const Conjugate& word_presence_family() {
  static const WordPresenceFamily family;
  return family;
}

}  // namespace gdm::plugins::exact
