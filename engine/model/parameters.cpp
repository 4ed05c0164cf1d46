#include "model/parameters.hpp"

#include <fmt/format.h>

#include <gdm/insight.hpp>

#include "model/constants.hpp"
#include "model/regression.hpp"

namespace gdm {
namespace {

class RowLister {
 public:
  RowLister(const Model& model, const Factor& factor)
      : model_(model), factor_(factor), columns_(factor.layout.columns) {
    for (int p = 0; p < std::ssize(factor.values); ++p) {
      if (!factor.line->formulas[p]) add_numbers(p);
      for (int k = 0; k < std::ssize(factor.predictors); ++k) {
        if (factor.line->predictors[k].parameter == p) add_terms(k);
      }
    }
    if (const auto* listing = dynamic_cast<const Listing*>(factor.distribution.get())) add_entries(*listing);
    for (const auto& [path, numbers] : factor.priors) {
      for (std::size_t i = 0; i < numbers.size(); ++i) {
        rows.push_back({.variable = columns_[0].name,
                        .given = {},
                        .parameter = path,
                        .term = numbers.size() > 1 ? std::to_string(i + 1) : "",
                        .estimate = numbers[i],
                        .unknown = unknowns_++});
      }
    }
  }

  std::vector<ParameterRow> rows;

 private:
  [[nodiscard]] bool by_level(const Value& value) const {
    return value.role == Role::learned || (factor_.layout.levels == 1 && !factor_.combinations.empty());
  }
  [[nodiscard]] std::vector<int> levels_of(const Value& value) const {
    return by_level(value) ? model_.shown_order(factor_) : std::vector{0};
  }
  [[nodiscard]] std::string given(const Value& value, int level) const {
    return by_level(value) ? model_.combination_name(factor_, factor_.combination(level)) : "";
  }

  void add_entries(const Listing& listing) {
    for (const int level : model_.shown_order(factor_)) {
      for (Listing::Entry& entry : listing.entries(level)) {
        rows.push_back({.variable = columns_[0].name,
                        .given = model_.combination_name(factor_, factor_.combination(level)),
                        .parameter = std::move(entry.parameter),
                        .term = std::move(entry.term),
                        .estimate = entry.estimate,
                        .unknown = {}});
      }
    }
  }

  void add_numbers(int p) {
    const Parameter& parameter = factor_.line->parameters()[p];
    const Value& value = factor_.values[p];
    if (parameter.shape == Shape::opaque) return void(unknowns_ += value.numbers.size());
    const std::vector<std::string> terms =
        parameter.shape == Shape::named ? value.names : term_names(parameter, columns_);
    const bool pairs = parameter.shape == Shape::level_pairs;
    const std::vector<int> order = model_.variables[factor_.children[0]].shown_order();
    for (const int level : levels_of(value)) {
      const std::string name = given(value, level);
      for (std::size_t place = 0; place < value.size; ++place) {
        const std::size_t i = pairs ? order[place / terms.size()] * terms.size() + order[place % terms.size()]
                              : parameter.shape == Shape::per_level ? order[place]
                                                                    : place;
        rows.push_back(
            {.variable = columns_[i * columns_.size() / value.size].name,
             .given = name,
             .parameter = parameter.name + (pairs ? '[' + terms[i / terms.size()] + ']' : ""),
             .term = terms.empty() ? "" : terms[i % terms.size()],
             .estimate = value.at(level)[i],
             .domain = parameter.domain,
             .unknown = value.role == Role::fixed ? std::nullopt : std::optional(unknowns_ + value.offset(level) + i)});
      }
    }
    if (value.role != Role::fixed) unknowns_ += value.numbers.size();
  }

  void add_terms(int k) {
    const PredictorSpec& predictor = factor_.line->predictors[k];
    const Parameter& parameter = factor_.line->parameters()[predictor.parameter];
    const Value& value = factor_.values[predictor.parameter];
    const std::vector<std::string> outputs = term_names(parameter, columns_);
    std::vector<std::vector<ParameterRow>> by_level(factor_.predictors[k].size());
    for (int level = 0; level < std::ssize(by_level); ++level) {
      const std::string name = given(value, level);
      for (Term& term : factor_.regression->function(k, level).terms()) {
        const bool by_column = parameter.shape == Shape::per_column;
        const std::optional<std::size_t> unknown =
            factor_.line->grows() || predictor.fixes(term) ? std::nullopt : std::optional(unknowns_++);
        by_level[level].push_back(
            {.variable = columns_[by_column && columns_.size() > 1 ? term.output : 0].name,
             .given = name,
             .parameter = parameter.name + (outputs.empty() || (by_column && columns_[0].kind != Kind::counts)
                                                ? ""
                                                : '[' + outputs[term.output] + ']'),
             .term = std::move(term.name),
             .estimate = term.estimate,
             .unknown = unknown,
             .predictor = k});
      }
    }
    for (const int level : levels_of(value)) std::ranges::move(by_level[level], std::back_inserter(rows));
  }

  const Model& model_;
  const Factor& factor_;
  const std::vector<ColumnInfo>& columns_;
  std::size_t unknowns_ = 0;
};

}  // namespace

std::string ParameterRow::name() const {
  const std::string index = given + (given.empty() || term.empty() ? "" : ", ") + term;
  return fmt::format("{}.{}{}", variable, parameter, index.empty() ? "" : '[' + index + ']');
}

std::vector<ParameterRow> parameter_rows(const Model& model, const Factor& factor) {
  return factor.ignored ? std::vector<ParameterRow>() : RowLister(model, factor).rows;
}

std::vector<double> unknowns_of(const Factor& factor) {
  std::vector<double> unknowns;
  for (int p = 0; p < std::ssize(factor.values) && !factor.ignored; ++p) {
    const Value& value = factor.values[p];
    if (value.role != Role::fixed) unknowns.insert(unknowns.end(), value.numbers.begin(), value.numbers.end());
    for (int k = 0; k < std::ssize(factor.predictors); ++k) {
      const PredictorSpec& predictor = factor.line->predictors[k];
      for (int level = 0; level < std::ssize(factor.predictors[k]) && predictor.parameter == p; ++level) {
        for (const Term& term : factor.regression->function(k, level).terms()) {
          if (!predictor.fixes(term)) unknowns.push_back(term.estimate);
        }
      }
    }
  }
  for (const auto& [path, numbers] : factor.priors) unknowns.insert(unknowns.end(), numbers.begin(), numbers.end());
  return unknowns;
}

double figure_of(const Factor& factor, const ParameterRow& row, std::string_view figure) {
  const auto found = factor.figures.find(figure);
  return row.unknown && found != factor.figures.end() && *row.unknown < found->second.size()
             ? found->second[*row.unknown]
             : missing_number;
}

}  // namespace gdm
