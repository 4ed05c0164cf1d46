#include "model/resolver.hpp"

#include <fmt/format.h>

#include <numeric>

#include "model/formula.hpp"

namespace gdm {

using Syntax = dsl::Expression::Kind;

std::string_view describe(Kind kind) {
  return std::array{"a number", "a category", "a text", "a set of counts"}[static_cast<int>(kind)];
}

Resolver::Resolver(Model& model, const Schema& schema) : model_(model), spec_(*model.spec), lists_(model, schema) {
  const auto require_new = [&](const dsl::Expression& name) {
    if (!lists_.in_header(name.text)) return;
    spec_.fail(name.span, fmt::format("{} already has a column '{}'", schema.name, name.text), "choose another name");
  };
  for (const auto& [name, statement] : spec_.lets) require_new(statement->columns[0]);
  for (const Line& line : spec_.lines) {
    for (const dsl::Expression& column : line.syntax->columns) {
      if (is_name(column) && is_categorical(line.density.plugin->support())) categories_.insert(column.text);
    }
    const dsl::Expression& name = line.syntax->columns[0];
    if (!line.is_latent() || latents_.contains(name.text)) continue;
    require_new(name);
    if (spec_.lets.contains(name.text))
      spec_.fail(name.span, fmt::format("'{}' is defined twice", name.text), "rename one");
    latents_[name.text] = add(
        {.info = {.name = name.text, .kind = Kind::category}, .origin = Variable::Origin::latent, .span = name.span});
  }
}

std::vector<int> Resolver::resolve(const std::vector<const dsl::Expression*>& items, std::optional<Kind> wanted) {
  std::vector<int> ids;
  std::set<int> seen;
  for (const dsl::Expression* item : items) {
    std::ranges::copy_if(resolve(*item, wanted), std::back_inserter(ids),
                         [&](int id) { return seen.insert(id).second; });
  }
  return ids;
}

std::vector<int> Resolver::resolve(const dsl::Expression& item, std::optional<Kind> wanted) {
  if (is_name(item)) return named(item.text, item, wanted);
  if (item.kind == Syntax::chain || item.kind == Syntax::unary) return {formula(item, wanted)};
  if (item.kind == Syntax::call && !is_pattern(item)) return feature(item, wanted);
  if (!is_pattern(item)) {
    spec_.fail(item.span, "expected a column here",
               item.kind == Syntax::string ? fmt::format("a column's name goes in backticks: `{}`", item.text) : "");
  }
  const auto first_new = std::ssize(model_.variables);
  std::vector<int> ids;
  for (const std::string& name : lists_.expand(item))
    std::ranges::copy(named(name, item, wanted), std::back_inserter(ids));

  // A pattern's order is the file's, which must change nothing; so its copies give way to the shorter name.
  std::vector<int> by_name(model_.variables.size() - first_new);
  std::iota(by_name.begin(), by_name.end(), first_new);
  std::ranges::sort(by_name, {}, [&](int id) {
    const std::string_view name = model_.variables[id].info.name;
    return std::pair(name.size(), name);
  });
  for (int rank = 0; rank < std::ssize(by_name); ++rank) {
    model_.variables[by_name[rank]].info.precedence = static_cast<int>(first_new) + rank;
  }
  return ids;
}

std::vector<int> Resolver::named(const std::string& name, const dsl::Expression& item, std::optional<Kind> wanted) {
  if (const auto latent = latents_.find(name); latent != latents_.end()) return {latent->second};
  if (const auto statement = spec_.lets.find(name); statement != spec_.lets.end())
    return let(*statement->second, wanted);
  if (is_name(item)) lists_.expand(item);  // it must exist
  const Kind kind = wanted ? *wanted : categories_.contains(name) ? Kind::category : lists_.kind_of(name);
  const auto [entry, is_new] = columns_.try_emplace({name, kind});
  if (is_new) entry->second = add({.info = {.name = name, .kind = kind}, .span = item.span});
  return {entry->second};
}

std::vector<int> Resolver::let(const dsl::Statement& statement, std::optional<Kind> wanted) {
  constexpr std::size_t longest_chain = 100;
  const dsl::Expression& name = statement.columns[0];
  if (const auto known = lets_.find({name.text, wanted}); known != lets_.end()) return known->second;
  if (std::ranges::find(open_lets_, name.text) != open_lets_.end()) {
    spec_.fail(name.span, fmt::format("'{}' is defined in terms of itself", name.text));
  }
  if (open_lets_.size() == longest_chain)
    spec_.fail(name.span, "these definitions are nested too deeply", "the limit is 100 levels");
  const auto first_new = std::ssize(model_.variables);
  open_lets_.push_back(name.text);
  const dsl::Expression& value = *statement.value;
  const std::vector<int> ids =
      value.kind == Syntax::number ? std::vector{formula(value, wanted)} : resolve(value, wanted);
  open_lets_.pop_back();
  if (ids.size() == 1 && ids[0] >= first_new && model_.variables[ids[0]].origin == Variable::Origin::derived) {
    model_.variables[ids[0]].info.name = name.text;
  }
  return lets_[{name.text, wanted}] = ids;
}

std::vector<int> Resolver::feature(const dsl::Expression& item, std::optional<Kind> wanted) {
  const Call<Feature>& call = spec_.features.at(&item);
  const std::optional<Kind> reads = call.plugin->reads();
  const std::vector<int> inputs = resolve(call.columns, call.plugin.as<Shifting>() != nullptr ? wanted : reads);
  for (const int input : inputs) {
    const Variable& variable = model_.variables[input];
    if (variable.origin == Variable::Origin::latent) {
      spec_.fail(item.span, fmt::format("'{}' is latent, so nothing can be computed from it", variable.info.name));
    }
    if (reads && variable.info.kind != reads) {
      spec_.fail(item.span, fmt::format("'{}' needs {}, but '{}' is {}", item.text, describe(*reads),
                                        variable.info.name, describe(variable.info.kind)));
    }
  }
  if (call.plugin->joint()) return apply(call, inputs, wanted);
  std::vector<int> ids;
  for (const int input : inputs) std::ranges::copy(apply(call, {input}, wanted), std::back_inserter(ids));
  return ids;
}

std::vector<int> Resolver::apply(const Call<Feature>& call, const std::vector<int>& inputs,
                                 std::optional<Kind> wanted) {
  const FeatureLayout layout{.inputs = model_.infos(inputs), .outputs = {}, .options = call.options};
  std::vector<ColumnInfo> outputs =
      pointing_at(spec_.program.source, call, [&] { return call.plugin->outputs(layout, wanted); });
  if (outputs.size() == 1 && outputs[0].name == layout.inputs[0].name) {
    Variable& itself = model_.variables[inputs[0]];
    if (!outputs[0].levels.empty()) {
      itself.info.levels = outputs[0].levels;
      itself.closed = true;
    }
    return inputs;
  }
  std::string key = fmt::format("{}({})", call.plugin.name(), fmt::join(inputs, ","));
  for (const auto& [name, value] : call.options.written) {
    key += name + '=' + value.text;
    for (const Constant& item : value.items) key += item.text + ',';
  }
  for (ColumnInfo& output : outputs) output.precedence = layout.inputs[0].precedence;
  return derive(key, {.syntax = call.syntax, .feature = &call, .inputs = inputs}, std::move(outputs));
}

int Resolver::formula(const dsl::Expression& item, std::optional<Kind> wanted) {
  std::vector<int> inputs;
  collect_operands(item, inputs);
  ColumnInfo output{.name = std::string(spec_.program.source.at(item.span)),
                    .precedence = static_cast<int>(model_.variables.size())};
  if (wanted == Kind::category && is_condition(item)) {
    output.kind = Kind::category;
    output.levels = {"0", "1"};
  }
  std::string key = fmt::format("{}:{}", fmt::join(inputs, ","), output.name);
  std::erase(key, ' ');
  return derive(key, {.syntax = &item, .inputs = inputs}, {output})[0];
}

void Resolver::collect_operands(const dsl::Expression& item, std::vector<int>& inputs) {
  for_each_operand(
      spec_.program.source, item, [&](const dsl::Expression& operand, const std::vector<std::string>& levels) {
        const Kind kind = levels.empty() ? Kind::number : Kind::category;
        const std::vector<int> ids = resolve(operand, kind);
        if (ids.size() != 1) spec_.fail(operand.span, "a formula works on single columns, but this stands for several");
        Variable& variable = model_.variables[ids[0]];
        if (variable.info.kind != kind || variable.origin == Variable::Origin::latent) {
          spec_.fail(operand.span, fmt::format("this formula needs {} from the table here", describe(kind)));
        }
        variable.compared.insert(variable.compared.end(), levels.begin(), levels.end());
        inputs.push_back(ids[0]);
      });
}

std::vector<int> Resolver::derive(const std::string& key, Derivation derivation, std::vector<ColumnInfo> outputs) {
  const auto [entry, is_new] = derived_.try_emplace(fmt::format("{} as {}", key, describe(outputs.at(0).kind)));
  if (!is_new) return entry->second;
  for (ColumnInfo& output : outputs) {
    const int precedence = output.precedence;
    derivation.outputs.push_back(add({.info = std::move(output),
                                      .origin = Variable::Origin::derived,
                                      .span = derivation.syntax->span,
                                      .derivation = static_cast<int>(model_.derivations.size())}));
    model_.variables.back().info.precedence = precedence;
    model_.variables.back().info.computed = derivation.feature == nullptr || derivation.feature->plugin->joint();
  }
  return entry->second = model_.derivations.emplace_back(std::move(derivation)).outputs;
}

int Resolver::add(Variable variable) {
  const auto id = static_cast<int>(model_.variables.size());
  variable.info.precedence = id;
  model_.variables.push_back(std::move(variable));
  return id;
}

}  // namespace gdm
