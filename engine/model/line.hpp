#pragma once

// What one `~` line says about each parameter of its density.

#include <gdm/sequence.hpp>

#include "model/prior_spec.hpp"

namespace gdm {

struct PredictorSpec {
  int parameter = 0;  // of the density
  Call<Predictor> call;
  std::vector<PriorPtr> priors;  // by its own parameters
  bool has_intercept = true;

  /// Whether the model gives the term its value.
  [[nodiscard]] bool fixes(const Term& term) const;
};

/// A column or a formula that is added to a parameter's predictors, or that is the parameter itself.
struct OffsetSpec {
  int parameter = 0;
  const dsl::Expression* syntax = nullptr;
  double sign = 1;
};

/// How a parameter follows from a row: `link(constant + predictors + offsets)`.
struct FormulaSpec {
  Named<Link> link;
  Domain range = real;  // whose coordinate the sum, past the link, is
  double constant = 0;
  bool direct = false;  // its one offset is its value, which must lie in its domain
};

struct Line {
  const dsl::Statement* syntax = nullptr;
  Call<Density> density;
  std::vector<PriorPtr> priors;                      // by parameter
  std::vector<std::optional<FormulaSpec>> formulas;  // by parameter
  std::vector<PredictorSpec> predictors;
  std::vector<OffsetSpec> offsets;
  const Chain* as_chain = nullptr;

  [[nodiscard]] const std::vector<Parameter>& parameters() const { return density.plugin.description.parameters; }
  [[nodiscard]] bool is_per_sequence() const { return syntax->kind == dsl::Statement::Kind::per_sequence; }
  [[nodiscard]] bool is_latent() const {
    return syntax->kind == dsl::Statement::Kind::latent ||
           (is_per_sequence() && density.options.find("levels") != nullptr);
  }
  /// Null unless its density depends on the row before.
  [[nodiscard]] const Chain* chain() const { return as_chain; }
  /// Whether it is a chain that is normalised over its sequence.
  [[nodiscard]] bool is_field() const { return as_chain != nullptr && !as_chain->is_normalised(); }
  /// Whether any of its predictors grows by itself.
  [[nodiscard]] bool grows() const;
  [[nodiscard]] bool is_regression() const;
  /// Whether anything in it is left to a fit.
  [[nodiscard]] bool learns() const { return !first_learned().empty(); }
  /// The name of the first parameter that is; empty if none.
  [[nodiscard]] std::string_view first_learned() const;
  /// Why gradients cannot learn its parameters, to complete "'normal' ..."; empty if they can.
  [[nodiscard]] std::string_view lack_of_gradients() const;
  /// Whether a location can move together with learned cuts, to no effect. It is then held at its start.
  [[nodiscard]] bool is_absorbed(int parameter, int level) const;
  /// Those of its parameters and of its predictors' parameters.
  [[nodiscard]] std::vector<const PriorSpec*> written_priors() const;
};

/// Checks a line's density and its arguments. `columns` gets each column or formula that they name.
/// Throws `dsl::Diagnostic`.
Line check_line(const dsl::Statement& statement, const dsl::Source& source, const Registry& registry,
                std::vector<const dsl::Expression*>& columns);

}  // namespace gdm
