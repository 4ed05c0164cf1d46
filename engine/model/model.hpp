#pragma once

// A model is a graph of factors over variables. It is made in three steps, the same for a fit and for a fitted file:
// `build_graph` finds the variables and factors, the variables get their levels, and `shape_factors` sizes the values.

#include <gdm/density.hpp>

#include "data/table.hpp"
#include "model/spec.hpp"

namespace gdm {

/// The most numbers in all of a model's parameters.
constexpr double most_parameters = 5e8;

struct Variable {
  enum class Origin : std::uint8_t { table, latent, derived };

  ColumnInfo info;
  Origin origin = Origin::table;
  dsl::Span span;  // its first mention
  int derivation = -1;
  bool modelled = false;  // it stands left of a `~`
  bool parent = false;
  bool per_sequence = false;
  /// `info.levels` starts as the levels that the model names. If `closed`, training adds none and keeps their order.
  bool closed = false;
  std::vector<std::string> compared;  // the texts that formulas compare it with
  /// Its levels' shares in training, where no distribution gives them. An unknown level of a parent without a line is
  /// averaged over them; if training had gaps in such a parent, its last level is the empty cell.
  std::vector<double> shares;
  Extent extent;  // in training, of a number that is modelled

  [[nodiscard]] int levels() const { return static_cast<int>(info.levels.size()); }
  /// Its codes in the order in which levels are shown. A latent's levels are named after the fit, so they differ.
  [[nodiscard]] std::vector<int> shown_order() const;
  [[nodiscard]] bool empty_is_level() const { return !info.levels.empty() && info.levels.back().empty(); }
};

/// Variables that are computed from others, by a feature or a formula.
struct Derivation {
  const dsl::Expression* syntax = nullptr;
  const Call<Feature>* feature = nullptr;  // null for a formula
  std::vector<int> inputs;                 // of a formula: its operands that are columns, from left to right
  std::vector<int> outputs;
  State state;
  std::shared_ptr<const Transform> transform;  // null if it shifts

  /// How many rows back its output comes from; 0 for the same row.
  [[nodiscard]] std::int64_t shift() const;
};

class RegressionDistribution;

struct Factor {
  static constexpr int not_here = -1;

  const Line* line = nullptr;
  std::vector<int> children;
  std::vector<int> parents;     // a combination of their levels is a number in which the last changes fastest
  std::vector<int> inputs;      // of each predictor in turn, and then the offsets
  std::vector<int> input_ends;  // by predictor
  std::vector<std::pair<int, const dsl::Expression*>> conditions;  // parent = "level"

  /// The factor's own level for each combination, or `not_here` where another factor serves. Empty if they are equal.
  std::vector<int> level_of;
  std::vector<int> combinations;  // the inverse
  Layout layout;
  Values values;
  std::vector<std::vector<State>> predictors;  // by predictor, then by level unless it is shared
  std::vector<double> offset_means;            // which stand in for missing cells; empty without training rows
  State priors;                                // their learned parameters, by path
  State statistics;                            // for `fit --update`; empty if they do not suffice
  bool ignored = false;                        // its column was empty or constant in training
  std::map<std::string, double> settings;

  /// Under a posterior the values above are its means, and the factor has one of these two.
  std::shared_ptr<const State> draws;  // of each of `learned_arrays` that varies, one draw after another
  State solution;                      // of a method with formulas
  /// By unknown, NaN where there is none: "std_error", "lower", "upper", "r_hat", "ess_bulk", "ess_tail".
  State figures;

  // Made by `bind`.
  std::shared_ptr<const Distribution> distribution;
  std::shared_ptr<const RegressionDistribution> regression;

  [[nodiscard]] const Named<Density>& density() const { return line->density.plugin; }
  [[nodiscard]] bool is_regression() const { return line->is_regression(); }
  /// Null if its density has none for these columns.
  [[nodiscard]] const Response* response() const {
    return layout.columns[0].kind != Kind::counts ? density().as<Response>() : nullptr;
  }
  [[nodiscard]] std::vector<int> inputs_of(int predictor) const {
    return {inputs.begin() + (predictor > 0 ? input_ends[predictor - 1] : 0), inputs.begin() + input_ends[predictor]};
  }
  [[nodiscard]] std::span<const int> offsets() const { return std::span(inputs).last(line->offsets.size()); }
  [[nodiscard]] int combination(int level) const { return combinations.empty() ? level : combinations[level]; }
};

/// What a model was told about its table.
struct Schema {
  std::string name;  // empty if there is no table, and any name is taken to be a column
  std::vector<std::string> header;
  std::function<Kind(const std::string&)> kind_of;  // by its cells
};

struct FitRecord {
  std::int64_t rows = 0;
  double weight = 0;
  std::string method;  // empty for a closed form
  int iterations = 0;
  Termination termination = Termination::converged;
  std::int64_t parameters = 0;           // that were free to vary
  std::optional<double> log_likelihood;  // at its maximum
  int draws = 0;                         // of a posterior, over all chains
  int chains = 0;                        // 0 if the draws are independent
  std::int64_t divergences = 0;
  std::vector<std::string> warnings;  // about the posterior
};

struct Model {
  std::shared_ptr<const Spec> spec;
  std::vector<std::string> header;
  std::map<std::string, Kind> inferred;  // the kinds that came from the cells
  std::vector<Variable> variables;       // a derived one follows its inputs
  std::vector<Derivation> derivations;
  std::vector<Factor> factors;  // in the order of the lines
  std::vector<int> order;       // of the variables, with parents before children
  int target = 0;
  int weight = -1;
  FitRecord record;
  std::shared_ptr<const Model> averaged;  // over the draws, if it has any

  /// Whether it has a chain or a `per sequence` variable, so that a sequence's rows are not independent.
  [[nodiscard]] bool ties_rows() const;
  /// The model that answers questions about rows.
  [[nodiscard]] const Model& predictive() const { return averaged ? *averaged : *this; }
  /// "sex=F, age=old", for one combination of a factor's parents.
  [[nodiscard]] std::string combination_name(const Factor& factor, int combination) const;
  /// The level of each parent in a combination.
  [[nodiscard]] std::vector<int> parent_levels(const Factor& factor, int combination) const;
  /// A factor's levels in the order in which they are shown.
  [[nodiscard]] std::vector<int> shown_order(const Factor& factor) const;
  [[nodiscard]] std::vector<std::string> names(const std::vector<int>& ids) const;
  [[nodiscard]] std::vector<ColumnInfo> infos(const std::vector<int>& ids) const;
  /// The variables that factors use, in their order; and those of them that have no line and follow from none that has.
  [[nodiscard]] std::vector<int> used() const;
  [[nodiscard]] std::vector<int> inputs() const;
  /// What must be given to set those: their origins without a line.
  [[nodiscard]] std::vector<int> needs(int input) const;
  /// The positions of the factors that a variable is a child of.
  [[nodiscard]] std::vector<int> factors_of(int variable) const;
  /// The variable of this name, preferring one that factors use.
  [[nodiscard]] std::optional<int> find(std::string_view name) const;
  /// The table's columns that a variable is computed from, or the variable itself.
  [[nodiscard]] std::vector<int> sources(int variable) const;
  /// The same, but it stops at the variables that have a line, and at those from other rows.
  [[nodiscard]] std::vector<int> origins(int variable) const;
};

/// Throws `dsl::Diagnostic`, as do the next two.
Model build_graph(std::shared_ptr<const Spec> spec, const Schema& schema);

/// Once the variables have their levels: sets each factor's levels, layout and fixed values.
void shape_factors(Model& model);

/// Once a factor has its values: makes its distribution.
void bind(const Model& model, Factor& factor);

/// A factor's distribution, with whatever it does not implement worked out from its density.
std::shared_ptr<const Distribution> completed_distribution(const Model& model, const Factor& factor);

/// Whether the factor has anything that is not fixed.
bool learns(const Factor& factor);

}  // namespace gdm
