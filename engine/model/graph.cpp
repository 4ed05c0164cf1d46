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
    for (const Factor& factor : model_.factors) check_along_sequences(factor);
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
    const Domain support = density->support();
    const Kind kind = is_categorical(support) ? Kind::category : support == any_text ? Kind::text : Kind::number;
    Factor factor;
    factor.line = &line;
    std::vector<int> children;
    std::set<int> seen;
    for (const dsl::Expression& column : line.syntax->columns) {
      for (const int child : resolver_.resolve(column, support == any_domain ? std::nullopt : std::optional(kind))) {
        const bool is_allowed = support == any_domain && model_.variables[child].info.kind == Kind::category;
        if (!is_allowed && (!is_counts(child) || !density->takes_counts())) {
          require_kind(child, kind, column.span, fmt::format("'{}' needs {}", density.name(), describe(kind)));
        }
        if (!seen.insert(child).second)
          spec_.fail(column.span, fmt::format("'{}' is listed twice", name(child)), "remove one");
        children.push_back(child);
        model_.variables[child].modelled = true;
        model_.variables[child].per_sequence = line.is_per_sequence();
      }
    }
    for (const dsl::Expression& parent : line.syntax->parents) add_parent(factor, parent);
    add_inputs(factor);
    const auto counts = std::ranges::count_if(children, [&](int child) { return is_counts(child); });
    const bool has_counts = counts > 0;
    if (has_counts && density->joint() && counts < std::ssize(children))
      spec_.fail(line.syntax->columns[0].span, "a set of counts needs a line of its own");
    for (std::size_t c = 0; c < children.size(); c += factor.children.size()) {
      factor.children = density->joint() && !has_counts ? children : std::vector{children[c]};
      for (const int child : factor.children) check_against_earlier_lines(factor, child);
      model_.factors.push_back(factor);
    }
  }

  void add_inputs(Factor& factor) {
    for (const PredictorSpec& predictor : factor.line->predictors) {
      std::ranges::copy(resolver_.resolve(predictor.call.columns, std::nullopt), std::back_inserter(factor.inputs));
      factor.input_ends.push_back(static_cast<int>(factor.inputs.size()));
    }
    for (const OffsetSpec& offset : factor.line->offsets) {
      const std::vector<int> ids = resolver_.resolve(*offset.syntax, Kind::number);
      if (ids.size() != 1)
        spec_.fail(offset.syntax->span, "this must be one column, but stands for several",
                   "to learn a weight for each, put it inside linear(...)");
      require_kind(ids[0], Kind::number, offset.syntax->span, "a parameter or an offset needs a number");
      factor.inputs.push_back(ids[0]);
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
      for (std::size_t i = 0; i < factor.inputs.size(); ++i) check_input(factor, i, modelled);
    }
  }

  void check_input(const Factor& factor, std::size_t place, const std::map<std::string, int>& modelled) const {
    const int input = factor.inputs[place];
    const auto predictor =
        std::ranges::upper_bound(factor.input_ends, static_cast<int>(place)) - factor.input_ends.begin();
    const dsl::Span span =
        predictor < std::ssize(factor.input_ends)
            ? factor.line->predictors[predictor].call.syntax->span
            : factor.line->offsets[place + factor.offsets().size() - factor.inputs.size()].syntax->span;
    for (const int source : model_.origins(input)) {
      for (const int child : factor.children) {
        if (source == child)
          spec_.fail(span, fmt::format("'{}' cannot be predicted from itself", name(source)),
                     "remove it from the inputs");
        if (std::ranges::count(model_.names(model_.sources(child)), name(source)) == 0 ||
            model_.sources(child).size() > 1)
          continue;
        spec_.fail(span, fmt::format("'{}' cannot be predicted from itself", name(source)),
                   "remove it from the inputs");
      }
    }
    for (const int id : model_.origins(input)) {
      const Variable& origin = model_.variables[id];
      if (origin.origin == Variable::Origin::latent) {
        spec_.fail(span, fmt::format("'{}' is latent, so it cannot be an input", name(id)),
                   fmt::format("make it a parent, as in {} | {} ~ ...", name(factor.children[0]), name(id)));
      }
      if (origin.modelled ? origin.info.kind != Kind::counts : !modelled.contains(name(id))) continue;
      spec_.fail(span,
                 origin.modelled
                     ? fmt::format("'{}' has a '~' line, and such a set of counts cannot be an input", name(id))
                     : fmt::format("'{}' is {} here, but not on its own line", name(id), describe(origin.info.kind)),
                 origin.modelled ? "remove that line, or this input" : "read it in the same way in both");
    }
  }

  void check_along_sequences(const Factor& factor) const {
    const Line& line = *factor.line;
    const int child = factor.children[0];
    const dsl::Span span = line.syntax->span;
    if (line.is_per_sequence() != model_.variables[child].per_sequence)
      spec_.fail(span, fmt::format("only some of the lines for '{}' say 'per sequence'", name(child)),
                 "add it to all of them");
    for (const int parent : factor.parents) {
      if (!line.is_per_sequence() || model_.variables[parent].per_sequence || !model_.variables[parent].modelled)
        continue;
      spec_.fail(span,
                 fmt::format("'{}' is drawn once for each sequence, but its parent '{}' for each row", name(child),
                             name(parent)),
                 "declare that per sequence too");
    }
    if (line.chain() != nullptr && (!factor.conditions.empty() || model_.factors_of(child).size() > 1))
      spec_.fail(span, fmt::format("a chain cannot share '{}' with lines for single levels", name(child)),
                 "give it one line");
    if (line.is_field() && model_.variables[child].parent)
      spec_.fail(
          span,
          fmt::format("'{}' is predicted by '{}', so it cannot be a parent", name(child), factor.density().name()),
          "make its children inputs instead");
    const auto is_latent = [&](int id) { return model_.variables[id].origin == Variable::Origin::latent; };
    if (line.grows() && (line.is_latent() || std::ranges::any_of(factor.parents, is_latent)))
      spec_.fail(span, "a predictor that grows by itself cannot learn from latent levels",
                 "use one that learns from gradients, such as linear");
  }

  /// For each variable with a line, its parents and the variables with a line that its inputs follow from.
  [[nodiscard]] std::vector<std::set<int>> dependencies() const {
    std::vector<std::set<int>> all(model_.variables.size());
    for (const Factor& factor : model_.factors) {
      std::set<int> own(factor.parents.begin(), factor.parents.end());
      for (const int input : factor.inputs) {
        for (const int id : model_.origins(input)) {
          if (model_.variables[id].modelled) own.insert(id);
        }
      }
      for (const int child : factor.children) all[child].insert(own.begin(), own.end());
    }
    return all;
  }

  void sort_variables() {
    const auto size = static_cast<int>(model_.variables.size());
    const std::vector<std::set<int>> above = dependencies();
    std::vector<std::vector<int>> children(size);
    std::vector<std::size_t> waiting(size);
    for (int id = 0; id < size; ++id) {
      waiting[id] = above[id].size();
      for (const int parent : above[id]) children[parent].push_back(id);
      if (waiting[id] == 0) model_.order.push_back(id);
    }
    for (std::size_t done = 0; done < model_.order.size(); ++done) {
      for (const int child : children[model_.order[done]]) {
        if (--waiting[child] == 0) model_.order.push_back(child);
      }
    }
    if (std::ssize(model_.order) < size) fail_cycle(above, waiting);
  }

  /// Follows parents that are still waiting until one repeats.
  [[noreturn]] void fail_cycle(const std::vector<std::set<int>>& above, const std::vector<std::size_t>& waiting) const {
    std::vector<int> path;
    auto at = static_cast<int>(std::ranges::find_if(waiting, [](std::size_t n) { return n > 0; }) - waiting.begin());
    while (std::ranges::find(path, at) == path.end()) {
      path.push_back(at);
      at = *std::ranges::find_if(above[at], [&](int id) { return waiting[id] > 0; });
    }
    path.erase(path.begin(), std::ranges::find(path, at));
    path.push_back(at);
    const Factor& factor = model_.factors[first_factor_.at(at)];
    const bool by_parent = std::ranges::count(factor.parents, path[1]) > 0;
    const char* links = by_parent ? "parents" : "inputs";
    spec_.fail(by_parent ? factor.line->syntax->parents[0].span : factor.line->density.syntax->span,
               fmt::format("the {} form a cycle: {}", links, fmt::join(model_.names(path), " depends on ")),
               fmt::format("remove one of these {}", links));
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
