#include "normal_posterior.hpp"

namespace gdm::plugins::exact {
namespace {

NormalPrior as_normal(const FixedPrior& prior) {
  return prior.name.empty() ? NormalPrior() : NormalPrior{.mean = number_of(prior, 0), .sd = number_of(prior, 1)};
}

}  // namespace

NormalDesign::NormalDesign(const Family& family)
    : takes_logs(family.density == "lognormal"),
      is_linear(family.sources[mean_parameter] == Family::Source::linear),
      learns_sd(is_unknown(family, sd_parameter)),
      regressions(is_by_level(family, mean_parameter) || is_by_level(family, sd_parameter) ? family.layout.levels : 1),
      sds(is_by_level(family, sd_parameter) ? family.layout.levels : 1),
      offset(family, mean_parameter),
      known_sd(family, sd_parameter),
      unseen_column(known_sd.varies() ? 3 : 2),
      unseen_sd(is_linear && !family.unseen.name.empty() ? as_normal(family.unseen).sd : 0) {
  if (is_linear) std::ranges::transform(family.weights, std::back_inserter(priors), as_normal);
  if (is_unknown(family, mean_parameter)) priors = {as_normal(family.priors[mean_parameter])};
}

void NormalDesign::gather_features(const Block& block, const Group& group, Panel out) const {
  for (int j = 0; j < std::ssize(priors); ++j) {
    if (!is_linear) {
      std::fill_n(out[j], group.size, 1.0);
    } else if (const double* x = group.gather(block.columns[unseen_column + 1 + j].numbers, out[j]); x != out[j]) {
      std::copy_n(x, group.size, out[j]);
    }
  }
}

double NormalDesign::unseen_variance(const Block& block, int row) const {
  return is_linear ? block.columns[unseen_column].numbers[row] * unseen_sd * unseen_sd : 0;
}

NormalPosterior::NormalPosterior(const Family& family, const State& state)
    : design(family),
      regressions(Regression::load(state, design.regressions, std::ssize(design.priors))),
      scales(array_of(state, "scales", design.sds)) {
  const std::vector<double>& rows = array_of(state, "rows", design.sds);
  for (int sd = 0; sd < design.sds; ++sd) {
    if (!contains(positive, scales[sd]) || !contains(nonnegative, rows[sd]))
      throw Error("'scales' and 'rows' should not be negative");
    if (design.learns_sd) {
      sds.emplace_back(SdDensity({design.sharing(regressions, sd), rows[sd]}, family.priors[sd_parameter], scales[sd]));
    } else {
      sds.emplace_back();
    }
  }
}

}  // namespace gdm::plugins::exact
