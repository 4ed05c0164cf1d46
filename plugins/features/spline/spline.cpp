#include <gdm/plugin.hpp>
#include <numeric>

#include "../survey.hpp"
#include "../written_points.hpp"
#include "natural_basis.hpp"

namespace gdm::plugins {
namespace {

constexpr int most_knots = 1000;

std::optional<std::vector<double>> written_knots(const Options& options) {
  if (options.find("at") == nullptr) return std::nullopt;
  if (options.find("knots") != nullptr)
    throw ArgumentError("knots", "'at' already decides the knots", "remove 'knots' or 'at'");
  std::vector<double> knots = written_points(options, "at");
  if (knots.size() < 2 || knots.size() > most_knots) {
    throw ArgumentError("at", "'at' must list from 2 to " + std::to_string(most_knots) + " different knots",
                        "include the two at the ends");
  }
  return knots;
}

std::vector<double> learned_knots(const Rows& rows, int pieces) {
  auto survey = rows.reduce<Survey>(1, Survey::Keeps::values);
  if (survey.extent.empty()) return {};
  survey.sort();
  std::vector<double> knots =
      inner_quantiles(survey.observations, pieces, [](double a, double b) { return std::midpoint(a, b); });
  knots.insert(knots.begin(), survey.extent.lowest);
  knots.push_back(survey.extent.highest);
  knots.erase(std::unique(knots.begin(), knots.end()), knots.end());
  return knots;
}

/// Output j is the function of knot j + 1: the first knot's is left to an intercept. Where knots have merged, the last
/// outputs are 0.
class Expander final : public Transform {
 public:
  Expander(const std::vector<double>& knots, std::size_t outputs) : has_merged_(knots.size() <= outputs) {
    if (knots.size() >= 2) basis_.emplace(knots);
  }

  void apply(const Block& inputs, std::span<CellWriter> outputs) const override {
    const std::span x(inputs.columns[0].numbers, inputs.rows);
    for (CellWriter& output : outputs)
      std::ranges::transform(x, output.numbers.begin(), [](double own) { return std::isnan(own) ? own : 0; });
    for (int row = 0; row < inputs.rows && basis_; ++row) {
      if (std::isnan(x[row])) continue;
      const auto [first, weights] = basis_->at(x[row]);
      for (int knot = std::max(first, 1); knot < first + 4 && knot < std::ssize(basis_->knots()); ++knot)
        outputs[knot - 1].numbers[row] = weights[knot - first];
    }
  }

  [[nodiscard]] std::string written(std::span<const std::string> inputs) const override {
    if (has_merged_) return {};
    std::string list;
    for (const double knot : basis_->knots()) list += (list.empty() ? "" : ", ") + spell_number(knot);
    return "spline(" + inputs[0] + ", at = [" + list + "])";
  }

 private:
  bool has_merged_;
  std::optional<NaturalBasis> basis_;
};

struct Spline final : Feature {
  [[nodiscard]] Description describe() const override {
    return {.name = "spline",
            .summary = "a basis of natural cubic splines, for a smooth curve of a number",
            .options = {{.name = "knots",
                         .type = Option::Type::whole,
                         .summary = "how many knots, at quantiles, counting the two at the ends (default 5)",
                         .lowest = 2,
                         .highest = most_knots},
                        {.name = "at", .type = Option::Type::list, .summary = "the knots themselves"}}};
  }

  [[nodiscard]] std::vector<ColumnInfo> outputs(const FeatureLayout& layout,
                                                std::optional<Kind> /*wanted*/) const override {
    const auto written = written_knots(layout.options);
    const auto knots = written ? written->size() : static_cast<std::size_t>(layout.options.number("knots", 5));
    std::vector<ColumnInfo> columns;
    for (std::size_t j = 1; j < knots; ++j)
      columns.push_back({.name = "spline(" + layout.inputs[0].name + ")[" + std::to_string(j) + "]", .computed = true});
    return columns;
  }

  [[nodiscard]] bool incremental(const Options& options) const override { return options.find("at") != nullptr; }

  State learn(FeatureLayout& layout, const Rows* rows) const override {
    if (incremental(layout.options)) return {};
    if (rows == nullptr) {
      throw ArgumentError("", "'spline' learns its knots from training rows",
                          "fit this model to a table first, or write them out, as in at = [18, 40, 65]");
    }
    return {{"knots", learned_knots(*rows, static_cast<int>(layout.outputs.size()))}};
  }

  [[nodiscard]] std::unique_ptr<Transform> bind(const FeatureLayout& layout, const State& state) const override {
    const std::size_t outputs = layout.outputs.size();
    if (const auto written = written_knots(layout.options)) return std::make_unique<Expander>(*written, outputs);
    const auto found = state.find("knots");
    if (found == state.end() || found->second.size() > outputs + 1 ||
        std::ranges::adjacent_find(found->second, std::not_fn(std::less())) != found->second.end()) {
      throw Error("the spline of '" + layout.inputs[0].name + "' should have at most " + std::to_string(outputs + 1) +
                  " knots, in increasing order");
    }
    return std::make_unique<Expander>(found->second, outputs);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Spline)
