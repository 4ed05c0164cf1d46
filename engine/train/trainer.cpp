#include "train/trainer.hpp"

#include <fmt/format.h>

#include <gdm/moments.hpp>

#include "data/progress.hpp"
#include "dsl/suggest.hpp"
#include "infer/hidden_inputs.hpp"
#include "model/constants.hpp"
#include "model/coordinates.hpp"
#include "train/growth.hpp"
#include "train/lent_workshop.hpp"
#include "train/notes.hpp"
#include "train/parameter_learner.hpp"
#include "train/separation.hpp"
#include "train/standard_errors.hpp"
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
      frame.place(inference.culprit(static_cast<int>(std::ranges::min_element(scores) - scores.begin())))));
}

/// Whether each of a factor's parameters that is learned, and passes `test`, has a prior that passes `suffices`.
bool has_priors_on(const Factor& factor, const std::function<bool(Domain)>& test,
                   const std::function<bool(Domain)>& suffices) {
  for (std::size_t p = 0; p < factor.values.size(); ++p) {
    const PriorPtr& prior = factor.line->priors[p];
    if (factor.values[p].role == Role::fixed || factor.line->formulas[p] || !test(factor.line->parameters()[p].domain))
      continue;
    if (!prior || !suffices(prior->density.plugin->support())) return false;
  }
  return true;
}

bool always(Domain /*domain*/) { return true; }
bool is_not_location(Domain domain) { return domain != real; }

bool is_repair(const Finding& finding) {
  return finding.what == Finding::What::no_rows || finding.what == Finding::What::no_spread ||
         finding.what == Finding::What::singular;
}

/// The factor of another model that has the same columns, density and levels.
const Factor* counterpart(const Model& model, const Factor& factor, const Model& other) {
  const auto levels = [](const Model& owner, const Factor& own) {
    std::vector<std::vector<std::string>> all;
    for (const auto* ids : {&own.children, &own.parents}) {
      for (const int id : *ids) {
        const Variable& variable = owner.variables[id];
        all.push_back(variable.origin == Variable::Origin::latent ? std::vector<std::string>(variable.levels())
                                                                  : variable.info.levels);
        all.back().push_back(variable.info.name);
      }
    }
    return all;
  };
  const auto found = std::ranges::find_if(other.factors, [&](const Factor& candidate) {
    return !candidate.ignored && candidate.density().plugin == factor.density().plugin &&
           candidate.combinations == factor.combinations && levels(other, candidate) == levels(model, factor);
  });
  return found == other.factors.end() ? nullptr : &*found;
}

}  // namespace

Trainer::Trainer(Model& model, const Frame& frame, Setup setup, Reporter& reporter)
    : model_(model),
      frame_(frame),
      setup_(setup),
      reporter_(reporter),
      findings_(model.factors.size()),
      learners_(model.factors.size()),
      scales_(model.factors.size()),
      extra_rows_(model.factors.size()) {}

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
  return std::ranges::any_of(learners(), [](const Learner* learner) { return !learner->space.z.empty(); });
}

std::vector<int> Trainer::learning_factors() const {
  std::vector<int> factors;
  for (const Learner* learner : learners()) factors.push_back(learner->factor);
  return factors;
}

Job Trainer::job() const {
  Job job = GradientObjective(model_, frame_, learners(), {.stage = setup_.stage, .seed = setup_.seed}).job();
  job.hidden = hidden_;
  return job;
}

Job Trainer::whole_job() const {
  Job whole = job();
  whole.cheap_hessian =
      whole.cheap_hessian && !hidden_ && !model_.spec->is_conditional() && setup_.stage == Stage::mode;
  for (std::size_t f = 0; f < model_.factors.size(); ++f) {
    const Factor& factor = model_.factors[f];
    for (std::size_t p = 0; p < factor.values.size() && !learners_[f] && !factor.ignored; ++p) {
      const Value& value = factor.values[p];
      const Domain domain = factor.line->parameters()[p].domain;
      if (value.role == Role::fixed || value.size == 0 || factor.line->is_absorbed(static_cast<int>(p), 0)) continue;
      const std::size_t part = part_size(factor.line->parameters()[p], value.size);
      const auto free = static_cast<std::int64_t>(coordinate_count(domain, part)) - (domain == simplex ? 1 : 0);
      whole.parameters += free * static_cast<std::int64_t>(value.numbers.size() / part);
      whole.largest_block = std::max(whole.largest_block, free);
      whole.cheap_hessian = whole.cheap_hessian && factor.density().as<Differentiable>() != nullptr;
    }
  }
  if (!whole.cheap_hessian) whole.largest_block = whole.parameters;
  return whole;
}

void Trainer::move_to(const Model& other) {
  std::vector<std::string> unmatched;
  bool any = false;
  for (int f = 0; f < std::ssize(model_.factors); ++f) {
    Factor& factor = model_.factors[f];
    if (!learns(factor) || factor.ignored || factor.line->grows()) continue;
    const Factor* earlier = counterpart(model_, factor, other);
    any = any || earlier != nullptr;
    if (earlier == nullptr) {
      unmatched.push_back("'" + model_.variables[factor.children[0]].info.name + "'");
      continue;
    }
    if (learners_[f]) learners_[f]->move_to(*earlier);
    for (std::size_t p = 0; p < factor.values.size(); ++p) {
      Value& value = factor.values[p];
      if (value.role != Role::fixed && value.numbers.size() == earlier->values[p].numbers.size())
        value.numbers = earlier->values[p].numbers;
    }
    bind(model_, factor);
  }
  if (!any)
    throw Error(
        "--start: that fit has no line with the same columns, density and levels as this model's; give a fit of this "
        "model");
  if (!unmatched.empty())
    reporter_.note("--start has other levels, another density or nothing for these, which start afresh: " +
                   dsl::list_names(unmatched));
  descend(frame_, Likelihood::seen, {});
}

void Trainer::learn_everything() {
  for (const int f : statistical_factors()) {
    const Factor& factor = model_.factors[f];
    if (!learners_[f])
      learners_[f] = make_parameter_learner(model_, f, factor.values, column_scales(frame_, factor), extra_rows_[f]);
  }
}

void Trainer::lift_repairs() {
  for (std::size_t f = 0; f < learners_.size(); ++f) {
    const Factor& factor = model_.factors[f];
    if (!learners_[f] || factor.line->written_priors().empty() || !has_priors_on(factor, is_not_location, always))
      continue;
    const auto lacks_rows = [](const Finding& finding) { return finding.what == Finding::What::no_rows; };
    if (std::ranges::any_of(findings_[f], lacks_rows) && !has_priors_on(factor, always, always)) continue;
    learners_[f]->lift_repairs();
    std::erase_if(findings_[f], is_repair);
  }
}

void Trainer::start(const Frame& start, bool guessed) {
  hidden_ = guessed || hides_inputs(model_, frame_);
  borrowing_.clear();
  for (int f = 0; f < std::ssize(model_.factors); ++f) {
    Factor& factor = model_.factors[f];
    if (factor.line->grows()) {
      LentWorkshop workshop(factor.line->predictors[0].call.plugin.name(), Random(setup_.seed, f)(), &model_.record,
                            reporter_);
      if (!has_started_ && !setup_.only_checks) grow_regression(model_, frame_, f, workshop, findings_[f]);
      continue;
    }
    for (std::size_t p = 0; p < factor.values.size(); ++p) {
      Value& value = factor.values[p];
      if (value.role != Role::fixed && is_self_sized(factor.line->parameters()[p]))
        value = {.role = value.role, .size = 0, .numbers = {}};
    }
    findings_[f].clear();
    factor.ignored = false;
    if (learns(factor)) factor.distribution = nullptr;
    factor.priors.clear();
    learners_[f] = nullptr;
    if (factor.is_regression()) prepare_regression(f, {});
  }
  has_started_ = true;
  std::vector<int> factors = statistical_factors();
  std::erase_if(factors, [&](int f) {
    return setup_.only_checks && std::ranges::any_of(model_.factors[f].line->parameters(), is_self_sized);
  });
  for (int round = 0; round == 0 || (round < 3 && !factors.empty()); ++round) {
    Pass pass = gather(start, Goal::groups, factors);
    hidden_ = hidden_ || pass.met_hidden;
    if (round == 0 && !hidden_) carry_over(pass);
    std::vector<std::pair<int, Values>> estimates;
    factors = estimate(pass, estimates);
    commit(estimates);
  }
  descend(start, Likelihood::seen, {});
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
    if (setup_.earlier != nullptr) resume(*setup_.earlier, model_, model_.factors[f], *sums);
    model_.factors[f].statistics = sums->save();
  }
}

void Trainer::prepare_regression(int factor, std::set<int> separated) {
  findings_[factor].clear();
  learners_[factor] = std::make_unique<RegressionLearner>(
      model_, frame_, factor,
      RegressionLearner::Setup{.separated = std::move(separated), .seed = Random(setup_.seed, factor)()},
      findings_[factor]);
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
          inference.feed(f, [&](const Block& columns, Groups groups) {
            blaming(model_.factors[f].density().name(), [&] { pass.statistics[f]->add(columns, groups); });
          });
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

/// Priors that vanish where an estimate would run to, or that there is none to run from, take the place of repairs.
bool Trainer::needs_learner(int factor, Estimate& result) {
  const Factor& own = model_.factors[factor];
  if (own.line->written_priors().empty()) return result.status == Estimate::Status::start;
  if (has_priors_on(own, is_not_location, always) && !own.density()->joint()) {
    std::erase_if(result.findings, [&](const Finding& finding) {
      return finding.what == Finding::What::constant_column ||
             (is_dropped(finding) && has_priors_on(own, always, always));
    });
  }
  if (has_priors_on(own, always, always) &&
      has_priors_on(own, is_not_location, [](Domain support) { return support == positive || support == unit; })) {
    std::erase_if(result.findings, is_repair);
    result.extra_rows.clear();
  }
  return true;
}

std::vector<int> Trainer::estimate(Pass& pass, std::vector<std::pair<int, Values>>& estimates) {
  std::vector<int> again;
  for (int f = 0; f < std::ssize(model_.factors); ++f) {
    if (!pass.statistics[f]) continue;
    Factor& factor = model_.factors[f];
    Values& values = estimates.emplace_back(f, factor.values).second;
    LentWorkshop workshop(factor.density().name(), Random(setup_.seed, f)(), hidden_ ? nullptr : &model_.record,
                          reporter_);
    Estimate result;
    result.workshop = &workshop;
    result.findings = std::move(findings_[f]);
    std::erase_if(result.findings, [](const Finding& finding) { return finding.what == Finding::What::no_rows; });
    pointing_at(
        model_.spec->program.source, factor.line->density, [&] { pass.statistics[f]->estimate(values, result); },
        fmt::format("cannot fit {}: ", dsl::list_names(model_.names(factor.children), 6)));
    const bool optimised = needs_learner(f, result);
    findings_[f] = result.findings;
    extra_rows_[f] = result.extra_rows;
    factor.settings = result.settings;
    learners_[f] = nullptr;
    if (!factor.combinations.empty() && drops_a_column(model_, factor, result.findings)) {
      const std::string names = dsl::list_names(model_.names(factor.children), 6);
      if (!borrowing_.insert(f).second || setup_.earlier != nullptr) {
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
    if (!optimised) continue;
    if (!factor.distribution)
      scales_[f] = result.status == Estimate::Status::start && values.size() > 1 &&
                           factor.density().as<Differentiable>() != nullptr
                       ? std::vector{result.scale}
                       : column_scales(frame_, factor);
    learners_[f] =
        make_parameter_learner(model_, f, factor.distribution ? factor.values : values, scales_[f], result.extra_rows);
  }
  pass = {};
  return again;
}

void Trainer::commit(std::vector<std::pair<int, Values>>& estimates) {
  for (auto& [f, values] : estimates) {
    Factor& factor = model_.factors[f];
    factor.ignored = is_left_out(model_, factor, findings_[f]);
    if (learners_[f] && !factor.distribution) PriorLayer(model_, *learners_[f], setup_.stage).commit_start(factor);
    if (!learners_[f]) factor.values = std::move(values);
    bind(model_, factor);
  }
}

void Trainer::descend(const std::vector<Learner*>& some, const Frame& frame, Likelihood likelihood,
                      const Optimise& optimise) {
  if (some.empty()) return;
  const Frame& rows = likelihood == Likelihood::expected && completed_ ? *completed_ : frame;
  GradientObjective objective(model_, rows, some,
                              {.likelihood = likelihood, .stage = setup_.stage, .seed = setup_.seed});
  if (optimise && !objective.theta().empty()) optimise(objective);
  objective.settle();
  objective.commit(objective.theta(), nullptr, model_);
  for (const Learner* learner : some) bind(model_, model_.factors[learner->factor]);
}

GradientObjective Trainer::posterior(Likelihood likelihood) const {
  return {model_,
          frame_,
          learners(),
          {.likelihood = likelihood, .stage = Stage::posterior, .expected = false, .seed = setup_.seed}};
}

double Trainer::expect(int every) {
  completed_.reset();
  if (!hides_inputs(model_, frame_))
    return (expected_ = gather(frame_, Goal::posterior, statistical_factors(), every)).loss;
  CompletedRows completed = complete_inputs(model_, frame_);
  expected_ = gather(completed_.emplace(std::move(completed.frame)), Goal::posterior, statistical_factors());
  return -completed.log_likelihood / every;
}

void Trainer::maximize(const Optimise& optimise) {
  // The optimiser infers with the model that gave the statistics, so the new estimates wait until it is done.
  std::vector<std::pair<int, Values>> estimates;
  estimate(expected_, estimates);
  descend(frame_, Likelihood::expected, optimise);
  commit(estimates);
  for (Learner* learner : learners()) {
    if (auto* regression = dynamic_cast<RegressionLearner*>(learner))
      regression->repair_collapse(findings_[learner->factor]);
  }
}

bool Trainer::examine(bool with_errors) {
  bool repaired = false;
  for (Learner* learner : learners()) {
    auto* regression = dynamic_cast<RegressionLearner*>(learner);
    if (regression != nullptr && !learner->space.z.empty() && examine(*regression, with_errors)) repaired = true;
  }
  return repaired;
}

bool Trainer::examine(RegressionLearner& learner, bool with_errors) {
  const int f = learner.factor;
  if (learner.repair_collapse(findings_[f])) return true;
  GradientObjective objective(model_, completed_ ? *completed_ : frame_, {&learner},
                              {.likelihood = hidden_ ? Likelihood::expected : Likelihood::seen, .stage = setup_.stage});
  std::vector<Residuals> residuals;
  std::optional<Evaluation> examined;
  if (with_errors && !hidden_ && has_standard_errors(model_, objective, learner))
    examined = objective.examine(residuals);
  if (const bool is_first = examined_.insert(f).second; is_first) {
    note_absent_levels(model_, model_.factors[f], learner, reporter_);
    const auto diverging = learner.may_diverge()
                               ? find_separation(objective, learner.weights(), examined ? &*examined : nullptr)
                               : std::nullopt;
    if (diverging && !diverging->empty()) {
      note_separation(model_, frame_, learner, *diverging, reporter_);
      std::set<int> levels = learner.separated();
      for (const std::size_t element : *diverging) levels.insert(learner.level_of(element));
      prepare_regression(f, levels);
      return true;
    }
  }
  if (examined) set_standard_errors(model_, objective, learner, *examined, residuals);
  return false;
}

double Trainer::objective() const {
  double value = hides_inputs(model_, frame_) ? -complete_inputs(model_, frame_).log_likelihood
                                              : gather(frame_, Goal::density, {}).loss;
  for (const Learner* learner : learners()) {
    const PriorLayer layer(model_, *learner, setup_.stage);
    const std::vector<double> theta = layer.start();
    learner->add_penalty(learner->space.z, Order::value, {.value = value, .gradient = {}, .curvature = {}});
    layer.finish(theta, layer.z_of(theta), Order::value, {.value = value, .gradient = {}, .curvature = {}});
  }
  return value;
}

}  // namespace gdm
