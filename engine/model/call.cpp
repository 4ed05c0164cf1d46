#include "model/call.hpp"

#include <fmt/format.h>

#include "dsl/suggest.hpp"
#include "model/constants.hpp"

namespace gdm {

using Syntax = dsl::Expression::Kind;

const Registry::Entry& CallChecker::look_up(const dsl::Expression& call, PluginKind kind) const {
  if (const Registry::Entry* entry = registry_.find(kind, call.text)) return *entry;
  if (call.text == "tune") source_.fail(call.head, "tune(...) is not supported yet", "write one value");
  for (const Registry::Entry& other : registry_.entries()) {
    if (other.description.name != call.text) continue;
    source_.fail(call.head,
                 fmt::format("'{}' is a {}, but a {} is needed here", call.text, singular(other.kind), singular(kind)),
                 fmt::format("the {} are {}", plural(kind), dsl::list_names(registry_.names(kind), 30)));
  }
  std::string remedy = dsl::suggest(call.text, registry_.names(kind), plural(kind));
  if (!dsl::nearest(call.text, registry_.names(kind))) remedy += "; --plugins DIR adds more";
  for (const std::string& fault : registry_.faults()) remedy += "\n      = " + fault;
  source_.fail(call.head,
               fmt::format("unknown {} '{}': it is not supported by any loaded plugin", singular(kind), call.text),
               remedy);
}

Registry::Entry CallChecker::in_form_of(const dsl::Expression& call, Registry::Entry entry) {
  const auto* density = dynamic_cast<const Density*>(entry.plugin);
  if (density == nullptr || density->alternative() == nullptr) return entry;
  const Description other = density->alternative()->describe();
  for (const dsl::Expression& item : call.items) {
    const auto is_named = [&](const Parameter& parameter) {
      return (item.kind == Syntax::shared ? item.items[0] : item).text == parameter.name;
    };
    if (std::ranges::any_of(other.parameters, is_named) &&
        std::ranges::none_of(entry.description.parameters, is_named)) {
      entry.plugin = density->alternative();
      entry.description = other;
    }
  }
  return entry;
}

Arguments CallChecker::arguments(const dsl::Expression& call, const Registry::Entry& entry,
                                 const std::vector<Option>& extra) const {
  const std::vector<Parameter>& parameters = entry.description.parameters;
  std::vector<Option> options = entry.description.options;
  options.insert(options.end(), extra.begin(), extra.end());
  std::vector<std::string> names;
  for (const Parameter& parameter : parameters) names.emplace_back(parameter.name);
  for (const Option& option : options) names.push_back(option.name);
  const bool takes_columns = entry.kind == PluginKind::predictor || entry.kind == PluginKind::feature;

  Arguments result;
  result.syntax = &call;
  result.parameters.resize(parameters.size());
  std::size_t position = 0;
  for (const dsl::Expression& item : call.items) {
    const bool shared = item.kind == Syntax::shared;
    const dsl::Expression& written = shared ? item.items[0] : item;
    const bool has_name = shared || written.kind == Syntax::named || written.kind == Syntax::prior;
    // A number after a feature's columns is its first option.
    const bool is_option = !has_name && entry.kind == PluginKind::feature && !options.empty() &&
                           !result.columns.empty() && (item.kind == Syntax::number || item.kind == Syntax::unary) &&
                           constant_of(source_, item);
    if (!has_name && takes_columns && !is_option) {
      result.columns.push_back(&item);
      continue;
    }
    const std::size_t index = has_name    ? std::ranges::find(names, written.text) - names.begin()
                              : is_option ? parameters.size()
                                          : position++;
    if (!has_name && !is_option && index >= parameters.size()) {
      source_.fail(item.span,
                   fmt::format("'{}' takes {} by position", call.text,
                               parameters.empty() ? "no values" : fmt::format("only {}", parameters.size())),
                   names.empty() ? "" : fmt::format("its arguments are {}", dsl::list_names(names)));
    }
    if (index == names.size()) {
      source_.fail(written.head, fmt::format("'{}' has no argument '{}'", call.text, written.text),
                   dsl::suggest(written.text, names, "arguments"));
    }
    if (index < parameters.size() && parameters[index].shape == Shape::opaque) {
      source_.fail(item.span, fmt::format("'{}' is always learned", names[index]), "remove this argument");
    }
    if (!result.spans.emplace(names[index], item.span).second) {
      source_.fail(item.span, fmt::format("'{}' is given twice", names[index]), "remove one");
    }
    const dsl::Expression& value = has_name && !written.items.empty() ? written.items[0] : written;
    if (index < parameters.size()) {
      result.parameters[index].shared = shared;
      if (!shared || written.kind != Syntax::name) set_parameter(result.parameters[index], written, value);
    } else if (shared || written.kind == Syntax::prior) {
      source_.fail(item.span, fmt::format("'{}' is an option, so it is never learned", names[index]),
                   fmt::format("write {} = VALUE", names[index]));
    } else {
      result.options.written[names[index]] = option_value(source_, options[index - parameters.size()], value);
    }
  }
  if (takes_columns && result.columns.empty() && entry.kind == PluginKind::feature) {
    source_.fail(call.span, fmt::format("'{}' needs a column", call.text), fmt::format("write {}(x)", call.text));
  }
  return result;
}

void CallChecker::set_parameter(Argument& argument, const dsl::Expression& written,
                                const dsl::Expression& value) const {
  if (written.kind == Syntax::prior) {
    argument.prior = &value;
    return;
  }
  argument.fixed = constant_of(source_, value);
  if (!argument.fixed) argument.formula = &value;
}

void check_fixed_values(const dsl::Source& source, const Call<Density>& call) {
  pointing_at(source, call, [&] {
    for (std::size_t p = 0; p < call.parameters.size(); ++p) {
      if (call.parameters[p].fixed) check_fixed(call.plugin.description.parameters[p], *call.parameters[p].fixed);
    }
  });
}

}  // namespace gdm
