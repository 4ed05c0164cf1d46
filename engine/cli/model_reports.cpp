#include <fmt/format.h>

#include <gdm/insight.hpp>

#include "cli/grid.hpp"
#include "cli/reports.hpp"
#include "dsl/parse.hpp"
#include "dsl/suggest.hpp"
#include "model/parameters.hpp"
#include "model/regression.hpp"
#include "study/boundary.hpp"
#include "train/posterior_draws.hpp"

namespace gdm::cli {
namespace {

std::string spell(const Model& model, const std::vector<int>& ids) {
  std::vector<std::string> names;
  std::set<int> seen;
  for (const int id : ids) {
    const Variable& variable = model.variables[id];
    if (!seen.insert(id).second) continue;
    names.push_back(variable.origin == Variable::Origin::derived ? variable.info.name
                                                                 : dsl::spell_name(variable.info.name));
  }
  return dsl::list_names(names, 40);
}

/// A line of the model with its lists resolved. `factors` are some or all of its factors.
std::string resolved_line(const Model& model, std::span<const Factor> factors) {
  const Factor& first = factors.front();
  std::vector<int> children;
  std::map<std::string, double> settings;
  for (const Factor& factor : factors) {
    children.insert(children.end(), factor.children.begin(), factor.children.end());
    settings.insert(factor.settings.begin(), factor.settings.end());
  }
  std::vector<std::string> parents;
  for (const int parent : first.parents) {
    parents.push_back(spell(model, {parent}));
    for (const auto& [variable, level] : first.conditions) {
      if (variable == parent) parents.back() += " = \"" + level->text + '"';
    }
  }
  const dsl::Source& source = model.spec->program.source;
  const std::string_view call = source.at(first.line->density.syntax->span);
  std::string text = fmt::format("{}{}{}{} ~ {}",
                                 first.line->is_per_sequence() ? "per sequence "
                                 : first.line->is_latent()     ? "latent "
                                                               : "",
                                 spell(model, children), parents.empty() ? "" : " | ", fmt::join(parents, ", "),
                                 call.size() <= 120 ? std::string(call) : first.density().name() + "(...)");
  for (const auto& [name, value] : settings) text += fmt::format("  [{} = {:.4g}]", name, value);
  if (!first.predictors.empty())
    text += "\n    inputs: " + (first.inputs.empty() ? "none" : spell(model, first.inputs));
  return text;
}

/// Calls `visit` with the factors of each line in turn.
void for_each_line(const Model& model, const std::function<void(std::span<const Factor>)>& visit) {
  for (auto first = model.factors.begin(); first != model.factors.end();) {
    const auto end =
        std::find_if(first, model.factors.end(), [&](const Factor& factor) { return factor.line != first->line; });
    visit({std::exchange(first, end), end});
  }
}

/// Lays numbers out with one row and one column for each label, in the order of their first appearance.
class Pivot {
 public:
  void put(const std::vector<std::string>& row, const std::string& column, double number,
           const char* format = "{:.6g}") {
    const auto [r, new_row] = rows_.try_emplace(row, grid_.size());
    if (new_row) grid_.push_back(row);
    const std::size_t c = columns_.try_emplace(column, row.size() + columns_.size()).first->second;
    labels_ = row.size();
    for (const std::size_t line : {std::size_t{0}, r->second}) grid_[line].resize(std::max(grid_[line].size(), c + 1));
    grid_[0][c] = column;
    grid_[r->second][c] = fmt::format(fmt::runtime(format), number);
  }

  [[nodiscard]] std::string text() const {
    Grid grid = grid_;
    std::size_t labels = labels_;
    for (std::size_t c = labels_; c-- > 0;) {
      if (!std::ranges::all_of(grid, [&](const auto& row) { return row[c].empty(); })) continue;
      for (auto& row : grid) row.erase(row.begin() + static_cast<std::ptrdiff_t>(c));
      --labels;
    }
    if (std::ranges::all_of(grid[0], &std::string::empty)) grid.erase(grid.begin());
    return align(grid, labels);
  }

 private:
  Grid grid_ = Grid(1);
  std::size_t labels_ = 0;
  std::map<std::vector<std::string>, std::size_t> rows_;
  std::map<std::string, std::size_t> columns_;
};

std::string headline(const Model& model) {
  const FitRecord& record = model.record;
  const std::string fitted = "Fitted " + counted(record.rows, "row");
  if (record.method.empty()) return fitted + " in closed form.\n";
  if (record.iterations == 0 && record.draws == 0 && record.termination == Termination::converged)
    return fmt::format("{} by {}.\n", fitted, record.method);
  constexpr std::array<std::string_view, 4> endings = {"converged", "NOT converged: iteration limit",
                                                       "NOT converged: stalled", "stopped by a hook"};
  const std::string_view ending = endings[static_cast<int>(record.termination)];
  if (record.draws == 0)
    return fmt::format("{} by {} in {} ({}).\n", fitted, record.method, counted(record.iterations, "iteration"),
                       ending);
  return fmt::format("{} by {}: {}{}{}.\n", fitted, record.method, counted(record.draws, "draw"),
                     record.chains > 0 ? " in " + counted(record.chains, "chain") : "",
                     record.termination != Termination::converged ? fmt::format(" ({})", ending) : "");
}

std::string quality(const Model& model) {
  const FitRecord& record = model.record;
  std::string text;
  if (record.log_likelihood) {
    const InformationCriteria criteria(*record.log_likelihood, record.parameters, record.weight);
    text = fmt::format("Log-likelihood {:.8g} with {}; AIC {:.8g}, BIC {:.8g}.\n", *record.log_likelihood,
                       counted(record.parameters, "parameter"), criteria.aic, criteria.bic);
  }
  if (record.chains > 0) {
    const ChainSummary chains = summarise_chains(model);
    text += fmt::format("R-hat at most {:.3f}; ESS at least {:.0f} in the bulk and {:.0f} in the tails; {}.\n",
                        chains.r_hat, chains.ess_bulk, chains.ess_tail, counted(record.divergences, "divergence"));
  }
  for (const std::string& warning : posterior_warnings(model)) text += "UNRELIABLE: " + warning + ".\n";
  return text;
}

/// What a factor's density or predictors have to say in their own words, in place of numbers.
std::string own_text(const Model& model, const Factor& factor) {
  const auto* listing = dynamic_cast<const Listing*>(factor.distribution.get());
  std::string text;
  for (const int level : listing != nullptr || factor.regression ? model.shown_order(factor) : std::vector<int>()) {
    std::string lines = listing != nullptr ? listing->text(level) : "";
    for (int k = 0; k < std::ssize(factor.predictors); ++k) {
      const std::string own = factor.regression->function(k, level).text();
      if (!own.empty())
        lines += fmt::format("{}:\n{}", factor.line->parameters()[factor.line->predictors[k].parameter].name, own);
    }
    if (!lines.empty() && !factor.parents.empty())
      lines = model.combination_name(factor, factor.combination(level)) + '\n' + lines;
    for (std::size_t first = 0, end = 0; first < lines.size(); first = end + 1) {
      end = std::min(lines.find('\n', first), lines.size());
      text += "  " + lines.substr(first, end - first) + '\n';
    }
  }
  return text;
}

/// Whether `own_text` covers a row.
bool is_told(const Factor& factor, const ParameterRow& row) {
  if (dynamic_cast<const Listing*>(factor.distribution.get()) != nullptr) return !row.unknown;
  return row.predictor >= 0 && !factor.regression->function(row.predictor, 0).text().empty();
}

/// One row for each number, with all that is known about it.
void put_figures(const Factor& factor, const ParameterRow& row, const std::string& variable, Pivot& pivot) {
  const std::vector<std::string> labels = {variable, row.given, row.parameter, row.term};
  pivot.put(labels, "estimate", row.estimate);
  for (const auto& [name, format] :
       std::initializer_list<std::pair<const char*, const char*>>{{"std_error", "{:.4g}"},
                                                                  {"lower", "{:.4g}"},
                                                                  {"upper", "{:.4g}"},
                                                                  {"r_hat", "{:.3f}"},
                                                                  {"ess_bulk", "{:.0f}"},
                                                                  {"ess_tail", "{:.0f}"}}) {
    if (const double figure = figure_of(factor, row, name); !std::isnan(figure))
      pivot.put(labels, name, figure, format);
  }
}

}  // namespace

std::string fit_summary(const Model& model) {
  std::string text = headline(model);
  for_each_line(model, [&](std::span<const Factor> factors) { text += "  " + resolved_line(model, factors) + '\n'; });
  return text + quality(model);
}

std::string parameters_text(const Model& model) {
  std::string text;
  for_each_line(model, [&](std::span<const Factor> factors) {
    text += (text.empty() ? "" : "\n") + resolved_line(model, factors) + '\n';
    const Factor& first = factors.front();
    const auto is_scalar = [](const Parameter& parameter) {
      return parameter.shape == Shape::scalar || parameter.shape == Shape::opaque;
    };
    const bool scalars = !first.is_regression() && first.layout.columns[0].kind != Kind::counts &&
                         std::ranges::all_of(first.density().description.parameters, is_scalar);
    const bool several = first.children != factors.back().children || first.children.size() > 1;
    const bool has_figures = std::ranges::any_of(
        factors, [](const Factor& factor) { return !factor.figures.empty() || !factor.priors.empty(); });
    Pivot pivot;
    for (const Factor& factor : factors) {
      const std::string told = own_text(model, factor);
      text += told;
      std::map<int, bool> covered;  // by predictor
      const auto is_covered = [&](const ParameterRow& row) {
        if (row.predictor < 0 || !covered.contains(row.predictor)) covered[row.predictor] = is_told(factor, row);
        return covered[row.predictor];
      };
      for (const ParameterRow& row : parameter_rows(model, factor)) {
        if (!told.empty() && is_covered(row)) continue;
        const std::string variable = several ? row.variable : "";
        if (has_figures || (first.is_regression() && first.values.size() > 1)) {
          put_figures(factor, row, variable, pivot);
        } else if (scalars) {
          pivot.put({variable, row.given}, row.parameter, row.estimate);
        } else if (first.line->chain() != nullptr && !first.is_regression()) {
          pivot.put({variable, row.given, row.parameter}, row.term, row.estimate);
        } else if (first.is_regression()) {
          pivot.put({variable, row.given, row.term}, row.parameter, row.estimate);
        } else if (first.children.size() > 1) {
          const bool is_matrix =
              std::ranges::any_of(first.density().description.parameters, [&](const Parameter& parameter) {
                return parameter.shape == Shape::square && parameter.name == row.parameter;
              });
          pivot.put({row.parameter, row.given, is_matrix ? variable : ""}, row.term, row.estimate);
        } else {
          pivot.put({variable, row.parameter, row.term}, row.given, row.estimate);
        }
      }
      if (factor.ignored) text += fmt::format("  {} is left out\n", spell(model, factor.children));
    }
    text += pivot.text();
  });
  return text;
}

std::string parameters_csv(const Model& model, Formulas formulas) {
  std::string text = "variable,given,parameter,term,estimate,std_error,lower,upper\n";
  for (const Factor& factor : model.factors) {
    for (const ParameterRow& row : parameter_rows(model, factor)) {
      for (const std::string* cell : {&row.variable, &row.given, &row.parameter, &row.term})
        text += csv_cell(*cell, formulas) + ',';
      text += fmt::format("{}", row.estimate);
      for (const char* name : {"std_error", "lower", "upper"}) {
        const double figure = figure_of(factor, row, name);
        text += std::isnan(figure) ? "," : fmt::format(",{}", figure);
      }
      text += '\n';
    }
  }
  return text;
}

std::string boundary_text(const Model& model) {
  Pivot pivot;
  for (const BoundaryTerm& term : linear_boundary(model)) pivot.put({term.term}, term.level, term.weight);
  const Variable& target = model.variables[model.target];
  return fmt::format("log-odds against {}={}\n{}", target.info.name, target.info.levels[target.shown_order()[0]],
                     pivot.text());
}

std::string boundary_csv(const Model& model, Formulas formulas) {
  std::string text = "level,term,estimate\n";
  for (const BoundaryTerm& term : linear_boundary(model)) {
    text += fmt::format("{},{},{}\n", csv_cell(term.level, formulas), csv_cell(term.term, formulas), term.weight);
  }
  return text;
}

}  // namespace gdm::cli
