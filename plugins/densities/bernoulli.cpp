#include "level_table.hpp"

namespace gdm::plugins {
namespace {

class Bernoulli final : public Density, public Estimating, public CategoricalResponse {
 public:
  [[nodiscard]] Description describe() const override {
    return {.name = "bernoulli",
            .summary = "one of two levels; p belongs to the later one (1, yes, true)",
            .parameters = {{"p", unit}},
            .options = {smoothing_option()}};
  }

  [[nodiscard]] Domain support() const override { return binary; }

  [[nodiscard]] std::unique_ptr<Distribution> bind(const Layout& layout, const Values& values) const override {
    const std::vector<std::string>& levels = layout.columns[0].levels;
    if (levels.size() == 1 && values[0].role == Role::fixed) {
      throw ArgumentError("p", "'p' belongs to the later of two levels, but the column has only '" + levels[0] + "'",
                          "name both, as in category(x, levels = [\"a\", \"b\"])");
    }
    std::vector<double> table;
    for (const double p : values[0].numbers) {
      if (levels.size() != 1) table.push_back(1 - p);
      table.push_back(p);
    }
    return std::make_unique<LevelTable>(table, levels.size() == 1 ? 1 : 2, values[0].role == Role::learned);
  }

  [[nodiscard]] std::unique_ptr<Statistics> statistics(const Layout& layout, const Values& values,
                                                       const Distribution* /*current*/) const override {
    return std::make_unique<LevelCounts>(layout, values[0].role);
  }

  /// With the margin m = +-u towards the level seen, log p = min(m, 0) - log(1 + exp(-|m|)), which is exact in both
  /// tails.
  void differentiate(const Cells& cells, int rows, Panel log_odds, int /*width*/,
                     const Derivatives& out) const override {
    std::array<double, block_rows> unwanted_first;
    std::array<double, block_rows> unwanted_second;
    double* first = out.order >= Order::gradient ? out.first[0] : unwanted_first.data();
    double* second = out.order >= Order::diagonal ? out.second[0] : unwanted_second.data();
    double* value = out.value;
    const std::int32_t* codes = cells.codes;
#pragma omp simd
    for (int row = 0; row < rows; ++row) {
      const double sign = 2 * std::max(codes[row], 0) - 1;
      const double margin = sign * log_odds[0][row];
      const double small = exp_nonpositive(-std::abs(margin));
      const double larger = 1 / (1 + small);
      value[row] = std::min(margin, 0.0) - std::log1p(small);
      first[row] = sign * (margin > 0 ? small * larger : larger);
      second[row] = -small * larger * larger;
    }
  }

  void log_probabilities(int rows, Panel log_odds, int /*width*/, Panel out) const override {
    const double* u = log_odds[0];
    double* no = out[0];
    double* yes = out[1];
#pragma omp simd
    for (int row = 0; row < rows; ++row) {
      const double excess = std::log1p(exp_nonpositive(-std::abs(u[row])));
      no[row] = std::min(-u[row], 0.0) - excess;
      yes[row] = std::min(u[row], 0.0) - excess;
    }
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Bernoulli)
