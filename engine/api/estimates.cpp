#include "api/estimates.hpp"

#include "data/made_columns.hpp"
#include "model/parameters.hpp"
#include "study/boundary.hpp"

namespace gdm {
namespace {

/// Columns of texts, and then of numbers, that grow row by row.
class RowList {
 public:
  explicit RowList(std::vector<std::string> text_names, std::vector<std::string> number_names)
      : text_names_(std::move(text_names)),
        number_names_(std::move(number_names)),
        texts_(text_names_.size()),
        numbers_(number_names_.size()) {}

  void add(const std::vector<std::string>& texts, const std::vector<double>& numbers) {
    for (std::size_t c = 0; c < texts.size(); ++c) texts_[c].push_back(texts[c]);
    for (std::size_t c = 0; c < numbers.size(); ++c) numbers_[c].push_back(numbers[c]);
  }

  [[nodiscard]] Table table() const {
    Table result{.rows = std::ssize(texts_[0]), .columns = {}};
    for (std::size_t c = 0; c < texts_.size(); ++c)
      result.columns.push_back(column_of_texts(text_names_[c], texts_[c]));
    for (std::size_t c = 0; c < numbers_.size(); ++c)
      result.columns.push_back(column_of_numbers(number_names_[c], numbers_[c]));
    return result;
  }

 private:
  std::vector<std::string> text_names_;
  std::vector<std::string> number_names_;
  std::vector<std::vector<std::string>> texts_;
  std::vector<std::vector<double>> numbers_;
};

}  // namespace

Table estimates_table(const Model& model) {
  RowList list({"name", "variable", "given", "parameter", "term"}, {"estimate", "std_error", "lower", "upper"});
  for (const Factor& factor : model.factors) {
    for (const ParameterRow& row : parameter_rows(model, factor)) {
      list.add({row.name(), row.variable, row.given, row.parameter, row.term},
               {row.estimate, figure_of(factor, row, "std_error"), figure_of(factor, row, "lower"),
                figure_of(factor, row, "upper")});
    }
  }
  return list.table();
}

Table boundary_table(const Model& model) {
  RowList list({"level", "term"}, {"estimate"});
  for (const BoundaryTerm& term : linear_boundary(model)) list.add({term.level, term.term}, {term.weight});
  return list.table();
}

}  // namespace gdm
