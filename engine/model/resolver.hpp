#pragma once

#include "model/column_lists.hpp"

namespace gdm {

/// Turns the columns that a model writes into its variables, and its features and formulas into derivations.
/// The same column, feature or formula, as the same kind, is always the same variable.
class Resolver {
 public:
  Resolver(Model& model, const Schema& schema);

  /// A column of the table is read as `wanted`, or else by its cells; anything else has the kind that it has.
  std::vector<int> resolve(const dsl::Expression& item, std::optional<Kind> wanted);
  /// The same for a list, with each variable once.
  std::vector<int> resolve(const std::vector<const dsl::Expression*>& items, std::optional<Kind> wanted);

 private:
  std::vector<int> named(const std::string& name, const dsl::Expression& item, std::optional<Kind> wanted);
  std::vector<int> let(const dsl::Statement& statement, std::optional<Kind> wanted);
  std::vector<int> feature(const dsl::Expression& item, std::optional<Kind> wanted);
  std::vector<int> apply(const Call<Feature>& call, const std::vector<int>& inputs, std::optional<Kind> wanted);
  int formula(const dsl::Expression& item, std::optional<Kind> wanted);
  void collect_operands(const dsl::Expression& item, std::vector<int>& inputs);
  std::vector<int> derive(const std::string& key, Derivation derivation, std::vector<ColumnInfo> outputs);
  int add(Variable variable);

  Model& model_;
  const Spec& spec_;
  ColumnLists lists_;
  std::map<std::pair<std::string, Kind>, int> columns_;
  std::map<std::string, int> latents_;
  std::set<std::string> categories_;  // the columns that a line of their own models as one
  std::map<std::string, std::vector<int>> derived_;
  std::map<std::pair<std::string, std::optional<Kind>>, std::vector<int>> lets_;
  std::vector<std::string> open_lets_;
};

/// Completes "'x' is ...".
std::string_view describe(Kind kind);

}  // namespace gdm
