// Models, and what can be asked of them once they are fitted.

#include <fmt/format.h>

#include "api/draws_table.hpp"
#include "api/estimates.hpp"
#include "api/model_text.hpp"
#include "lua/objects.hpp"

namespace gdm::lua {
namespace {

const Type& model_type();
const Type& fitted_type();

const Engine& engine(lua_State* lua) { return context(lua)->engine; }
std::shared_ptr<const Spec> own_spec(lua_State* lua) { return self(lua).object<const Spec>(model_type()); }
std::shared_ptr<const Model> own(lua_State* lua) { return self(lua).object<const Model>(fitted_type()); }
std::shared_ptr<Dataset> data_of(const Value& value) { return rows_of(value)->dataset(); }
std::shared_ptr<Dataset> optional_data(const Value& value) { return value ? data_of(value) : nullptr; }
Value rows_argument(lua_State* lua) { return {lua, 2, "the data"}; }

int push_model(lua_State* lua, std::shared_ptr<const Spec> spec) {
  push_object(lua, model_type(), std::move(spec), 4096);
  return 1;
}

int open_model(lua_State* lua) {
  return push_model(lua, engine(lua).parse_file(Value(lua, 1, "the file's name").text()));
}

int parse(lua_State* lua) {
  return push_model(lua, engine(lua).parse({.name = "model", .text = Value(lua, 1, "the model's text").text()}));
}

int load(lua_State* lua) { return push_fitted(lua, engine(lua).load(Value(lua, 1, "the file's name").text())); }

int check(lua_State* lua) {
  const auto spec = own_spec(lua);
  engine(lua).check(spec, optional_data(rows_argument(lua)).get());
  return 0;
}

int fit(lua_State* lua) {
  const auto spec = own_spec(lua);
  if (lua_gettop(lua) == 1 && std::ranges::none_of(spec->lines, &Line::learns))
    return push_fitted(lua, fixed_model(spec, engine(lua).registry()));
  const auto data = data_of(rows_argument(lua));
  const Settings settings(lua, 3, {"hooks", "seed", "start", "update"});
  const auto start = optional_fitted(settings["start"]);
  const auto update = optional_fitted(settings["update"]);
  if (start && update) throw Error("give the option 'start' or 'update', not both");
  const Value table = settings["hooks"];
  const std::unique_ptr<Hooks> hooks = table ? hooks_of(table) : nullptr;
  const FitOptions options{.hooks = hooks.get(), .seed = settings.seed(), .update = update.get(), .start = start.get()};
  return push_fitted(lua, engine(lua).fit(spec, *data, options));
}

int trainer(lua_State* lua) {
  const auto spec = own_spec(lua);
  const auto data = data_of(rows_argument(lua));
  return push_trainer(lua, spec, data, Settings(lua, 3, {"seed", "start"}));
}

int push_target(lua_State* lua, const Model& model) { return push(lua, model.variables[model.target].info.name); }

const Type& model_type() {
  static const Type type{
      .name = "gdm.Model",
      .methods = {{"check", check}, {"fit", fit}, {"trainer", trainer}},
      .getters = {{"target", [](lua_State* lua) { return push_target(lua, build_graph(own_spec(lua), Schema())); }}},
      .operators = {{"__tostring", [](lua_State* lua) { return push(lua, own_spec(lua)->program.source.text); }}}};
  return type;
}

/// The arguments of a question about the target of each row.
struct Prediction {
  Prediction(lua_State* lua, const std::vector<std::string>& known)
      : model(own(lua)), data(data_of(rows_argument(lua))) {
    const Settings settings(lua, 3, known);
    costs = optional_data(settings["costs"]);
    options = {.target = settings.text("target"), .keep = settings.texts("keep"), .decision = {.costs = costs.get()}};
    const auto probability = [](double p) {
      if (!(p >= 0 && p <= 1)) throw Error(fmt::format("{} is not a probability from 0 to 1", p));
      return p;
    };
    if (const Value prior = settings["prior"]) {
      for (const auto& [level, p] : prior.named_numbers()) options.decision.prior.emplace_back(level, probability(p));
    }
    if (const Value abstain = settings["abstain"]) options.decision.abstain = probability(abstain.number());
  }

  std::shared_ptr<const Model> model;
  std::shared_ptr<Dataset> data;
  std::shared_ptr<Dataset> costs;
  PredictOptions options;
};

int predict(lua_State* lua) {
  const Prediction asked(lua, {"target", "keep", "prior", "costs", "abstain"});
  return push_table(lua, engine(lua).predict(*asked.model, *asked.data, asked.options), "the predictions");
}

int explain(lua_State* lua) {
  const Prediction asked(lua, {"target", "keep"});
  return push_table(lua, engine(lua).explain(*asked.model, *asked.data, asked.options), "the explanations");
}

void add_confusion(lua_State* lua, const ClassMetrics& classes) {
  lua_newtable(lua);
  for (std::size_t cell = 0; const std::string& actual : classes.levels) {
    NamedValues row;
    for (const std::string& predicted : classes.levels) row[predicted] = classes.confusion[cell++];
    push(lua, row);
    lua_setfield(lua, -2, actual.c_str());
  }
  lua_setfield(lua, -2, "confusion");
}

int evaluate(lua_State* lua) {
  const Prediction asked(lua, {"target", "prior", "costs", "abstain"});
  const Metrics metrics = engine(lua).evaluate(*asked.model, *asked.data, asked.options);
  lua_newtable(lua);
  const auto add = [&](const char* name, std::optional<double> value) {
    push(lua, value);
    lua_setfield(lua, -2, name);
  };
  push_whole(lua, metrics.rows);
  lua_setfield(lua, -2, "rows");
  add("log_likelihood", metrics.log_likelihood);
  add("log_loss", metrics.log_loss);
  add("rmse", metrics.rmse);
  add("mae", metrics.mae);
  if (const auto& classes = metrics.classes) {
    add("accuracy", classes->accuracy);
    add("brier", classes->brier);
    add("auc", classes->auc);
    add("mean_cost", classes->mean_cost);
    add("coverage", classes->coverage);
    if (!classes->confusion.empty()) add_confusion(lua, *classes);
  }
  return 1;
}

int score(lua_State* lua) {
  const auto model = own(lua);
  const auto data = data_of(rows_argument(lua));
  const Settings settings(lua, 3, {"keep", "given", "without", "novelty", "seed"});
  const ScoreOptions options{.keep = settings.texts("keep"),
                             .given = settings.texts("given"),
                             .without = settings.texts("without"),
                             .novelty = settings.flag("novelty"),
                             .seed = settings.seed()};
  return push_table(lua, engine(lua).score(*model, *data, options), "the scores");
}

int impute(lua_State* lua) {
  const auto model = own(lua);
  const auto data = data_of(rows_argument(lua));
  return push_table(lua, engine(lua).impute(*model, *data, Settings(lua, 3, {"seed"}).seed()), "the imputed table");
}

int sample(lua_State* lua) {
  const auto model = own(lua);
  const std::int64_t rows = Value(lua, 2, "the number of rows").whole();
  const Settings settings(lua, 3, {"given", "inputs", "seed"});
  const auto inputs = optional_data(settings["inputs"]);
  const SampleOptions options{
      .rows = rows, .given = settings.text("given"), .inputs = inputs.get(), .seed = settings.seed()};
  return push_table(lua, engine(lua).sample(*model, options), "the sample");
}

int query(lua_State* lua) {
  const auto model = own(lua);
  const Table answer = Engine::query(*model, Value(lua, 2, "the query").text());
  return answer.columns.size() == 1 ? push(lua, answer.columns[0]->number(0)) : push_table(lua, answer, "the answer");
}

int draws(lua_State* lua) {
  const auto model = own(lua);
  return push_table(lua, draws_table(*model, Settings(lua, 2, {"seed"}).seed()), "the draws");
}

int save(lua_State* lua) {
  const auto model = own(lua);
  std::fflush(stdout);
  Engine::save(*model, Value(lua, 2, "the file's name").text());
  return 0;
}

int levels(lua_State* lua) {
  const auto model = own(lua);
  const Variable& target = model->variables[model->target];
  if (target.info.kind != Kind::category) return push(lua, std::nullopt);
  lua_newtable(lua);
  for (lua_Integer i = 0; const int level : target.shown_order()) {
    push(lua, target.info.levels[level]);
    lua_rawseti(lua, -2, ++i);
  }
  return 1;
}

int method(lua_State* lua) {
  const auto model = own(lua);
  return model->record.method.empty() ? push(lua, std::nullopt) : push(lua, model->record.method);
}

int converged(lua_State* lua) {
  lua_pushboolean(lua, own(lua)->record.termination == Termination::converged ? 1 : 0);
  return 1;
}

const Type& fitted_type() {
  static const Type type{
      .name = "gdm.Fitted",
      .methods = {{"predict", predict},
                  {"score", score},
                  {"eval", evaluate},
                  {"explain", explain},
                  {"impute", impute},
                  {"sample", sample},
                  {"query", query},
                  {"parameters", [](lua_State* lua) { return push(lua, parameters_by_name(*own(lua))); }},
                  {"estimates",
                   [](lua_State* lua) { return push_table(lua, estimates_table(*own(lua)), "the estimates"); }},
                  {"boundary",
                   [](lua_State* lua) { return push_table(lua, boundary_table(*own(lua)), "the boundary"); }},
                  {"draws", draws},
                  {"text", [](lua_State* lua) { return push(lua, fixed_model_text(*own(lua))); }},
                  {"save", save}},
      .getters = {{"target", [](lua_State* lua) { return push_target(lua, *own(lua)); }},
                  {"levels", levels},
                  {"rows", [](lua_State* lua) { return push_whole(lua, own(lua)->record.rows); }},
                  {"method", method},
                  {"iterations", [](lua_State* lua) { return push_whole(lua, own(lua)->record.iterations); }},
                  {"converged", converged}}};
  return type;
}

}  // namespace

int push_fitted(lua_State* lua, Model model) {
  const std::size_t bytes = 4096 + 4 * sizeof(double) * model.record.parameters * std::max(model.record.draws, 1);
  push_object(lua, fitted_type(), std::make_shared<Model>(std::move(model)), bytes);
  return 1;
}

std::shared_ptr<const Model> optional_fitted(const Value& value) {
  return value ? value.object<const Model>(fitted_type()) : nullptr;
}

Entries model_functions() { return {{"model", open_model}, {"parse", parse}, {"load", load}}; }

}  // namespace gdm::lua
