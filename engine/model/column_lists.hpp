#pragma once

// Expands `a..b`, `prefix*` and `others` into the names of a table's columns.

#include <unordered_map>

#include "model/model.hpp"

namespace gdm {

/// Whether the expression can stand for a single column's name; a column may be called 2020.
bool is_name(const dsl::Expression& expression);
/// Whether it stands for several.
bool is_pattern(const dsl::Expression& expression);

class ColumnLists {
 public:
  /// Records in `model.inferred` every kind that it asks the schema for.
  ColumnLists(Model& model, const Schema& schema);

  /// The names that a name or a pattern stands for, in the header's order.
  std::vector<std::string> expand(const dsl::Expression& item);
  Kind kind_of(const std::string& column);
  [[nodiscard]] bool in_header(const std::string& name) const { return positions_.contains(name); }

 private:
  [[nodiscard]] std::size_t position(const dsl::Expression& name) const;
  std::vector<std::string> others(const dsl::Expression& item);
  /// Keeps the columns that an expression names out of `others`.
  void claim(const dsl::Expression& item);

  Model& model_;
  const Spec& spec_;
  const Schema& schema_;
  std::unordered_map<std::string, std::size_t> positions_;
  std::set<std::string> latents_;
  std::set<std::string> claimed_;
};

}  // namespace gdm
