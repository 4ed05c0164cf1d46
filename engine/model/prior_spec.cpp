#include "model/prior_spec.hpp"

#include <fmt/format.h>

#include "model/constants.hpp"

namespace gdm {
namespace {

void check_suits(const dsl::Source& source, const PriorSpec& prior, const Parameter& parameter) {
  const Named<Density>& density = prior.density.plugin;
  const auto refuse = [&](std::string_view cause, std::string_view remedy) {
    source.fail(prior.density.syntax->head,
                fmt::format("'{}' cannot be a prior for '{}': {}", density.name(), parameter.name, cause), remedy);
  };
  if (density->support() == count || is_categorical(density->support()))
    refuse("it is a density of counts or levels", "write one of continuous numbers, such as normal(0, 1)");
  if (prior.prior == nullptr) refuse("it has no derivatives by its argument", "write another, such as normal(0, 1)");
  if (density->joint() && (parameter.shape == Shape::scalar || parameter.shape == Shape::square))
    refuse("it is a density of a vector", "write a density of one number, which applies to each");
  if (const Domain points = prior.prior->point_domain(); points != real && points != parameter.domain)
    refuse(fmt::format("it is a density of {}", describe(points)),
           "write a density of one number, which applies to each");
  if (density->joint()) return;

  const Bounds own = bounds_of(parameter.domain);
  const Bounds bounds = prior.prior->bounds(prior.values(1));
  if (std::isnan(bounds.lower) || std::isnan(bounds.upper))
    refuse("its bounds cannot be learned", fmt::format("give them values, as in {}(0, 10)", density.name()));
  if (std::max(own.lower, bounds.lower) >= std::min(own.upper, bounds.upper))
    refuse(fmt::format("it allows no value that is {}", describe(parameter.domain)), "change its bounds");
  if (!is_elementwise(parameter.domain) && (bounds.lower > own.lower || bounds.upper < own.upper))
    refuse(fmt::format("it would bound {}", describe(parameter.domain)), "write a density without bounds");
}

}  // namespace

Values PriorSpec::values(std::size_t size, const State& learned) const {
  std::vector<ColumnInfo> columns;
  for (std::size_t i = 1; i <= size; ++i) columns.push_back({.name = std::to_string(i)});
  Values result;
  for (std::size_t p = 0; p < priors.size(); ++p) {
    const Parameter& parameter = density.plugin.description.parameters[p];
    const std::optional<Constant>& fixed = density.parameters[p].fixed;
    Value& value = result.emplace_back(
        Value{.role = fixed ? Role::fixed : Role::shared, .size = size_of(parameter, columns), .numbers = {}});
    value.numbers = fixed                          ? fixed_numbers(parameter, *fixed, columns)
                    : learned.contains(path_of(p)) ? array_of(learned, path_of(p), value.size)
                                                   : std::vector<double>(value.size, missing_number);
  }
  return result;
}

std::string PriorSpec::path_of(std::size_t parameter) const {
  return path + '.' + density.plugin.description.parameters[parameter].name;
}

bool PriorSpec::learns() const {
  return std::ranges::any_of(density.parameters, [](const Argument& argument) { return !argument.fixed; });
}

std::string PriorSpec::learned_scale() const {
  for (std::size_t p = 0; p < priors.size(); ++p) {
    if (!density.parameters[p].fixed && density.plugin.description.parameters[p].domain != real) return path_of(p);
    if (priors[p] && !priors[p]->learned_scale().empty()) return priors[p]->learned_scale();
  }
  return {};
}

PriorPtr check_prior(const CallChecker& calls, const dsl::Source& source, const dsl::Expression* written,
                     const Parameter& parameter, const std::string& path) {
  if (written == nullptr) return nullptr;
  const auto prior = std::make_shared<PriorSpec>();
  prior->path = path;
  prior->density = calls.check<Density>(*written, PluginKind::density);
  prior->prior = prior->density.plugin.as<Prior>();
  check_fixed_values(source, prior->density);
  for (std::size_t p = 0; p < prior->density.parameters.size(); ++p) {
    const Argument& argument = prior->density.parameters[p];
    if (argument.formula != nullptr) {
      source.fail(argument.formula->span, "a prior cannot depend on columns",
                  "write a number, or give this a prior of its own with '~'");
    }
    prior->priors.push_back(
        check_prior(calls, source, argument.prior, prior->density.plugin.description.parameters[p], prior->path_of(p)));
  }
  pointing_at(source, prior->density, [&] { check_suits(source, *prior, parameter); });
  return prior;
}

}  // namespace gdm
