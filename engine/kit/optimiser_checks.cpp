// A method, on problems whose answers gdm's own methods give.

#include <fmt/format.h>

#include <numeric>

#include "kit/checks.hpp"

namespace gdm::kit {
namespace {

struct Problem {
  const char* model;
  const char* reference;
};

constexpr Problem problems[] = {
    {"y ~ normal(mean = linear(x0, x1, weights ~ normal(0, 1), intercept ~ normal(0, 10)), sd = 1)", "newton"},
    {"k ~ bernoulli(p = logistic(linear(x0, x1)))", "newton"},
    {"latent c ~ categorical(levels = 2)\nz | c ~ normal()", "em"},
};

Trial trial_of(const Problem& problem, const std::string& method, std::string_view options = {}) {
  Trial trial{
      .model = fmt::format("{}\nfit {}({})", problem.model, method, options), .header = "x0,x1,y,k,z", .lines = {}};
  for (int i = 0; i < 300; ++i) {
    Random random(9, i);
    const double x0 = standard_normal(random);
    const double x1 = x0 / 2 + standard_normal(random);
    const double sum = 0.5 + x0 - 2 * x1;
    const double y = sum + standard_normal(random);
    const int k = random.uniform() < from_coordinate(unit, sum) ? 1 : 0;
    trial.lines.push_back(fmt::format("{},{},{},{},{}", x0, x1, y, k, 3.5 * (i % 2) + standard_normal(random)));
  }
  return trial;
}

struct StopAtOnce final : Hooks {
  bool on_iteration(const FitState& /*state*/) override {
    ++calls;
    return false;
  }
  int calls = 0;
};

class Method {
 public:
  Method(const Bench& bench, const Named<Optimiser>& method) : bench_(bench), method_(method) {
    std::ranges::copy_if(problems, std::back_inserter(suited_),
                         [&](const Problem& problem) { return !bench.objection(trial_of(problem, method.name())); });
  }

  void check_optimum() const {
    if (suited_.empty()) throw Skip{"the method suits neither a regression nor a mixture"};
    for (const Problem& problem : suited_) {
      check_score(problem, {},
                  "it stops early, or does not leave its result in theta; the objective is minimised, and summed over "
                  "the rows");
    }
  }

  void check_repeats() const {
    const Trial trial = trial_of(suited_[0], method_.name());
    expect_rows_near(bench_.scores(bench_.fit(trial), trial), bench_.scores(bench_.fit(trial), trial), 0,
                     {.what = "the log-density",
                      .at = trial.name() + ", fitted twice",
                      .slip = "it keeps a state, or draws from another seed than job().seed"});
  }

  void check_monitor() const {
    const Trial trial = trial_of(hardest(), method_.name());
    StopAtOnce hooks;
    const Model model = bench_.fit(trial, {.hooks = &hooks});
    if (hooks.calls == 1 && model.record.termination == Termination::stopped) return;
    throw Failure{
        .expected = "one call of monitor.proceed, and then Termination::stopped",
        .found = fmt::format("{}{}", counted(hooks.calls, "call"), hooks.calls == 1 ? ", and another termination" : ""),
        .at = trial.name() + ", with a hook that stops the fit",
        .slip = "call monitor.proceed after each iteration, and stop when it returns false"};
  }

  void check_limit() const {
    const Trial trial = trial_of(hardest(), method_.name(), "iterations = 1");
    const Model model = bench_.fit(trial);
    if (model.record.termination == Termination::converged)
      check_score(hardest(), "iterations = 1", "it returns Termination::converged where it has run out of iterations");
    if (method_->suitability({.parameters = 1, .largest_block = 1}) == 0) return;  // each restart has its own limit
    expect_near(
        std::max(model.record.iterations, 1), 1, 0,
        {.what = "the number of iterations", .at = trial.name(), .slip = "it does not read the option 'iterations'"});
  }

 private:
  /// The first takes a single step of Newton's method.
  [[nodiscard]] const Problem& hardest() const { return suited_[suited_.size() > 1 ? 1 : 0]; }

  [[nodiscard]] double mean_score(const Trial& trial) const {
    const Numbers scores = bench_.scores(bench_.fit(trial), trial);
    return std::accumulate(scores.begin(), scores.end(), 0.0) / static_cast<double>(scores.size());
  }

  /// With this many rows, a posterior predicts nearly as its mode does.
  void check_score(const Problem& problem, std::string_view options, std::string_view slip) const {
    const Trial trial = trial_of(problem, method_.name(), options);
    expect_near(mean_score(trial), mean_score(trial_of(problem, problem.reference)),
                method_->gives_posterior() ? 2e-2 : 1e-3,
                {.what = fmt::format("the mean log-density that '{}' reaches", problem.reference),
                 .at = trial.name(),
                 .slip = slip});
  }

  const Bench& bench_;
  const Named<Optimiser>& method_;
  std::vector<Problem> suited_;
};

}  // namespace

void check_optimiser(const Bench& bench, const Named<Optimiser>& method, Verdicts& verdicts) {
  const Method own(bench, method);
  if (!verdicts.run("optimum", [&] { own.check_optimum(); })) return;
  verdicts.run("same seed", [&] { own.check_repeats(); });
  if (method->gives_posterior()) return;
  verdicts.run("stopping by a hook", [&] { own.check_monitor(); });
  if (std::ranges::count(method.description.options, "iterations", &Option::name) > 0)
    verdicts.run("iteration limit", [&] { own.check_limit(); });
}

}  // namespace gdm::kit
