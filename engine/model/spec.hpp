#pragma once

// A model's text with its plugins found and their arguments checked: all that can be known without a table.

#include <gdm/feature.hpp>
#include <gdm/optimiser.hpp>
#include <memory>

#include "model/line.hpp"

namespace gdm {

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

  /// The column that names each row's sequence; empty if the whole table is one, or there are none.
  [[nodiscard]] std::string sequence_column() const {
    return sequence != nullptr && !sequence->columns.empty() ? sequence->columns[0].text : "";
  }
  /// Whether it is trained on the target given the rest, rather than on all its variables.
  [[nodiscard]] bool is_conditional() const { return method && method->options.number("conditional", 0) != 0; }

  dsl::Program program;
  std::vector<Line> lines;
  std::map<std::string, const dsl::Statement*> lets;
  std::map<const dsl::Expression*, Call<Feature>> features;
  std::vector<const dsl::Expression*> ignored;
  const dsl::Expression* weight = nullptr;
  const dsl::Statement* sequence = nullptr;
  std::optional<Call<Optimiser>> method;
};

}  // namespace gdm
