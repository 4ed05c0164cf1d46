// Builds a model's variables and factors from its lines, and checks that they form an acyclic graph.

#include <fmt/format.h>

#include "dsl/suggest.hpp"
#include "model/model.hpp"
#include "model/resolver.hpp"

namespace gdm {
namespace {

using Syntax = dsl::Expression::Kind;

class GraphBuilder {
 public:
  GraphBuilder(Model& model, const Schema& schema) : model_(model), spec_(*model.spec), resolver_(model, schema) {}

  void build() {
    for (const Line& line : spec_.lines) {
      add_factors(line);
      if (model_.factors.empty())
        spec_.fail(line.syntax->columns[0].span, "the first '~' line names the target, but this matches no column");
    }
    model_.target = model_.factors[0].children[0];
    if (spec_.weight != nullptr) {
      model_.weight = resolver_.resolve(*spec_.weight, Kind::number).at(0);
      require_kind(model_.weight, Kind::number, spec_.weight->span, "a weight must be a number");
    }
    check_roles();
    sort_variables();
  }

 private:
  [[nodiscard]] const std::string& name(int variable) const { return model_.variables[variable].info.name; }

  [[nodiscard]] bool is_counts(int variable) const { return model_.variables[variable].info.kind == Kind::counts; }

  void require_kind(int variable, Kind kind, dsl::Span span, std::string_view rule) const {
    const Kind found = model_.variables[variable].info.kind;
    if (found == kind) return;
    spec_.fail(span, fmt::format("{}, but '{}' is {}", rule, name(variable), describe(found)),
               found == Kind::number && kind == Kind::category ? "bins(...) makes a category of a number" : "");
  }

  void add_factors(const Line& line) {
    const Named<Density>& density = line.density.plugin;
    const Kind kind = is_categorical(density->support()) ? Kind::category : Kind::number;
    Factor factor;
    factor.line = &line;
    std::vector<int> children;
    std::set<int> seen;
    for (const dsl::Expression& column : line.syntax->columns) {
      for (const int child : resolver_.resolve(column, kind)) {
        if (!is_counts(child) || !density->takes_counts()) {
          require_kind(child, kind, column.span, fmt::format("'{}' needs {}", density.name(), describe(kind)));
        }
        if (!seen.insert(child).second)
          spec_.fail(column.span, fmt::format("'{}' is listed twice", name(child)), "remove one");
        children.push_back(child);
        model_.variables[child].modelled = true;
      }
    }
    for (const dsl::Expression& parent : line.syntax->parents) add_parent(factor, parent);
    if (line.regression) factor.inputs = resolver_.resolve(line.regression->predictor.columns, std::nullopt);
    const auto counts = std::ranges::count_if(children, [&](int child) { return is_counts(child); });
    const bool has_counts = counts > 0;
    if (has_counts && (line.regression || (density->joint() && counts < std::ssize(children)))) {
      spec_.fail(line.syntax->columns[0].span, "a set of counts needs a line of its own, without a predictor");
    }
    for (std::size_t c = 0; c < children.size(); c += factor.children.size()) {
      factor.children = density->joint() && !has_counts ? children : std::vector{children[c]};
      for (const int child : factor.children) check_against_earlier_lines(factor, child);
      model_.factors.push_back(factor);
    }
  }

  void add_parent(Factor& factor, const dsl::Expression& written) {
    const bool has_level = written.kind == Syntax::named;
    dsl::Expression bare_name;
    bare_name.span = written.head;
    bare_name.text = written.text;
    bare_name.quoted = true;
    for (const int parent : resolver_.resolve(has_level ? bare_name : written, Kind::category)) {
      require_kind(parent, Kind::category, written.span, "a parent must be a category");
      if (std::ranges::find(factor.parents, parent) != factor.parents.end()) {
        spec_.fail(written.span, fmt::format("'{}' is listed twice", name(parent)), "remove one");
      }
      factor.parents.push_back(parent);
      model_.variables[parent].parent = true;
      if (!has_level) continue;
      const dsl::Expression& level = written.items[0];
      if (level.kind != Syntax::string && !is_name(level))
        spec_.fail(level.span, "expected a level here", "write it in quotes: sex = \"F\"");
      factor.conditions.emplace_back(parent, &level);
    }
  }

  /// A variable may have several lines only if they have the same parents and at most one is general.
  void check_against_earlier_lines(Factor& factor, int child) {
    const dsl::Span span = factor.line->syntax->columns[0].span;
    const auto [entry, is_first] = first_factor_.try_emplace(child, model_.factors.size());
    const Factor& first = is_first ? factor : model_.factors[entry->second];
    if (factor.conditions.empty()) {
      const auto [general, is_only] = general_line_.emplace(child, factor.line);
      if (!is_only) {
        spec_.fail(span,
                   fmt::format("'{}' already has a density, on line {}", name(child),
                               spec_.program.source.line_of(general->second->syntax->span)),
                   "remove one, or write this line for a single level, as in x | parent = \"level\"");
      }
    }
    if (!std::ranges::is_permutation(factor.parents, first.parents)) {
      spec_.fail(span, fmt::format("the lines for '{}' must name the same parents", name(child)),
                 fmt::format("line {} has {}", spec_.program.source.line_of(first.line->syntax->span),
                             first.parents.empty() ? "none" : dsl::list_names(model_.names(first.parents))));
    }
    factor.parents = first.parents;
  }

  void check_roles() const {
    std::map<std::string, int> modelled;
    for (int id = 0; id < std::ssize(model_.variables); ++id) {
      const Variable& variable = model_.variables[id];
      if (!variable.modelled || variable.origin == Variable::Origin::derived) continue;
      if (!modelled.emplace(variable.info.name, id).second) {
        spec_.fail(variable.span, fmt::format("'{}' has a density both as a number and as a category", name(id)),
                   "remove one");
      }
    }
    for (const Variable& variable : model_.variables) {
      if (variable.parent && !variable.modelled && modelled.contains(variable.info.name)) {
        spec_.fail(variable.span,
                   fmt::format("a parent must be a category, but '{}' has the density of a number", variable.info.name),
                   "bins(...) makes a category of a number");
      }
    }
    for (const Factor& factor : model_.factors) {
      for (const int child : factor.children) {
        if (factor.children.size() == 1 || !model_.variables[child].parent) continue;
        spec_.fail(factor.line->syntax->span,
                   fmt::format("'{}' is modelled jointly with other columns, so it cannot be a parent", name(child)),
                   "give it a line of its own");
      }
      for (const int input : factor.inputs) {
        std::vector<int> used = model_.sources(input);
        used.push_back(input);
        for (const int id : used) {
          if (model_.variables[id].modelled || modelled.contains(name(id))) fail_modelled_input(factor, id);
        }
      }
    }
  }

  [[noreturn]] void fail_modelled_input(const Factor& factor, int input) const {
    const dsl::Span span = factor.line->regression->predictor.syntax->span;
    if (name(input) == name(factor.children[0])) {
      spec_.fail(span, fmt::format("'{}' cannot be predicted from itself", name(input)), "remove it from the inputs");
    }
    spec_.fail(span,
               fmt::format("'{}' has a '~' line, and such an input to a predictor is not supported yet", name(input)),
               "remove that line, or this input");
  }

  void sort_variables() {
    const auto size = static_cast<int>(model_.variables.size());
    std::vector<std::vector<int>> children(size);
    std::vector<std::size_t> waiting(size);
    for (const auto& [child, factor] : first_factor_) {
      waiting[child] = model_.factors[factor].parents.size();
      for (const int parent : model_.factors[factor].parents) children[parent].push_back(child);
    }
    for (int id = 0; id < size; ++id) {
      if (waiting[id] == 0) model_.order.push_back(id);
    }
    for (std::size_t done = 0; done < model_.order.size(); ++done) {
      for (const int child : children[model_.order[done]]) {
        if (--waiting[child] == 0) model_.order.push_back(child);
      }
    }
    if (std::ssize(model_.order) < size) fail_cycle(waiting);
  }

  /// Follows parents that are still waiting until one repeats.
  [[noreturn]] void fail_cycle(const std::vector<std::size_t>& waiting) const {
    std::vector<int> path;
    auto at = static_cast<int>(std::ranges::find_if(waiting, [](std::size_t n) { return n > 0; }) - waiting.begin());
    while (std::ranges::find(path, at) == path.end()) {
      path.push_back(at);
      at = *std::ranges::find_if(model_.factors[first_factor_.at(at)].parents, [&](int id) { return waiting[id] > 0; });
    }
    path.erase(path.begin(), std::ranges::find(path, at));
    path.push_back(at);
    spec_.fail(model_.factors[first_factor_.at(at)].line->syntax->parents[0].span,
               fmt::format("the parents form a cycle: {}", fmt::join(model_.names(path), " depends on ")),
               "remove one of these parents");
  }

  Model& model_;
  const Spec& spec_;
  Resolver resolver_;
  std::map<int, std::size_t> first_factor_;
  std::map<int, const Line*> general_line_;
};

}  // namespace

Model build_graph(std::shared_ptr<const Spec> spec, const Schema& schema) {
  Model model;
  model.spec = std::move(spec);
  model.header = schema.header;
  GraphBuilder(model, schema).build();
  return model;
}

}  // namespace gdm
