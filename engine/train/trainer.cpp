#include "train/trainer.hpp"

#include <fmt/format.h>

#include <gdm/moments.hpp>

#include "data/progress.hpp"
#include "dsl/suggest.hpp"
#include "train/parameter_learner.hpp"
#include "train/separation.hpp"
#include "train/update.hpp"

namespace gdm {
namespace {

using Goal = Question::Goal;

bool is_dropped(const Finding& finding) {
  return finding.what == Finding::What::empty_column || finding.what == Finding::What::constant_column;
}

/// A category keeps its estimate whatever is found.
bool drops_a_column(const Model& model, const Factor& factor, const std::set<Finding>& findings) {
  return model.variables[factor.children[0]].info.kind == Kind::number && std::ranges::any_of(findings, is_dropped);
}

/// Whether the findings leave the factor no column, and nothing else needs it.
bool is_left_out(const Model& model, const Factor& factor, const std::set<Finding>& findings) {
  const auto dropped = factor.combinations.empty() ? std::ranges::count_if(findings, is_dropped) : 0;
  const int child = factor.children[0];
  const bool is_needed =
      model.variables[child].parent || (child == model.target && model.variables[child].info.kind == Kind::category);
  return dropped == std::ssize(factor.children) && !is_needed;
}

double loss_of(const Inference& inference, const Frame& frame) {
  const double loss = -weighted_sum(inference.log_density(), inference.weights(), inference.rows());
  if (loss < infinity) return loss;
  const std::span scores(inference.log_density(), inference.rows());
  throw Error(fmt::format(
      "{}: this row is impossible under every level of what it hides; correct it, or change the fixed values",
      frame.place(inference.row(static_cast<int>(std::ranges::min_element(scores) - scores.begin())))));
}

}  // namespace

Trainer::Trainer(Model& model, const Frame& frame, const Model* earlier, Reporter& reporter)
    : model_(model),
      frame_(frame),
      earlier_(earlier),
      reporter_(reporter),
      findings_(model.factors.size()),
      learners_(model.factors.size()),
      scales_(model.factors.size()) {}

std::vector<int> Trainer::statistical_factors() const {
  std::vector<int> factors;
  for (int f = 0; f < std::ssize(model_.factors); ++f) {
    const Factor& factor = model_.factors[f];
    if (!learns(factor) || factor.is_regression() || factor.ignored) continue;
    if (factor.density().as<Estimating>() == nullptr) {
      model_.spec->fail(factor.line->density.syntax->head,
                        fmt::format("'{}' cannot learn its parameters", factor.density().name()), "give them values");
    }
    factors.push_back(f);
  }
  return factors;
}

std::vector<Learner*> Trainer::learners() const {
  std::vector<Learner*> present;
  for (const auto& learner : learners_) {
    if (learner) present.push_back(learner.get());
  }
  return present;
}

bool Trainer::has_learners() const {
  return std::ranges::any_of(learners(), [](const Learner* learner) { return !learner->theta.empty(); });
}

void Trainer::start(const Frame& start, bool guessed) {
  hidden_ = guessed;
  borrowing_.clear();
  for (int f = 0; f < std::ssize(model_.factors); ++f) {
    Factor& factor = model_.factors[f];
    findings_[f].clear();
    factor.ignored = false;
    if (learns(factor)) factor.distribution = nullptr;
    if (factor.is_regression()) prepare_regression(f, false);
  }
  std::vector<int> factors = statistical_factors();
  for (int round = 0; round == 0 || (round < 3 && !factors.empty()); ++round) {
    Pass pass = gather(start, Goal::groups, factors);
    hidden_ = hidden_ || pass.met_hidden;
    if (round == 0 && !hidden_) carry_over(pass);
    std::vector<std::pair<int, Values>> estimates;
    factors = estimate(pass, estimates);
    commit(estimates);
  }
  descend(start, Goal::groups, {});
}

void Trainer::borrow_rows(int factor, Inference& inference, double share, Statistics& statistics) const {
  std::array<double, block_rows> weights{};
  for (int row = 0; row < inference.rows(); ++row)
    weights[row] = share * (inference.weights() != nullptr ? inference.weights()[row] : 1);
  std::vector<Group> groups(model_.factors[factor].layout.levels,
                            {.size = inference.rows(), .weights = weights.data()});
  for (int level = 0; level < std::ssize(groups); ++level) groups[level].level = level;
  std::vector<Cells> cells;
  for (const int child : model_.factors[factor].children) cells.push_back(inference.cells(child));
  statistics.add({.rows = inference.rows(), .columns = cells}, groups);
}

void Trainer::carry_over(Pass& pass) {
  for (std::size_t f = 0; f < pass.statistics.size(); ++f) {
    auto* sums = dynamic_cast<Resumable*>(pass.statistics[f].get());
    if (sums == nullptr) continue;
    if (earlier_ != nullptr) resume(*earlier_, model_, model_.factors[f], *sums);
    model_.factors[f].statistics = sums->save();
  }
}

void Trainer::prepare_regression(int factor, bool separated) {
  findings_[factor].clear();
  learners_[factor] = std::make_unique<RegressionLearner>(model_, frame_, factor, separated, findings_[factor]);
}

Trainer::Pass Trainer::gather(const Frame& frame, Goal goal, const std::vector<int>& factors, int every) const {
  std::int64_t numbers = 0;
  for (const int f : factors) {
    for (const Value& value : model_.factors[f].values) numbers += std::ssize(value.numbers);
  }
  const double one_row = borrowing_.empty() ? 0 : every / total_weight(frame);
  Reporter silent;
  PassProgress progress(goal == Goal::groups ? reporter_ : silent, "fitting", frame.blocks());
  const auto map = [&](Range range) {
    Pass pass;
    pass.statistics.resize(model_.factors.size());
    for (const int f : factors) {
      const Factor& factor = model_.factors[f];
      pass.statistics[f] = pointing_at(model_.spec->program.source, factor.line->density, [&] {
        return factor.density().as<Estimating>()->statistics(factor.layout, factor.values, factor.distribution.get());
      });
    }
    Inference inference(model_, frame, {.goal = goal, .weighted = true});
    for (std::int64_t block = range.begin; block < range.end; ++block) {
      inference.run(block * every, [&] {
        if (goal != Goal::groups) pass.loss += loss_of(inference, frame);
        for (const int f : factors) {
          inference.feed(f, [&](const Block& columns, Groups groups) { pass.statistics[f]->add(columns, groups); });
          if (borrowing_.contains(f)) borrow_rows(f, inference, one_row, *pass.statistics[f]);
        }
      });
      progress.finish_block();
    }
    pass.met_hidden = inference.met_hidden();
    return pass;
  };
  return reduce_blocks(
      {.begin = 0, .end = (frame.blocks() + every - 1) / every}, map,
      [&](Pass& earlier, Pass& later) {
        for (const int f : factors) earlier.statistics[f]->merge(*later.statistics[f]);
        earlier.loss += later.loss;
        earlier.met_hidden = earlier.met_hidden || later.met_hidden;
      },
      Grain::for_results_of(numbers));
}

std::vector<int> Trainer::estimate(Pass& pass, std::vector<std::pair<int, Values>>& estimates) {
  std::vector<int> again;
  for (int f = 0; f < std::ssize(model_.factors); ++f) {
    if (!pass.statistics[f]) continue;
    Factor& factor = model_.factors[f];
    Values& values = estimates.emplace_back(f, factor.values).second;
    Estimate result;
    result.findings = std::move(findings_[f]);
    std::erase_if(result.findings, [](const Finding& finding) { return finding.what == Finding::What::no_rows; });
    pointing_at(
        model_.spec->program.source, factor.line->density, [&] { pass.statistics[f]->estimate(values, result); },
        fmt::format("cannot fit {}: ", dsl::list_names(model_.names(factor.children), 6)));
    findings_[f] = result.findings;
    factor.settings = result.settings;
    learners_[f] = nullptr;
    if (!factor.combinations.empty() && drops_a_column(model_, factor, result.findings)) {
      const std::string names = dsl::list_names(model_.names(factor.children), 6);
      if (!borrowing_.insert(f).second || earlier_ != nullptr) {
        model_.spec->fail(factor.line->density.syntax->head,
                          fmt::format("cannot fit {}: the rows give this density no spread", names),
                          "fix its parameters, or leave the column out");
      }
      findings_[f] = {{.what = Finding::What::borrowed}};
      factor.statistics.clear();
      estimates.pop_back();
      again.push_back(f);
      continue;
    }
    if (is_left_out(model_, factor, result.findings)) continue;
    hidden_ = hidden_ || result.status == Estimate::Status::iterate;
    if (result.status == Estimate::Status::another_pass) again.push_back(f);
    if (result.status != Estimate::Status::start) continue;
    result.scale = scales_[f] = factor.distribution ? scales_[f] : result.scale;
    learners_[f] = make_parameter_learner(f, factor, values, result);
  }
  pass = {};
  return again;
}

void Trainer::commit(std::vector<std::pair<int, Values>>& estimates) {
  for (auto& [f, values] : estimates) {
    Factor& factor = model_.factors[f];
    factor.ignored = is_left_out(model_, factor, findings_[f]);
    if (!learners_[f] || !factor.distribution) factor.values = std::move(values);
    bind(model_, factor);
  }
}

void Trainer::descend(const Frame& frame, Goal goal, const Optimise& optimise) {
  if (learners().empty()) return;
  GradientObjective objective(model_, frame, learners(), goal);
  if (optimise && has_learners()) optimise(objective);
  objective.settle();
  for (const Learner* learner : learners()) {
    learner->commit(model_.factors[learner->factor]);
    bind(model_, model_.factors[learner->factor]);
  }
}

double Trainer::expect(int every) {
  expected_ = gather(frame_, Goal::posterior, statistical_factors(), every);
  return expected_.loss;
}

void Trainer::maximize(const Optimise& optimise) {
  // The optimiser infers with the model that gave the statistics, so the new estimates wait until it is done.
  std::vector<std::pair<int, Values>> estimates;
  estimate(expected_, estimates);
  descend(frame_, Goal::posterior, optimise);
  commit(estimates);
}

bool Trainer::repair_separation() {
  bool repaired = false;
  for (int f = 0; f < std::ssize(model_.factors); ++f) {
    auto* learner = dynamic_cast<RegressionLearner*>(learners_[f].get());
    if (learner == nullptr) continue;
    const Factor& factor = model_.factors[f];
    const std::string response =
        fmt::format("'{}'{}", model_.variables[factor.children[0]].info.name,
                    factor.parents.empty() ? "" : " for " + model_.combination_name(factor, factor.combination(0)));
    if (!learner->absent_levels().empty() && !learner->theta.empty()) {
      reporter_.note(fmt::format(
          "no row of {} has the level {}, which is separation: the intercept, and the weights of the standardised "
          "inputs that have no prior, get normal(0, {})",
          response, dsl::list_names(learner->absent_levels()), RegressionLearner::repair_sd));
    }
    if (!learner->may_diverge()) continue;
    GradientObjective objective(model_, frame_, {learner}, hidden_ ? Goal::posterior : Goal::groups);
    const auto inputs = find_separation(objective, learner->weights());
    if (!inputs) continue;
    std::vector<std::string> names;
    for (const int input : *inputs) {
      const Column& column = *frame_.columns[factor.inputs[input]];
      names.push_back(fmt::format("'{}'{}", column.info.name, column.missing > 0 ? " or its missing cells" : ""));
    }
    reporter_.note(
        fmt::format("levels of {} are separated by {}, so no finite weights are best: the weights of the standardised "
                    "inputs get the prior normal(0, {})",
                    response, dsl::list_names(names), RegressionLearner::repair_sd));
    prepare_regression(f, true);
    repaired = true;
  }
  return repaired;
}

double Trainer::objective() const {
  double value = gather(frame_, Goal::density, {}).loss;
  for (Learner* learner : learners()) {
    learner->set(learner->theta);
    learner->add_penalty(Order::value, {.value = value, .gradient = {}, .curvature = {}});
  }
  return value;
}

}  // namespace gdm
