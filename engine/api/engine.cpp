#include "api/engine.hpp"

#include <fmt/format.h>

#include "data/output.hpp"
#include "dsl/suggest.hpp"
#include "model/fitted_file.hpp"

namespace gdm {
namespace {

/// A table given in a model's place would otherwise be read whole, only to fail at its first line.
dsl::Source model_source(const Input& input) {
  constexpr std::int64_t largest_model = 64 << 20;
  if (input.size() > largest_model) {
    throw Error(fmt::format("{}: this is larger than a model may be ({} MB); the model comes before the data",
                            input.name(), largest_model >> 20));
  }
  return {.name = input.name(), .text = input.head()};
}

/// Starts a result with the columns to keep, as they were written.
Table kept_columns(Dataset& data, const std::vector<std::string>& keep) {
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
  return table;
}

void require_category(const Model& model) {
  const ColumnInfo& target = model.variables[model.target].info;
  if (target.kind == Kind::category) return;
  throw Error(
      fmt::format("the target '{}' is a number, and predicting one is not supported yet; gdm score gives its density",
                  target.name));
}

}  // namespace

std::shared_ptr<const Spec> Engine::parse(dsl::Source source) const {
  return std::make_shared<const Spec>(std::move(source), registry_);
}

std::shared_ptr<const Spec> Engine::parse_file(const std::string& path) const {
  const Input input(path);
  if (is_json(input.head(1024)))
    throw Error(fmt::format("{}: this is a fitted file, but a .gdm model is needed here", path));
  return parse(model_source(input));
}

Dataset Engine::read(const std::vector<std::string>& paths, ReadOptions options) const {
  return {paths, std::move(options), reporter_};
}

Model Engine::load(const std::string& path) const {
  const Input input(path);
  if (is_json(input.head(1024))) return from_json(input.name(), input.head(), registry_);
  if (input.size() == 0) throw Error(fmt::format("{}: the file is empty; gdm fit writes a fitted file", input.name()));
  return fixed_model(parse(model_source(input)));
}

void Engine::save(const Model& model, const std::string& path) {
  const std::string text = to_json(model);
  Output output(path);
  output.write(text);
  output.commit();
}

Table Engine::predict(const Model& model, Dataset& data, const PredictOptions& options) const {
  require_category(model);
  const Frame frame = read_frame(model, data, {model.target}, false, reporter_);
  Table table = kept_columns(data, options.keep);
  const ClassProbabilities predicted = classify_rows(model, frame, model.target, reporter_);
  if (std::ranges::find(options.keep, predicted.label->info.name) != options.keep.end())
    predicted.label->info.name += "_predicted";
  table.columns.push_back(predicted.label);
  table.columns.insert(table.columns.end(), predicted.by_level.begin(), predicted.by_level.end());
  return table;
}

Table Engine::score(const Model& model, Dataset& data, const std::vector<std::string>& keep) const {
  const Variable& target = model.variables[model.target];
  std::set<int> hidden;
  if (target.origin == Variable::Origin::table && target.parent && !data.has(target.info.name)) {
    reporter_.note(fmt::format("{} has no column '{}', so it is summed out", data.name(), target.info.name));
    hidden.insert(model.target);
  }
  const Frame frame = read_frame(model, data, hidden, false, reporter_);
  Table table = kept_columns(data, keep);
  table.columns.push_back(score_rows(model, frame, reporter_));
  return table;
}

Metrics Engine::evaluate(const Model& model, Dataset& data) const {
  const Frame frame = read_frame(model, data, {}, true, reporter_);
  if (frame.rows == 0) throw Error(fmt::format("{}: the table has a header but no rows to evaluate", data.name()));
  const ColumnPtr joint = score_rows(model, frame, reporter_);
  const Column& actual = *frame.columns[model.target];
  Metrics metrics{.rows = frame.rows, .log_loss = {}, .classes = {}};
  for (std::int64_t row = 0; row < frame.rows; ++row) {
    if (frame.weight(row) > 0) metrics.log_likelihood += frame.weight(row) * joint->number(row);
  }
  if (actual.missing == frame.rows) {
    if (model.variables[model.target].origin != Variable::Origin::latent) {
      reporter_.note(fmt::format("no row has a known '{}', so only the log-likelihood is given", actual.info.name));
    }
    return metrics;
  }
  if (actual.missing > 0) {
    reporter_.note(fmt::format("'{}' is not known in {}, which only the log-likelihood counts", actual.info.name,
                               counted(actual.missing, "row")));
  }

  Reporter silent;
  Frame blind = frame;
  blind.columns[model.target] = empty_column(actual.info, frame.rows);
  const bool is_category = actual.info.kind == Kind::category;
  const ClassProbabilities predicted =
      is_category ? classify_rows(model, blind, model.target, silent) : ClassProbabilities();
  // p(y | x) can underflow where its logarithm, log p(x, y) - log p(x), is still exact.
  ColumnPtr marginal;
  double loss = 0;
  double total = 0;
  for (std::int64_t row = 0; row < frame.rows; ++row) {
    if (actual.is_missing(row) || frame.weight(row) == 0) continue;
    const double p = is_category ? predicted.by_level[actual.code(row)]->number(row) : 0;
    if (!(p > 1e-200) && !marginal) marginal = score_rows(model, blind, silent);
    const double log_p = p > 1e-200                        ? std::log(p)
                         : joint->number(row) == -infinity ? -infinity
                                                           : joint->number(row) - marginal->number(row);
    loss -= frame.weight(row) * log_p;
    total += frame.weight(row);
  }
  if (total == 0) return metrics;
  metrics.log_loss = loss / total;
  if (is_category) metrics.classes = class_metrics(frame, actual, predicted);
  return metrics;
}

}  // namespace gdm
