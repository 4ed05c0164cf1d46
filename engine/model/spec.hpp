#pragma once

// A model's text with its plugins found and their arguments checked: all that can be known without a table.

#include <gdm/feature.hpp>
#include <gdm/optimiser.hpp>
#include <memory>

#include "model/call.hpp"

namespace gdm {

struct PriorSpec {
  const Prior* density = nullptr;  // null: none
  std::vector<double> parameters;
};

/// A parameter that is `link(predictor(columns))`.
struct RegressionSpec {
  int parameter = 0;
  Named<Link> link;
  Call<Predictor> predictor;
  std::vector<PriorSpec> priors;  // for each of the predictor's parameters
};

/// One `~` line.
struct Line {
  const dsl::Statement* syntax = nullptr;
  Call<Density> density;
  std::optional<RegressionSpec> regression;

  [[nodiscard]] bool is_latent() const { return syntax->kind == dsl::Statement::Kind::latent; }
};

/// Its parts point into `program`, so it never moves.
struct Spec {
  /// Throws `dsl::Diagnostic`.
  Spec(dsl::Source text, const Registry& registry);
  /// Of a lone formula, which is the value of its only statement.
  Spec(dsl::Source text, dsl::Expression formula, const Registry& registry);
  Spec(const Spec&) = delete;
  Spec& operator=(const Spec&) = delete;

  [[noreturn]] void fail(dsl::Span span, std::string_view cause, std::string_view remedy = {}) const {
    program.source.fail(span, cause, remedy);
  }

  dsl::Program program;
  std::vector<Line> lines;
  std::map<std::string, const dsl::Statement*> lets;
  std::map<const dsl::Expression*, Call<Feature>> features;
  std::vector<const dsl::Expression*> ignored;
  const dsl::Expression* weight = nullptr;
  std::optional<Call<Optimiser>> method;
};

}  // namespace gdm
