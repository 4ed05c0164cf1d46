#include "train/named_parameters.hpp"

#include <fmt/format.h>

#include "data/text.hpp"
#include "dsl/suggest.hpp"
#include "model/coordinates.hpp"
#include "model/parameters.hpp"
#include "model/regression.hpp"

namespace gdm {
namespace {

bool is_close(double a, double b) { return std::abs(a - b) <= 1e-7 * std::max({std::abs(a), std::abs(b), 1e-2}); }

/// Only valid numbers come back from their coordinates: a simplex sums to 1, and a covariance is positive definite.
bool is_valid(Domain domain, std::span<const double> numbers) {
  if (is_elementwise(domain)) return std::ranges::all_of(numbers, [&](double x) { return contains(domain, x); });
  std::vector<double> back(numbers.size());
  from_coordinates(domain, to_coordinates(domain, numbers), back);
  return std::ranges::equal(numbers, back, is_close);
}

}  // namespace

NamedValues parameters_by_name(const Model& model) {
  NamedValues values;
  for (const Factor& factor : model.factors) {
    for (const ParameterRow& row : parameter_rows(model, factor)) values[row.name()] = row.estimate;
  }
  return values;
}

ParameterChange::ParameterChange(Model model, NamedValues values)
    : wanted_(std::move(model)), values_(std::move(values)) {
  NamedValues unknown = values_;
  std::vector<std::string> names;
  for (int f = 0; f < std::ssize(wanted_.factors); ++f) {
    std::map<std::size_t, double> changes;
    for (const ParameterRow& row : parameter_rows(wanted_, wanted_.factors[f])) {
      const auto given = unknown.extract(names.emplace_back(row.name()));
      if (!given || given.mapped() == row.estimate) continue;
      if (!row.unknown) throw Error(fmt::format("'{}' is fixed in the model, so it cannot be set", given.key()));
      if (!std::isfinite(given.mapped())) throw Error(fmt::format("'{}' must be a finite number", given.key()));
      changes[*row.unknown] = given.mapped();
    }
    if (!changes.empty()) change(f, changes);
  }
  if (unknown.empty()) return;
  const std::string& name = unknown.begin()->first;
  throw Error(fmt::format("the model has no parameter {}; {}", quote(name), dsl::suggest(name, names, "parameters")));
}

/// Goes through the unknowns in the order of `unknowns_of`.
void ParameterChange::change(int index, const std::map<std::size_t, double>& changes) {
  Factor& factor = wanted_.factors[index];
  std::size_t unknown = 0;
  const auto take = [&](double& number) {
    const auto found = changes.find(unknown++);
    if (found != changes.end()) number = found->second;
    return found != changes.end();
  };
  for (int p = 0; p < std::ssize(factor.values); ++p) {
    Value& value = factor.values[p];
    const Parameter& parameter = factor.line->parameters()[p];
    for (std::size_t first = 0; first < value.numbers.size() && value.role != Role::fixed;) {
      const auto numbers = std::span(value.numbers).subspan(first, value.size > 0 ? value.size : value.numbers.size());
      first += numbers.size();
      if (std::ranges::count_if(numbers, take) == 0 || is_valid(parameter.domain, numbers)) continue;
      throw Error(fmt::format("'{}' of '{}' must be {}{}", parameter.name, factor.layout.columns[0].name,
                              describe(parameter.domain),
                              is_elementwise(parameter.domain) ? "" : "; set its numbers together"));
    }
    for (int k = 0; k < std::ssize(factor.predictors); ++k) {
      const PredictorSpec& predictor = factor.line->predictors[k];
      for (int level = 0; level < std::ssize(factor.predictors[k]) && predictor.parameter == p; ++level) {
        for (Term& term : terms_[{index, k, level}] = factor.regression->function(k, level).terms()) {
          if (!predictor.fixes(term)) take(term.estimate);
        }
      }
    }
  }
  bind(wanted_, factor);
}

TermEdit ParameterChange::term_edit() const {
  return [this](int factor, int predictor, int level, std::vector<Term>& terms) {
    const bool is_shared = wanted_.factors[factor].predictors[predictor].size() == 1;
    const auto found = terms_.find({factor, predictor, is_shared ? 0 : level});
    if (found != terms_.end()) terms = found->second;
  };
}

std::string ParameterChange::refusal(const Model& result) const {
  for (const auto& [name, value] : parameters_by_name(result)) {
    const auto given = values_.find(name);
    if (given == values_.end() || is_close(given->second, value)) continue;
    return fmt::format(
        "'{}' cannot be set to {}: a prior rules that out, other numbers decide it, or the method does "
        "not move it",
        name, given->second);
  }
  return {};
}

void ParameterChange::apply(Trainer& trainer, const Model& model, const Frame& frame) const {
  const Model before = model;  // NOLINT(performance-unnecessary-copy-initialization): the trainer changes it
  trainer.move_to(wanted_);
  trainer.descend(frame, Likelihood::seen,
                  [&](GradientObjective& objective) { objective.move(objective.theta(), wanted_, term_edit()); });
  const std::string complaint = refusal(model);
  if (complaint.empty()) return;
  trainer.move_to(before);
  throw Error(complaint);
}

void ParameterChange::apply(GradientObjective& objective, std::span<double> theta) const {
  std::vector<double> moved(theta.begin(), theta.end());
  objective.move(moved, wanted_, term_edit());
  if (const std::string complaint = refusal(objective.model_at(moved)); !complaint.empty()) throw Error(complaint);
  std::ranges::copy(moved, theta.begin());
}

}  // namespace gdm
