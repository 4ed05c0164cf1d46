#include "train/fit.hpp"

#include <fmt/format.h>

#include "data/numbers.hpp"
#include "dsl/parse.hpp"
#include "infer/answers.hpp"
#include "model/constants.hpp"
#include "model/posterior.hpp"
#include "model/resolver.hpp"
#include "train/fitter.hpp"
#include "train/latents.hpp"
#include "train/methods.hpp"
#include "train/support.hpp"
#include "train/update.hpp"
#include "train/variables.hpp"

namespace gdm {
namespace {

/// A weight of 0 equals no row, so such a row must not even add a level. None if there is no such row.
std::optional<Dataset> without_weightless_rows(const Model& model, const Dataset& data, Reporter& reporter) {
  Frame weights;
  weights.rows = data.rows();
  weights.data = &data;
  weights.weights = data.weights();
  if (model.weight >= 0) {
    weights.columns.assign(model.variables.size(), learn_variable(model, data, model.weight));
    set_weights(model, weights);
  }
  if (!weights.weights) return std::nullopt;
  std::int64_t weightless = 0;
  for (std::int64_t row = 0; row < weights.rows; ++row) weightless += weights.weight(row) == 0 ? 1 : 0;
  if (weightless == data.rows())
    throw Error(fmt::format("{}: every weight is 0, so there are no rows to fit", data.name()));
  if (weightless == 0) return std::nullopt;
  reporter.note(fmt::format("left out {} with a weight of 0", counted(weightless, "row")));
  return data.where(*weights.weights);
}

/// AIC and BIC compare maxima of the likelihood. A closed form over many cells costs less than scoring them would.
bool reports_likelihood(const Model& model, const Frame& frame) {
  constexpr double most_cells_after_closed_form = 2e6;
  const auto is_plain = [](const Line& line) {
    return line.written_priors().empty() && std::ranges::none_of(line.parameters(), is_self_sized) &&
           !line.is_field() && std::ranges::all_of(line.predictors, [](const PredictorSpec& predictor) {
             return predictor.call.plugin.as<Training>() != nullptr;
           });
  };
  const auto& method = model.spec->method;
  const double cells = static_cast<double>(frame.rows) * static_cast<double>(model.variables.size());
  return std::ranges::all_of(model.spec->lines, is_plain) &&
         !(method && (method->plugin->gives_posterior() || model.spec->is_conditional())) &&
         (!model.record.method.empty() || cells <= most_cells_after_closed_form);
}

}  // namespace

Prepared::Prepared(const std::shared_ptr<const Spec>& spec, Dataset& data, const Model* earlier, Reporter& reporter)
    : model(earlier != nullptr ? build_graph(spec, data, *earlier) : build_graph(spec, data)) {
  if (data.rows() == 0) throw Error(fmt::format("{}: the table has no rows to fit", data.name()));
  weighty = without_weightless_rows(model, data, reporter);
  frame = learn_variables(model, weighty ? &*weighty : &data, earlier, reporter);
  shape_factors(model);
  check_support(model, frame);
  check_parameter_columns(model, frame, {});
  note_missing_cells(model, frame, {}, reporter);
}

Model fit_model(const std::shared_ptr<const Spec>& spec, Dataset& data, const Registry& registry,
                const FitOptions& options, Reporter& reporter) {
  if (options.update != nullptr) check_update(*spec, *options.update);
  Prepared prepared(spec, data, options.update, reporter);
  Model& model = prepared.model;
  run_fit(model, prepared.frame, registry, options, reporter);
  complete_fit(model, prepared.frame);
  if (options.update != nullptr) {
    join_records(*options.update, model);
  } else if (!model.record.log_likelihood && reports_likelihood(model, prepared.frame)) {
    Reporter silent;
    const ColumnPtr scores = score_rows(model, prepared.frame, silent);
    double sum = 0;
    for (std::int64_t row = 0; row < prepared.frame.rows; ++row)
      sum += prepared.frame.weight(row) * scores->number(row);
    if (std::isfinite(sum)) model.record.log_likelihood = sum;
  }
  return std::move(model);
}

void complete_fit(Model& model, const Frame& frame) {
  model.record.rows = frame.rows;
  model.record.weight = total_weight(frame);
  for (const Factor& factor : model.factors) {
    Variable& child = model.variables[factor.children[0]];
    if (child.info.kind == Kind::category && (factor.is_regression() || factor.ignored) && child.shares.empty()) {
      child.shares = level_shares(frame, factor.children[0]);
    }
  }
  if (model.record.draws > 0) model.averaged = std::make_shared<Model>(average_over_draws(model));
}

Dataset rows_where(const dsl::Query& conditions, Dataset data, const Registry& registry, Reporter& reporter) {
  dsl::Expression all = conditions.given[0];
  if (conditions.given.size() > 1) {
    all = {.kind = dsl::Expression::Kind::chain,
           .span = {0, conditions.source.text.size()},
           .items = conditions.given,
           .operators = std::vector<std::string>(conditions.given.size() - 1, "and")};
  }
  Model model;
  model.spec = std::make_shared<const Spec>(conditions.source, all, registry);
  const dsl::Expression& formula = *model.spec->program.statements[0].value;
  const Schema schema{.name = data.name(), .header = data.header(), .kind_of = [&](const std::string& column) {
                        return data.likely_kind(column);
                      }};
  const std::vector<int> ids = Resolver(model, schema).resolve(formula, Kind::number);
  if (ids.size() != 1 || model.variables[ids[0]].info.kind != Kind::number) {
    model.spec->fail(formula.span, "expected a condition here", "write one as: age >= 18 and sex = \"F\"");
  }
  load_columns(model, data);
  const ColumnPtr keep = learn_variable(model, data, ids[0]);
  Dataset selected = data.where(*keep);
  reporter.note(fmt::format(
      "{} keeps {} of {}{}", conditions.source.name, selected.rows(), counted(data.rows(), "row"),
      keep->missing > 0 ? fmt::format("; missing cells leave it undecided in {}, which are left out", keep->missing)
                        : ""));
  return selected;
}

void check_model(const std::shared_ptr<const Spec>& spec, Dataset* data, const Registry& registry, Reporter& reporter) {
  if (data == nullptr) {
    const Methods methods(*spec, registry);
    const Job least = methods.least_job(has_latents(build_graph(spec, Schema())));
    if (std::ranges::any_of(spec->lines, &Line::learns)) (void)methods.choose(least, least);
    return;
  }
  Prepared prepared(spec, *data, nullptr, reporter);
  check_method(prepared.model, prepared.frame, registry);
}

Model fixed_model(const std::shared_ptr<const Spec>& spec, const Registry& registry) {
  for (const Line& line : spec->lines) {
    if (!line.learns()) continue;
    spec->fail(line.density.span_of(line.first_learned()),
               fmt::format("this model has not been fitted, and '{}' needs to be learned", line.first_learned()),
               "run gdm fit, and give the file that it writes");
  }
  Model model = build_graph(spec, Schema());
  for (const Variable& variable : model.variables) {
    const bool is_list = variable.origin == Variable::Origin::table &&
                         variable.info.name == spec->program.source.at(variable.span) &&
                         dsl::spell_name(variable.info.name) != variable.info.name && !plain_number(variable.info.name);
    if (is_list)
      spec->fail(variable.span, "this list of columns needs a table's header",
                 "name the columns, or run gdm fit first");
  }
  Reporter silent;
  const Frame no_rows = learn_variables(model, nullptr, nullptr, silent);
  shape_factors(model);
  if (std::ranges::any_of(model.factors, &Factor::is_regression)) run_fit(model, no_rows, registry, {}, silent);
  return model;
}

}  // namespace gdm
