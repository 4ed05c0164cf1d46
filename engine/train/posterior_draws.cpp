#include "train/posterior_draws.hpp"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_for.h>

#include <gdm/moments.hpp>
#include <numeric>

#include "model/parameters.hpp"
#include "model/posterior.hpp"
#include "train/diagnostics.hpp"

namespace gdm {
namespace {

constexpr double most_kept_numbers = 2e7;

/// Between order statistics, as R and NumPy do by default.
double quantile_of(const std::vector<double>& sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], place - static_cast<double>(below));
}

/// `unknowns` has one draw after another.
State figures_of(const std::vector<double>& unknowns, const FitRecord& record) {
  const std::size_t size = unknowns.size() / record.draws;
  std::vector<std::string> names = {"std_error", "lower", "upper", "r_hat", "ess_bulk", "ess_tail"};
  names.resize(record.chains > 0 ? 6 : 3);
  std::vector<std::vector<double>> columns(names.size(), std::vector<double>(size));
  tbb::parallel_for(std::size_t{0}, size, [&](std::size_t i) {
    std::vector<double> draws(record.draws);
    for (std::size_t d = 0; d < draws.size(); ++d) draws[d] = unknowns[d * size + i];
    const ChainDiagnostics chains = record.chains > 0 ? diagnose(draws, record.chains) : ChainDiagnostics();
    Moments moments;
    moments.add(draws.data(), nullptr, record.draws);
    std::ranges::sort(draws);
    const std::array figures = {std::sqrt(moments.variance()),
                                quantile_of(draws, 0.025),
                                quantile_of(draws, 0.975),
                                chains.r_hat,
                                chains.ess_bulk,
                                chains.ess_tail};
    for (std::size_t c = 0; c < columns.size(); ++c) columns[c][i] = figures[c];
  });
  State figures;
  for (std::size_t c = 0; c < columns.size(); ++c) figures[names[c]] = std::move(columns[c]);
  return figures;
}

/// Sets each array to its mean, and returns the draws of those that vary.
State settle_at_means(Factor& factor, State draws, int count) {
  for (const auto& [name, numbers] : learned_arrays(factor)) {
    const std::vector<double>& all = draws[name];
    if (std::equal(all.begin() + std::ssize(*numbers), all.end(), all.begin())) {
      draws.erase(name);
      continue;
    }
    for (std::size_t i = 0; i < numbers->size(); ++i) {
      double sum = 0;
      for (std::size_t at = i; at < all.size(); at += numbers->size()) sum += all[at] - all[i];
      (*numbers)[i] = all[i] + sum / count;
    }
  }
  return draws;
}

}  // namespace

void adopt_draws(Model& model, const GradientObjective& objective, const std::vector<int>& factors, std::uint64_t seed,
                 Reporter& reporter) {
  const Draws& draws = objective.draws;
  const auto size = static_cast<std::size_t>(objective.job().parameters);
  const std::size_t chains = std::max(draws.chains, 1);
  const std::size_t length = draws.theta.size() / size / chains;
  if (length == 0)
    throw Error(
        fmt::format("'{}' stopped before it had any draws, so there is no posterior to keep", model.record.method));
  const double most =
      std::min<double>(most_posterior_draws, std::max(100.0, most_kept_numbers / static_cast<double>(size)));
  const auto thinning = static_cast<std::size_t>(std::ceil(static_cast<double>(length * chains) / most));
  const std::size_t kept = std::max<std::size_t>(length / thinning, 1);
  const std::size_t stride = draws.chains > 0 ? thinning : 1;  // independent draws may come in opposite pairs
  if (thinning > 1)
    reporter.note(fmt::format("one draw in {} is kept, to hold the fitted file to a workable size", thinning));
  model.record.draws = static_cast<int>(kept * chains);
  model.record.chains = draws.chains;
  model.record.divergences = draws.divergences;
  model.record.warnings = draws.warnings;

  std::map<int, State> arrays;
  std::map<int, std::vector<double>> unknowns;
  for (std::size_t draw = 0; draw < kept * chains; ++draw) {
    Random random(~seed, draw);
    objective.commit(std::span(draws.theta).subspan((draw / kept * length + draw % kept * stride) * size, size),
                     &random, model);
    for (const int f : factors) {
      Factor& factor = model.factors[f];
      for (const auto& [name, numbers] : learned_arrays(factor))
        std::ranges::copy(*numbers, std::back_inserter(arrays[f][name]));
      if (factor.is_regression()) bind(model, factor);
      std::ranges::copy(unknowns_of(factor), std::back_inserter(unknowns[f]));
    }
  }
  for (const int f : factors) {
    Factor& factor = model.factors[f];
    factor.figures = figures_of(unknowns[f], model.record);
    factor.draws = std::make_shared<State>(settle_at_means(factor, std::move(arrays[f]), model.record.draws));
    bind(model, factor);
  }
}

ChainSummary summarise_chains(const Model& model) {
  ChainSummary summary;
  for (const Factor& factor : model.factors) {
    for (const ParameterRow& row : parameter_rows(model, factor)) {
      summary.numbers += row.unknown ? 1 : 0;
      summary.ess_bulk = std::fmin(summary.ess_bulk, figure_of(factor, row, "ess_bulk"));
      summary.ess_tail = std::fmin(summary.ess_tail, figure_of(factor, row, "ess_tail"));
      if (!(figure_of(factor, row, "r_hat") > summary.r_hat)) continue;
      summary.r_hat = figure_of(factor, row, "r_hat");
      summary.worst = row.name();
    }
  }
  return summary;
}

/// The thresholds are those of Vehtari and others (2021). The largest of many R-hats is higher by chance alone.
std::vector<std::string> posterior_warnings(const Model& model) {
  const FitRecord& record = model.record;
  std::vector<std::string> warnings = record.warnings;
  if (record.chains == 0) return warnings;
  const ChainSummary chains = summarise_chains(model);
  const std::string longer = fmt::format("fit {}(draws = {})", record.method, 4 * record.draws / record.chains);
  const double limit = 1.01 + 0.005 * std::log10(std::max(static_cast<double>(chains.numbers) / 100, 1.0));
  if (chains.worst.empty()) {
    warnings.push_back(fmt::format(
        "the chains have not moved, or are too short to check; do not trust this posterior, and try {}", longer));
  } else if (chains.r_hat > limit) {
    warnings.push_back(fmt::format(
        "the chains disagree about {} (R-hat {:.3f}, above {:.4g}), so the fit has not converged; try {}, or "
        "priors that say more",
        chains.worst, chains.r_hat, limit, longer));
  }
  if (const double least = std::min(chains.ess_bulk, chains.ess_tail); least < 100 * record.chains)
    warnings.push_back(fmt::format(
        "an effective sample of {:.0f} is too small for reliable means and intervals; try {}", least, longer));
  if (record.divergences > 0) {
    warnings.push_back(fmt::format(
        "{} diverged, so part of the posterior may be missed; try fit {}(target = 0.99), or priors that say more",
        counted(record.divergences, "draw"), record.method));
  }
  return warnings;
}

}  // namespace gdm
