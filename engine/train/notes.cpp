#include "train/notes.hpp"

#include <fmt/format.h>

#include "data/text.hpp"
#include "dsl/suggest.hpp"

namespace gdm {
namespace {

std::string_view wording(Finding::What what) {
  using enum Finding::What;
  switch (what) {
    case empty_column:
      return "left out, because every cell is missing";
    case constant_column:
      return "left out, because constant";
    case copied_column:
    case copied_level:
      return "left out, because a linear copy of other columns";
    case no_rows:
      return "given the estimate of all rows together, because no row has this level";
    case no_spread:
      return "given one extra row's worth of the column's overall variance, because there is no spread";
    case borrowed:
      return "given one row's weight of all the rows, because the rows of its own line have no spread";
    case singular:
      return "given one extra row's worth of each column's overall variance, because the covariance is singular";
  }
  return {};
}

std::string subject(const Model& model, const Factor& factor, const Finding& finding) {
  const std::vector<int>& columns =
      factor.is_regression() && finding.what != Finding::What::no_spread ? factor.inputs : factor.children;
  if (finding.what == Finding::What::copied_level) {
    const ColumnInfo& input = model.variables[columns[finding.column]].info;
    return quote(input.name + '=' + (finding.level < std::ssize(input.levels) ? input.levels[finding.level] : ""));
  }
  std::string text = finding.column == Finding::all ? "(" + dsl::list_names(model.names(columns), 6) + ")"
                                                    : "'" + model.variables[columns[finding.column]].info.name + "'";
  const int level = finding.level;
  if (level == Finding::all || factor.parents.empty()) return text;
  return text + " for " + model.combination_name(factor, factor.combination(level));
}

std::string response_name(const Model& model, const Factor& factor, int level) {
  return fmt::format(
      "'{}'{}", model.variables[factor.children[0]].info.name,
      factor.parents.empty() || level < 0 ? "" : " for " + model.combination_name(factor, factor.combination(level)));
}

}  // namespace

void note_absent_levels(const Model& model, const Factor& factor, const RegressionLearner& learner,
                        Reporter& reporter) {
  for (const auto& [level, absent] : learner.absent_levels()) {
    reporter.note(
        fmt::format("no row of {} has the level {}, which is separation: {} that have no prior{} get normal(0, {})",
                    response_name(model, factor, level), dsl::list_names(absent),
                    learner.separated().contains(level) ? "the intercept, and the weights of the standardised inputs"
                                                        : "the steps of the cuts from their start",
                    learner.separated().contains(level) ? "," : "", RegressionLearner::repair_sd));
  }
}

void note_separation(const Model& model, const Frame& frame, const RegressionLearner& learner,
                     const std::vector<std::size_t>& diverging, Reporter& reporter) {
  const Factor& factor = model.factors[learner.factor];
  std::map<int, std::set<int>> inputs;  // by level
  for (const std::size_t element : diverging)
    inputs[learner.level_of(element)].insert(learner.weights()[element].input);
  for (const auto& [level, own] : inputs) {
    std::vector<std::string> names;
    for (const int input : own) {
      const Column& column = *frame.columns[factor.inputs[input]];
      names.push_back(fmt::format("'{}'{}", column.info.name, column.missing > 0 ? " or its missing cells" : ""));
    }
    reporter.note(
        fmt::format("{} of {} are separated by {}, so no finite weights are best: the weights of the standardised "
                    "inputs get the prior normal(0, {})",
                    factor.layout.columns[0].kind == Kind::category ? "levels" : "the extreme counts",
                    response_name(model, factor, level), dsl::list_names(names), RegressionLearner::repair_sd));
  }
}

void note_findings(const Model& model, const std::vector<std::set<Finding>>& findings, Reporter& reporter) {
  std::map<std::string_view, std::vector<std::string>> subjects;
  for (std::size_t f = 0; f < findings.size(); ++f) {
    for (const Finding& finding : findings[f]) {
      const bool was_needed =
          finding.what == Finding::What::empty_column || finding.what == Finding::What::constant_column;
      if (was_needed && !model.factors[f].ignored && model.factors[f].children.size() == 1 &&
          !model.factors[f].is_regression() &&
          model.variables[model.factors[f].children[0]].info.kind == Kind::category) {
        continue;
      }
      subjects[wording(finding.what)].push_back(subject(model, model.factors[f], finding));
    }
  }
  for (const auto& [words, names] : subjects) reporter.note(fmt::format("{}: {}", words, dsl::list_names(names)));
}

void note_termination(const FitRecord& record, bool by_method, Reporter& reporter) {
  const std::string steps = counted(record.iterations, "iteration");
  if (record.termination == Termination::iteration_limit) {
    reporter.note(
        fmt::format("the fit has not converged: it reached its limit of {}; raise it with {}{}(iterations = {})", steps,
                    by_method ? "fit " : "", record.method, 10 * static_cast<std::int64_t>(record.iterations)));
  } else if (record.termination == Termination::stalled) {
    reporter.note(
        fmt::format("the fit has not converged: after {}, {} finds no step that improves it; the density may not be "
                    "smooth, or may have no best parameters for these rows",
                    steps, record.method));
  } else if (record.termination == Termination::stopped) {
    reporter.note(fmt::format("a hook stopped the fit after {}, so it may not have converged", steps));
  }
}

}  // namespace gdm
