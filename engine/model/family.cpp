#include "model/family.hpp"

#include "model/regression.hpp"

namespace gdm {
namespace {

using Source = Family::Source;

FixedPrior fixed_prior(const PriorPtr& spec, std::size_t size) {
  if (!spec) return {};
  const bool is_joint = spec->density.plugin->joint();
  return {.name = spec->density.plugin.name(),
          .density = spec->prior,
          .parameters = is_joint && size == 0 ? Values() : spec->values(is_joint ? size : 1)};
}

/// The family's distribution, for a regression's own blocks.
class Converted final : public Tabulated, public Indirect {
 public:
  Converted(const Factor& factor, std::shared_ptr<const Distribution> inner)
      : converter_(factor), inner_(std::move(inner)) {}

  void score(const Block& block, Groups groups, Panel scores, Need need) const override {
    inner_->score(FamilyBlock(converter_).convert(block), groups, scores, need);
  }
  void tabulate(const Block& block, Groups groups, Panel scores) const override {
    dynamic_cast<const Tabulated&>(*inner_).tabulate(FamilyBlock(converter_).convert(block), groups, scores);
  }
  bool probability(const Block& block, int column, Groups groups, const double* lower, const double* upper,
                   Panel out) const override {
    return inner_->probability(FamilyBlock(converter_).convert(block), column, groups, lower, upper, out);
  }
  bool moments(const Block& block, int column, Groups groups, Panel means, Panel variances) const override {
    return inner_->moments(FamilyBlock(converter_).convert(block), column, groups, means, variances);
  }
  bool sample(const Block& block, Groups groups, std::span<Random> by_row,
              std::span<CellWriter> columns) const override {
    return inner_->sample(FamilyBlock(converter_).convert(block), groups, by_row, columns);
  }
  [[nodiscard]] PlainRows plain(const Block& block, const Group& group) const override {
    const auto converter = std::make_shared<FamilyBlock>(converter_);
    PlainRows rows = plain_rows(inner_, converter->convert(block), group);
    rows.memory = converter;
    return rows;
  }

 private:
  FamilyBlock converter_;
  std::shared_ptr<const Distribution> inner_;
};

}  // namespace

std::optional<Family> outline_family(const Line& line) {
  if (line.predictors.size() > 1 || line.grows() || (!line.predictors.empty() && !line.syntax->parents.empty()) ||
      std::ranges::any_of(line.written_priors(), &PriorSpec::learns)) {
    return std::nullopt;
  }
  Family family;
  family.density = line.density.plugin.name();
  family.layout.options = line.density.options;
  for (int p = 0; p < std::ssize(line.parameters()); ++p) {
    const Argument& argument = line.density.parameters[p];
    const bool is_linear = !line.predictors.empty() && line.predictors[0].parameter == p;
    if (is_linear && (line.formulas[p]->link.plugin != nullptr || line.parameters()[p].shape != Shape::scalar))
      return std::nullopt;
    family.parameters.emplace_back(line.parameters()[p].name);
    family.sources.push_back(is_linear ? Source::linear : line.formulas[p] ? Source::column : Source::constant);
    family.priors.push_back(fixed_prior(line.priors[p], 0));
    family.values.push_back({.role = argument.fixed    ? Role::fixed
                                     : argument.shared ? Role::shared
                                                       : Role::learned,
                             .numbers = {}});
  }
  for (const PredictorSpec& predictor : line.predictors) {
    for (const PriorPtr& prior : predictor.priors) {
      if (prior && prior->density.plugin->joint()) return std::nullopt;
      if (prior) family.weights.push_back(fixed_prior(prior, 1));
    }
  }
  return family;
}

Family family_of(const Factor& factor) {
  const Line& line = *factor.line;
  std::optional<Family> family = outline_family(line);
  if (!family) throw Error("this factor has no exact posterior");
  family->values = factor.values;
  family->layout = factor.layout;
  for (std::size_t p = 0; p < line.priors.size(); ++p)
    family->priors[p] = fixed_prior(line.priors[p], factor.values[p].size);
  family->weights.clear();
  for (const PredictorSpec& predictor : line.predictors) {
    for (const Term& term : factor.regression->function(0, 0).terms()) {
      if (!predictor.fixes(term)) family->weights.push_back(fixed_prior(predictor.priors[term.parameter], 1));
      if (predictor.call.plugin.description.parameters[term.parameter].shape != Shape::scalar)
        family->unseen = fixed_prior(predictor.priors[term.parameter], 1);
    }
  }
  return *family;
}

FamilyBlock::FamilyBlock(const Factor& factor)
    : line_(factor.line), regression_(factor.regression), children_(factor.children.size()) {
  if (!line_->predictors.empty()) terms_ = regression_->function(0, 0).terms();
  for (int t = 0; t < std::ssize(terms_); ++t) {
    if (!line_->predictors[0].fixes(terms_[t])) learned_.push_back(t);
    terms_[t].name.clear();
  }
}

Block FamilyBlock::convert(const Block& block) {
  if (!regression_) return block;
  const RowParameters& parameters = regression_->parameters();
  const auto size = static_cast<int>(line_->formulas.size());
  const Panel own = store_.reserve(size + 1 + std::ssize(terms_));
  const Panel features = own.from(size + 1);
  const Panel coordinates = regression_->coordinates(block, 0, 0);
  cells_.assign(block.columns.begin(), block.columns.begin() + static_cast<std::ptrdiff_t>(children_));
  for (int p = 0; p < size; ++p) {
    if (!line_->formulas[p]) continue;
    const Domain domain = line_->parameters()[p].domain;
    std::transform(
        coordinates[parameters.first(p)], coordinates[parameters.first(p)] + block.rows, own[p],
        [&](double c) { return domain == count ? std::nearbyint(std::exp(c)) : from_coordinate(domain, c); });
    cells_.push_back({.numbers = own[p]});
  }
  if (line_->predictors.empty()) return {.rows = block.rows, .columns = cells_};

  const Block inputs = parameters.inputs(block, 0);
  if (!regression_->function(0, 0).features(inputs, features))
    throw Error("'" + line_->predictors[0].call.plugin.name() +
                "' is not linear, so it has no exact posterior; use fit nuts()");
  std::fill_n(own[size], block.rows, 0.0);
  for (const Cells& cells : inputs.columns) {
    for (int row = 0; row < block.rows && cells.codes != nullptr && cells.starts == nullptr && !cells.complete; ++row)
      own[size][row] += cells.codes[row] == unseen_code ? 1 : 0;
  }
  cells_.push_back({.numbers = own[size]});
  // What the learned terms do not explain of the sum is its offset.
  double* offset = own[line_->predictors[0].parameter];
  for (const int t : learned_) {
    for (int row = 0; row < block.rows; ++row) offset[row] -= terms_[t].estimate * features[t][row];
    cells_.push_back({.numbers = features[t]});
  }
  return {.rows = block.rows, .columns = cells_};
}

std::unique_ptr<SolvedFamily> solved_family(const Model& model, const Factor& factor) {
  const auto* method = model.spec->method ? model.spec->method->plugin.as<Conjugate>() : nullptr;
  if (method == nullptr) throw Error("the model's method gives no exact posterior");
  return method->bind(family_of(factor), factor.solution);
}

std::shared_ptr<const Distribution> predictive_distribution(const Model& model, const Factor& factor) {
  std::shared_ptr<const Distribution> inner = solved_family(model, factor)->predictive();
  return factor.is_regression() ? std::make_shared<Converted>(factor, std::move(inner)) : inner;
}

}  // namespace gdm
