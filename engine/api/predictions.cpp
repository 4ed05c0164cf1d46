// The engine's answers about the rows of a table.

#include <fmt/format.h>

#include "api/engine.hpp"
#include "api/forecast.hpp"
#include "dsl/suggest.hpp"
#include "infer/novelty.hpp"
#include "infer/number_answers.hpp"
#include "infer/reveal.hpp"
#include "study/explain.hpp"

namespace gdm {
namespace {

/// Puts the columns to keep, as they were written, before a result. A result's column gives way on its name.
Table with_kept(Dataset& data, const std::vector<std::string>& keep, const std::vector<ColumnPtr>& results) {
  std::vector<Dataset::Request> requests;
  for (const std::string& name : keep) {
    if (!data.has(name)) {
      throw Error(fmt::format("{}: there is no column '{}' to keep; {}", data.name(), name,
                              dsl::suggest(name, data.header(), "columns")));
    }
    requests.push_back({.name = name, .kind = Kind::text});
  }
  data.load(requests);
  Table table{.rows = data.rows(), .columns = {}};
  for (const std::string& name : keep) table.columns.push_back(data.column(name, Kind::text));
  for (const ColumnPtr& result : results) {
    table.columns.push_back(result);
    if (std::ranges::find(keep, result->info.name) == keep.end()) continue;
    const auto renamed = std::make_shared<Column>(*result);
    renamed->info.name += "_predicted";
    table.columns.back() = renamed;
  }
  return table;
}

/// The modelled variables that have these names or derive from columns that have.
std::set<int> modelled_variables(const Model& model, const std::vector<std::string>& names, std::string_view option) {
  std::vector<int> modelled = model.used();
  std::erase_if(modelled, [&](int id) { return !model.variables[id].modelled; });
  std::set<int> ids;
  for (const std::string& name : names) {
    std::vector<int> found;
    std::ranges::copy_if(modelled, std::back_inserter(found),
                         [&](int id) { return model.variables[id].info.name == name; });
    if (found.empty()) {
      std::ranges::copy_if(modelled, std::back_inserter(found),
                           [&](int id) { return std::ranges::count(model.names(model.sources(id)), name) > 0; });
    }
    if (found.empty()) {
      throw Error(fmt::format("{}: the model has no density for '{}'; {}", option, name,
                              dsl::suggest(name, model.names(modelled), "variables with one")));
    }
    ids.insert(found.begin(), found.end());
  }
  return ids;
}

int target_of(const Model& model, const PredictOptions& options) {
  const int target =
      options.target.empty() ? model.target : *modelled_variables(model, {options.target}, "--target").begin();
  if (options.decision.any() && model.variables[target].info.kind != Kind::category) {
    throw Error(fmt::format("--prior, --costs and --abstain are for a category, but '{}' is not one",
                            model.variables[target].info.name));
  }
  return target;
}

/// The target is hidden, and the model's own target too where the table lacks it.
Frame frame_without(const Model& model, Dataset& data, std::set<int> hidden, bool weighted, Reporter& reporter) {
  const Variable& first = model.variables[model.target];
  if (first.origin == Variable::Origin::table && first.parent && !data.has(first.info.name) &&
      hidden.insert(model.target).second) {
    reporter.note(fmt::format("{} has no column '{}', so it is summed out", data.name(), first.info.name));
  }
  return read_frame(model, data, hidden, weighted, reporter);
}

void check_along_sequences(const Model& model, const PredictOptions& options) {
  if (!options.filter && options.ahead == 0) return;
  const char* option = options.filter ? "--filter" : "--ahead";
  if (model.spec->sequence == nullptr)
    throw Error(fmt::format("{} is for sequences, and this model has no 'sequence' line", option));
  for (const Derivation& derivation : model.derivations) {
    if (derivation.shift() < 0)
      throw Error(fmt::format("{} uses only the past, but '{}' looks ahead; fit a model without it", option,
                              model.variables[derivation.outputs[0]].info.name));
  }
}

}  // namespace

Table Engine::predict(const Model& fitted, Dataset& data, const PredictOptions& options) const {
  const Model& model = fitted.predictive();
  const int target = target_of(model, options);
  check_along_sequences(model, options);
  if (options.ahead > 0)
    return forecast(model, frame_without(model, data, {}, false, reporter_), target, options.ahead, reporter_);
  const std::vector<int> revealing = options.hidden ? revealing_factors(model) : std::vector<int>();
  if (options.hidden && revealing.empty())
    throw Error(
        "--hidden: this model has no topics, parses or hidden units; a latent variable is predicted with --target");
  // A target that is revealed must be seen, and is then not predicted.
  const bool is_revealed = std::ranges::find_first_of(revealing, model.factors_of(target)) != revealing.end();
  const Kind kind = model.variables[target].info.kind;
  if (!is_revealed && kind > Kind::category) {
    throw Error(fmt::format("'{}' is {}, which cannot be predicted; choose another --target{}",
                            model.variables[target].info.name, kind == Kind::text ? "a text" : "a set of counts",
                            revealing_factors(model).empty() ? "" : ", or add --hidden"));
  }
  Frame frame = frame_without(model, data, is_revealed ? std::set<int>() : std::set{target}, false, reporter_);
  frame.filters = options.filter;
  std::vector<ColumnPtr> results;
  if (!is_revealed && kind == Kind::number) {
    const NumberPrediction predicted = predict_number(model, frame, target, Detail::intervals, reporter_);
    results = {predicted.mean, predicted.sd, predicted.lower, predicted.upper};
  } else if (!is_revealed) {
    const ClassProbabilities predicted = decide(model, frame, target, options.decision, reporter_);
    results = {predicted.label};
    for (const int level : model.variables[target].shown_order()) results.push_back(predicted.by_level[level]);
  }
  if (options.hidden) std::ranges::copy(reveal_rows(model, frame), std::back_inserter(results));
  return with_kept(data, options.keep, results);
}

Table Engine::explain(const Model& fitted, Dataset& data, const PredictOptions& options) const {
  const Model& model = fitted.predictive();
  const int target = target_of(model, options);
  const Variable& variable = model.variables[target];
  if (variable.info.kind != Kind::category || variable.levels() < 2) {
    throw Error(fmt::format(
        "only a category of two or more levels has log-odds to explain, and '{}' is not one; choose another --target",
        variable.info.name));
  }
  return with_kept(
      data, options.keep,
      explain_rows(model, frame_without(model, data, {target}, false, reporter_), target, reporter_).columns);
}

Metrics Engine::evaluate(const Model& fitted, Dataset& data, const PredictOptions& options) const {
  const Model& model = fitted.predictive();
  const int target = target_of(model, options);
  check_along_sequences(model, options);
  Frame frame = target == model.target ? read_frame(model, data, {}, true, reporter_)
                                       : frame_without(model, data, {}, true, reporter_);
  frame.filters = options.filter;
  if (frame.rows == 0) throw Error(fmt::format("{}: the table has no rows to evaluate", data.name()));
  return evaluate_rows(model, frame, target, options.decision, reporter_);
}

Table Engine::score(const Model& fitted, Dataset& data, const ScoreOptions& options) const {
  const Model& model = fitted.predictive();
  const std::set<int> given = modelled_variables(model, options.given, "--given");
  const std::set<int> hidden = modelled_variables(model, options.without, "--without");
  for (const int id : given) {
    const Variable& variable = model.variables[id];
    if (hidden.contains(id) || variable.origin == Variable::Origin::latent) {
      throw Error(fmt::format("--given: '{}' is {}, so no row gives it", variable.info.name,
                              hidden.contains(id) ? "also in --without" : "latent"));
    }
  }
  const Frame frame = given.contains(model.target) ? read_frame(model, data, hidden, false, reporter_)
                                                   : frame_without(model, data, hidden, false, reporter_);
  std::vector<ColumnPtr> results = {score_given(model, frame, given, reporter_)};
  if (options.novelty) results.push_back(novelty_of(model, frame, given, *results[0], options.seed));
  return with_kept(data, options.keep, results);
}

}  // namespace gdm
