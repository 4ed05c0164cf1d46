#include "model/fitted_file.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "model/frame.hpp"
#include "model/posterior.hpp"

namespace gdm {
namespace {

using Json = nlohmann::json;

constexpr std::array<std::string_view, 4> kind_names = {"number", "category", "text", "counts"};
constexpr std::array<std::string_view, 4> termination_names = {"converged", "iteration limit", "stalled", "stopped"};

void require(bool holds, std::string_view what) {
  if (!holds) throw Error(fmt::format("{} does not agree with its model", what));
}

template <class Enum>
Enum from_name(const Json& name, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, name.get<std::string>());
  require(found != names.end(), name.dump());
  return static_cast<Enum>(found - names.begin());
}

/// A run of equal numbers is written as [count, number]: most words never occur in most classes.
Json numbers_json(const std::vector<double>& numbers, std::string_view name) {
  Json json = Json::array();
  for (auto first = numbers.begin(); first != numbers.end();) {
    const double x = *first;
    if (!std::isfinite(x))
      throw Error(fmt::format("the estimate of '{}' is not finite; rescale columns with extreme values", name));
    const auto run = std::find_if(first, numbers.end(), [x](double next) { return next != x; }) - first;
    json.push_back(run >= 4 ? Json::array({run, x}) : Json(x));
    first += run >= 4 ? run : 1;
  }
  return json;
}

std::vector<double> numbers_of(const Json& json) {
  std::vector<double> numbers;
  for (const Json& item : json.get_ref<const Json::array_t&>()) {
    const double run = item.is_array() ? item.at(0).get<double>() : 1;
    require(contains(count, run) && run + static_cast<double>(numbers.size()) <= most_parameters,
            "the length of an array");
    numbers.insert(numbers.end(), static_cast<std::size_t>(run), (item.is_array() ? item.at(1) : item).get<double>());
  }
  return numbers;
}

Json state_json(const State& state) {
  Json json = Json::object();
  for (const auto& [name, numbers] : state) json[name] = numbers_json(numbers, name);
  return json;
}

State state_of(const Json& json) {
  State state;
  for (const auto& [name, numbers] : json.get_ref<const Json::object_t&>()) state[name] = numbers_of(numbers);
  return state;
}

Json variable_json(const Variable& variable) {
  Json json = {{"name", variable.info.name}, {"kind", kind_names[static_cast<int>(variable.info.kind)]}};
  if (!variable.info.levels.empty()) json["levels"] = variable.info.levels;
  if (!variable.shares.empty()) json["shares"] = variable.shares;
  if (variable.extent.lowest <= variable.extent.highest)
    json["range"] = {variable.extent.lowest, variable.extent.highest};
  return json;
}

Json factor_json(const Model& model, const Factor& factor) {
  Json json = {{"columns", model.names(factor.children)}, {"density", factor.density().name()}};
  if (!factor.parents.empty()) json["parents"] = model.names(factor.parents);
  if (!factor.settings.empty()) json["settings"] = factor.settings;
  if (!factor.statistics.empty()) json["statistics"] = state_json(factor.statistics);
  if (factor.ignored) {
    json["ignored"] = true;
    return json;
  }
  for (std::size_t p = 0; p < factor.values.size(); ++p) {
    const char* name = factor.line->parameters()[p].name;
    if (factor.values[p].role != Role::fixed && !factor.line->formulas[p])
      json["parameters"][name] = numbers_json(factor.values[p].numbers, name);
    if (factor.values[p].role != Role::fixed && !factor.values[p].names.empty())
      json["names"][name] = factor.values[p].names;
  }
  for (const std::vector<State>& states : factor.predictors)
    std::ranges::transform(states, std::back_inserter(json["predictors"].emplace_back(Json::array())), state_json);
  if (!factor.offset_means.empty()) json["offset_means"] = numbers_json(factor.offset_means, "an offset");
  if (!factor.priors.empty()) json["priors"] = state_json(factor.priors);
  if (!factor.solution.empty()) json["solution"] = state_json(factor.solution);
  if (factor.draws) json["draws"] = state_json(*factor.draws);
  for (const auto& [name, numbers] : factor.figures)
    json["figures"][name] = numbers;  // what is not finite becomes null
  return json;
}

void read_variable(const Json& json, Variable& variable) {
  require(json.at("name") == variable.info.name && from_name<Kind>(json.at("kind"), kind_names) == variable.info.kind,
          "the variable " + json.at("name").dump());
  variable.info.levels = json.value("levels", std::vector<std::string>());
  variable.shares = json.value("shares", std::vector<double>());
  if (json.contains("range")) variable.extent = {.lowest = json.at("range").at(0), .highest = json.at("range").at(1)};
  const bool needs_shares = (variable.parent && !variable.modelled) || !variable.shares.empty();
  require(variable.shares.size() == (needs_shares ? variable.info.levels.size() : 0) &&
              std::ranges::all_of(variable.shares, [](double share) { return contains(simplex, share); }) &&
              (!variable.parent || variable.levels() > 0),
          "the variable " + json.at("name").dump());
}

void read_learned(const Json& json, const std::string& what, Factor& factor) {
  for (std::size_t p = 0; p < factor.values.size(); ++p) {
    Value& value = factor.values[p];
    const Parameter& parameter = factor.line->parameters()[p];
    if (value.role == Role::fixed || factor.line->formulas[p]) continue;
    std::vector<double> numbers = numbers_of(json.at("parameters").at(parameter.name));
    if (parameter.shape == Shape::named) {
      value.names = json.at("names").at(parameter.name).get<std::vector<std::string>>();
      value.size = value.names.size();
      value.numbers.resize(value.size * (value.role == Role::learned ? factor.layout.levels : 1));
    }
    const Domain domain = parameter.domain == unit ? simplex : parameter.domain;
    require((parameter.shape == Shape::opaque || numbers.size() == value.numbers.size()) &&
                std::ranges::all_of(numbers, [&](double x) { return contains(domain, x); }),
            fmt::format("'{}' in {}", parameter.name, what));
    value.numbers = std::move(numbers);
  }
  for (std::size_t k = 0; k < factor.predictors.size(); ++k) {
    require(json.at("predictors").at(k).size() == factor.predictors[k].size(), what);
    std::ranges::transform(json.at("predictors").at(k), factor.predictors[k].begin(), state_of);
  }
  factor.offset_means = numbers_of(json.value("offset_means", Json::array()));
  require(factor.offset_means.empty() || factor.offset_means.size() == factor.line->offsets.size(), what);
  factor.priors = state_of(json.value("priors", Json::object()));
  factor.solution = state_of(json.value("solution", Json::object()));
  if (json.contains("draws")) factor.draws = std::make_shared<State>(state_of(json.at("draws")));
  const Json figures = json.value("figures", Json::object());
  for (const auto& [name, numbers] : figures.get_ref<const Json::object_t&>()) {
    for (const Json& number : numbers)
      factor.figures[name].push_back(number.is_null() ? missing_number : number.get<double>());
  }
}

void read_factor(const Json& json, const Model& model, Factor& factor) {
  const std::string what = "the factor of " + json.at("columns").dump();
  require(json.at("columns") == model.names(factor.children) && json.at("density") == factor.density().name(), what);
  factor.settings = json.value("settings", factor.settings);
  if (json.contains("statistics")) factor.statistics = state_of(json.at("statistics"));
  factor.ignored = json.value("ignored", false);
  const Variable& child = model.variables[factor.children[0]];
  require(
      !factor.ignored || (!child.parent && (factor.children[0] != model.target || child.info.kind != Kind::category)),
      what);
  if (!factor.ignored) read_learned(json, what, factor);
  bind(model, factor);
}

Model read_model(const Json& json, std::shared_ptr<const Spec> spec) {
  const Json& table = json.at("table");
  Model model = build_graph(
      std::move(spec),
      {.name = "the training table", .header = table.at("header"), .kind_of = [&](const std::string& column) {
         return from_name<Kind>(table.at("kinds").at(column), std::span(kind_names).first(2));
       }});
  const auto each = [&](const char* key, auto& parts, const auto& read) {
    require(json.at(key).size() == parts.size(), fmt::format("the number of {}", key));
    for (std::size_t i = 0; i < parts.size(); ++i) read(json.at(key).at(i), parts[i]);
  };
  each("variables", model.variables, read_variable);
  each("features", model.derivations, [&](const Json& state, Derivation& derivation) {
    derivation.state = state_of(state);
    bind(model, derivation);
  });
  shape_factors(model);
  each("factors", model.factors, [&](const Json& saved, Factor& factor) { read_factor(saved, model, factor); });
  const Json& fit = json.at("fit");
  model.record = {.rows = fit.at("rows"),
                  .weight = fit.at("weight"),
                  .method = fit.at("method"),
                  .iterations = fit.at("iterations"),
                  .termination = from_name<Termination>(fit.at("termination"), termination_names),
                  .parameters = fit.value("parameters", std::int64_t{0}),
                  .draws = fit.value("draws", 0),
                  .chains = fit.value("chains", 0),
                  .divergences = fit.value("divergences", std::int64_t{0}),
                  .warnings = fit.value("warnings", std::vector<std::string>())};
  if (fit.contains("log_likelihood")) model.record.log_likelihood = fit.at("log_likelihood");
  require(model.record.draws >= 0 && model.record.draws <= most_posterior_draws && model.record.chains >= 0 &&
              model.record.draws % std::max(model.record.chains, 1) == 0,
          "the number of draws");
  if (model.record.draws > 0) model.averaged = std::make_shared<Model>(average_over_draws(model));
  return model;
}

}  // namespace

std::string to_json(const Model& model) {
  Json table = {{"header", model.header}, {"kinds", Json::object()}};
  for (const auto& [name, kind] : model.inferred) table["kinds"][name] = kind_names[static_cast<int>(kind)];
  Json fit = {{"rows", model.record.rows},
              {"weight", model.record.weight},
              {"method", model.record.method},
              {"iterations", model.record.iterations},
              {"termination", termination_names[static_cast<int>(model.record.termination)]},
              {"parameters", model.record.parameters}};
  if (model.record.log_likelihood) fit["log_likelihood"] = *model.record.log_likelihood;
  if (model.record.draws > 0) {
    fit.update({{"draws", model.record.draws},
                {"chains", model.record.chains},
                {"divergences", model.record.divergences},
                {"warnings", model.record.warnings}});
  }

  // One line for each variable and factor keeps the file both small and readable.
  const auto lines = [](const auto& parts, const auto& convert) {
    std::string text;
    for (const auto& part : parts) text += (text.empty() ? "\n    " : ",\n    ") + convert(part).dump();
    return text;
  };
  return fmt::format(
      "{{\n  \"format\": \"gdm\",\n  \"version\": {},\n  \"model\": {},\n  \"fit\": {},\n  \"table\": {},\n"
      "  \"variables\": [{}\n  ],\n  \"features\": [{}\n  ],\n  \"factors\": [{}\n  ]\n}}\n",
      fitted_format_version, Json(model.spec->program.source.text).dump(), fit.dump(), table.dump(),
      lines(model.variables, variable_json),
      lines(model.derivations, [](const Derivation& derivation) { return state_json(derivation.state); }),
      lines(model.factors, [&](const Factor& factor) { return factor_json(model, factor); }));
}

bool is_json(std::string_view text) {
  const std::size_t start = text.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  return start != std::string_view::npos && text[start] == '{';
}

Model from_json(const std::string& name, std::string_view text, const Registry& registry) {
  const auto damaged = [&](std::string_view cause) {
    if (cause.starts_with("[json.")) cause.remove_prefix(cause.find("] ") + 2);
    return Error(fmt::format("{}: this fitted file is damaged or cut short: {}; fit the model again", name,
                             cause.substr(0, 200)));
  };
  const auto shallow = [&](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
    return depth < 16 ? true : throw damaged("it is nested too deeply");
  };
  try {
    const Json json = Json::parse(text, shallow);
    if (json.value("format", "") != "gdm")
      throw Error(fmt::format("{}: this is not a fitted file; gdm fit writes one", name));
    if (const int version = json.at("version"); version != fitted_format_version) {
      throw Error(
          fmt::format("{}: this fitted file has format version {}, and this gdm reads version {}; use a newer gdm",
                      name, version, fitted_format_version));
    }
    auto spec =
        std::make_shared<const Spec>(dsl::Source{.name = name + " (its model)", .text = json.at("model")}, registry);
    try {
      return read_model(json, std::move(spec));
    } catch (const std::runtime_error& error) {
      throw damaged(std::string_view(error.what()).substr(0, std::string_view(error.what()).find('\n')));
    }
  } catch (const Json::exception& error) {
    throw damaged(error.what());
  }
}

}  // namespace gdm
