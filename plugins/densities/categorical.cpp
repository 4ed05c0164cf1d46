#include <gdm/softmax.hpp>

#include "level_table.hpp"

namespace gdm::plugins {
namespace {

class Categorical final : public Density, public Estimating, public Sloped, public CategoricalResponse {
 public:
  [[nodiscard]] Description describe() const override {
    return {.name = "categorical",
            .summary = "one of a column's levels",
            .parameters = {{"p", simplex, Shape::per_level}},
            .options = {smoothing_option()}};
  }

  [[nodiscard]] Domain support() const override { return category; }

  [[nodiscard]] std::unique_ptr<Distribution> bind(const Layout& layout, const Values& values) const override {
    for (int level = 0; level < layout.levels; ++level) require_sum_of_one("p", values[0].at(level));
    std::vector<double> logs = values[0].numbers;
    for (double& number : logs) number = std::log(number);
    return std::make_unique<LevelTable>(logs, values[0].size, values[0].role == Role::learned);
  }

  [[nodiscard]] std::unique_ptr<Statistics> statistics(const Layout& layout, const Values& values,
                                                       const Distribution* /*current*/) const override {
    return std::make_unique<LevelCounts>(layout, values[0].role);
  }

  void add_slopes(const Distribution& /*bound*/, const Values& values, const Block& block, Groups groups,
                  Values& slopes) const override {
    if (values[0].role == Role::fixed) return;
    for (const Group& group : groups) {
      const std::span<const double> p = values[0].at(group.level);
      const std::span<double> out = slopes[0].at(group.level);
      for_each_code(block.columns[0], group, [&](int code, double weight) { out[code] += weight / p[code]; });
    }
  }

  double add_pseudo_rows(const Layout& layout, const Values& values, Values& slopes) const override {
    return add_pseudo_counts(layout, values[0], slopes[0]);
  }

  /// With logits u and p = softmax(u): log p(y) = u[y] - log sum exp(u), its gradient is [k = y] - p[k], and its
  /// Hessian p[k] p[l] - [k = l] p[k].
  void differentiate(const Cells& cells, int rows, RowCoordinates at, const Derivatives& out) const override {
    const auto [logits, width, varying] = at;
    std::array<double, block_rows> chosen;
    for (int row = 0; row < rows; ++row) chosen[row] = logits[std::max(cells.codes[row], 0)][row];
    const Panel p = logits;
    softmax(logits, width, rows, p, out.value);
    for (int row = 0; row < rows; ++row) out.value[row] = chosen[row] - out.value[row];
    for (int k = 0; k < width && out.order >= Order::gradient; ++k) {
      const double* __restrict own = p[k];
      double* __restrict first = out.first[k];
      for (int row = 0; row < rows; ++row) first[row] = (cells.codes[row] == k ? 1 : 0) - own[row];
      if (out.order == Order::gradient) continue;
      for (int l = out.order == Order::hessian ? 0 : k; l <= k; ++l) {
        const double* other = p[l];
        double* __restrict second = out.second[out.order == Order::hessian ? triangle_index(k, l) : k];
        for (int row = 0; row < rows; ++row) second[row] = own[row] * (other[row] - (l == k ? 1 : 0));
      }
    }
  }

  void log_probabilities(int rows, RowCoordinates at, Panel out) const override {
    const auto [logits, width, varying] = at;
    std::array<double, block_rows> log_total;
    softmax(logits, width, rows, out, log_total.data());
    for (int k = 0; k < width; ++k)
      std::transform(logits[k], logits[k] + rows, log_total.begin(), out[k], std::minus());
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Categorical)
