#include "level_table.hpp"
#include "log_logistic.hpp"
#include "word_presence.hpp"

namespace gdm::plugins {
namespace {

class Bernoulli final : public Density, public Estimating, public Sloped, public CategoricalResponse {
 public:
  [[nodiscard]] Description describe() const override {
    return {
        .name = "bernoulli",
        .summary = "one of two levels; p belongs to the later one (1, yes, true); over words, whether each is present",
        .parameters = {{"p", unit}},
        .options = {smoothing_option()}};
  }

  [[nodiscard]] Domain support() const override { return binary; }
  [[nodiscard]] bool takes_counts() const override { return true; }

  [[nodiscard]] std::unique_ptr<Distribution> bind(const Layout& layout, const Values& values) const override {
    if (layout.columns[0].kind == Kind::counts) return std::make_unique<WordPresence>(layout, values[0]);
    const std::vector<std::string>& levels = layout.columns[0].levels;
    if (levels.size() == 1 && values[0].role == Role::fixed) {
      throw ArgumentError("p", "'p' belongs to the later of two levels, but the column has only '" + levels[0] + "'",
                          "name both, as in category(x, levels = [\"a\", \"b\"])");
    }
    std::vector<double> logs;
    for (const double p : values[0].numbers) {
      if (levels.size() != 1) logs.push_back(std::log1p(-p));
      logs.push_back(std::log(p));
    }
    return std::make_unique<LevelTable>(logs, levels.size() == 1 ? 1 : 2, values[0].role == Role::learned);
  }

  [[nodiscard]] std::unique_ptr<Statistics> statistics(const Layout& layout, const Values& values,
                                                       const Distribution* /*current*/) const override {
    if (layout.columns[0].kind == Kind::counts) return std::make_unique<PresenceCounts>(layout, values[0].role);
    return std::make_unique<LevelCounts>(layout, values[0].role);
  }

  void add_slopes(const Distribution& bound, const Values& values, const Block& block, Groups groups,
                  Values& slopes) const override {
    if (values[0].role == Role::fixed) return;
    const Cells& cells = block.columns[0];
    for (const Group& group : groups) {
      const std::span<const double> p = values[0].at(group.level);
      const std::span<double> out = slopes[0].at(group.level);
      if (cells.starts != nullptr) {
        add_presence_slopes(cells, group, p, out);
        continue;
      }
      const std::ptrdiff_t later = static_cast<const LevelTable&>(bound).outcomes() - 1;
      for_each_code(cells, group,
                    [&](int code, double weight) { out[0] += weight / (code == later ? p[0] : p[0] - 1); });
    }
  }

  double add_pseudo_rows(const Layout& layout, const Values& values, Values& slopes) const override {
    const ColumnInfo& column = layout.columns[0];
    return add_pseudo_counts(layout, values[0], slopes[0], column.kind == Kind::counts || column.levels.size() != 1);
  }

  /// With the margin m = +-u towards the level seen, p = logistic(m).
  void differentiate(const Cells& cells, int rows, RowCoordinates log_odds, const Derivatives& out) const override {
    std::array<double, block_rows> unwanted_first;
    std::array<double, block_rows> unwanted_second;
    double* first = out.order >= Order::gradient ? out.first[0] : unwanted_first.data();
    double* second = out.order >= Order::diagonal ? out.second[0] : unwanted_second.data();
    differentiate(cells.codes, rows, log_odds.panel[0], out.value, first, second);
  }

  void log_probabilities(int rows, RowCoordinates log_odds, Panel out) const override {
    const double* __restrict u = log_odds.panel[0];
    double* __restrict no = out[0];
    double* __restrict yes = out[1];
    for (int row = 0; row < rows; ++row) {
      const double size = std::abs(u[row]);
      const double excess = std::log1p(exp_nonpositive(-size));
      no[row] = -(u[row] + size) / 2 - excess;
      yes[row] = (u[row] - size) / 2 - excess;
    }
  }

 private:
  static void differentiate(const std::int32_t* __restrict codes, int rows, const double* __restrict log_odds,
                            double* __restrict value, double* __restrict first, double* __restrict second) {
    for (int row = 0; row < rows; ++row) first[row] = codes[row] > 0 ? 1 : -1;
    for (int row = 0; row < rows; ++row) {
      const LogLogistic own(first[row] * log_odds[row]);
      value[row] = own.value;
      first[row] *= own.first;
      second[row] = own.second;
    }
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Bernoulli)
