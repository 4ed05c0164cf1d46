#include <gdm/plugin.hpp>

#include "warm_up.hpp"

namespace gdm::plugins {
namespace {

constexpr int usual_chains = 4;
constexpr int usual_draws = 1000;
constexpr int usual_depth = 10;

/// A dense metric costs the square of a block in each step, which many rows outweigh.
bool suits_dense_metric(const Job& job) {
  return job.largest_block <= std::clamp<std::int64_t>(job.rows / 4, 250, 1000) &&
         job.largest_block * job.parameters <= 10'000'000;
}

using History = std::vector<Transition>;  // of one chain

/// The energy Bayesian fraction of missing information: how far fresh momenta move the energy, against its whole range
/// (Betancourt 2016).
double energy_fraction(const History& history) {
  Eigen::ArrayXd energies(history.size());
  std::ranges::transform(history, energies.begin(), &Transition::energy);
  const Index jumps = energies.size() - 1;
  return (energies.tail(jumps) - energies.head(jumps)).square().sum() / (energies - energies.mean()).square().sum();
}

void assess(const std::vector<History>& histories, int depth, Draws& draws) {
  std::int64_t all = 0;
  std::int64_t saturated = 0;
  int sluggish = 0;
  for (const History& history : histories) {
    all += std::ssize(history);
    saturated += std::ranges::count_if(history, &Transition::saturated);
    draws.divergences += std::ranges::count_if(history, &Transition::diverged);
    sluggish += history.size() >= 100 && energy_fraction(history) < 0.3 ? 1 : 0;
  }
  if (100 * saturated > all) {
    draws.warnings.push_back(std::to_string(saturated) + " of " + std::to_string(all) +
                             " draws reached the tree depth of " + std::to_string(depth) +
                             ", so the chains move slowly: raise `depth`, or give narrower priors to the parameters "
                             "that the data leave open");
  }
  if (sluggish > 0) {
    draws.warnings.push_back("E-BFMI is below 0.3 in " + std::to_string(sluggish) + " of " +
                             std::to_string(histories.size()) +
                             " chains, so they may have missed the posterior's tails: give scales and weights priors "
                             "with lighter tails, or raise `draws`");
  }
}

/// Holds fewer than `length` for each chain if the monitor stops the run.
Draws sample(Ensemble& ensemble, double step, int length, int depth) {
  const Index size = ensemble.metric().centre.size();
  Draws draws{.theta = std::vector<double>(size * length * ensemble.size()), .chains = ensemble.size()};
  const auto place = [&](Index draw) { return draws.theta.begin() + draw * size; };
  std::vector<History> histories(ensemble.size());
  const Index done = ensemble.run(length, [&](int number, Chain& chain) {
    const Index draw = Index{number} * length + std::ssize(histories[number]);
    histories[number].push_back(chain.advance(step));
    std::ranges::copy(chain.theta(), place(draw));
  });
  for (Index number = ensemble.size(); number-- > 0;) {
    draws.theta.erase(place(number * length + done), place((number + 1) * length));
  }
  assess(histories, depth, draws);
  return draws;
}

struct Nuts final : Optimiser {
  [[nodiscard]] Description describe() const override {
    constexpr auto whole = Option::Type::whole;
    return {.name = "nuts",
            .summary = "the No-U-Turn sampler; the default for a posterior",
            .options = {{.name = "chains",
                         .type = whole,
                         .summary = "the number of chains",
                         .lowest = 1,
                         .highest = 1000,
                         .fallback = usual_chains},
                        {.name = "draws",
                         .type = whole,
                         .summary = "the draws of each chain",
                         .lowest = 1,
                         .highest = 1e7,
                         .fallback = usual_draws},
                        {.name = "warmup",
                         .type = whole,
                         .summary = "the transitions that each chain adapts for; by default as many as it needs",
                         .lowest = 20,
                         .highest = 1e7},
                        {.name = "target",
                         .summary = "the mean acceptance; a higher one gives shorter steps and fewer divergences",
                         .lowest = 0.5,
                         .highest = 0.9999},
                        {.name = "depth",
                         .type = whole,
                         .summary = "the most doublings of a trajectory",
                         .lowest = 1,
                         .highest = 20,
                         .fallback = usual_depth}}};
  }

  [[nodiscard]] bool gives_posterior() const override { return true; }
  [[nodiscard]] int suitability(const Job& job) const override { return job.hidden ? 0 : 10; }

  Termination minimise(Objective& objective, const Options& options, Monitor& monitor) const override {
    auto& posterior = dynamic_cast<Sampled&>(objective);
    const auto chains = static_cast<int>(options.number("chains", usual_chains));
    const auto length = static_cast<int>(options.number("draws", usual_draws));
    const auto depth = static_cast<int>(options.number("depth", usual_depth));
    WarmUpRequest request;
    if (const Constant* warmup = options.find("warmup")) request.length = static_cast<int>(warmup->number);
    if (const Constant* target = options.find("target")) request.target = target->number;
    check_room_for(std::int64_t{chains} * length, posterior.job());

    Metric metric{.centre = vector_of(posterior.theta()),
                  .spread = first_spread(posterior, suits_dense_metric(posterior.job()))};
    Ensemble ensemble(posterior, std::move(metric), chains, depth, monitor);
    const double step = warm_up(ensemble, request);
    if (ensemble.stopped()) return Termination::stopped;
    posterior.keep(sample(ensemble, step, length, depth));
    return ensemble.stopped() ? Termination::stopped : Termination::converged;
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Nuts)
