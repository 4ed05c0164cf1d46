// A level lies between two cuts. With each cut less the score, its probability is
//   logistic(upper) - logistic(lower) = logistic(upper) logistic(-lower) (1 - exp(-(upper - lower))),
// and the product keeps its digits in both tails. The first level's lower cut and the last one's upper are infinite.

#include <gdm/plugin.hpp>

#include "../log_logistic.hpp"
#include "counts.hpp"
#include "response.hpp"

namespace gdm::plugins {
namespace {

/// One outcome at one level of the parents.
struct Outcome {
  Outcome(const Values& values, int level, std::size_t k)
      : lower(k > 0 ? values[1].at(level)[k - 1] : -infinity),
        upper(k < values[1].size ? values[1].at(level)[k] : infinity),
        below(upper - values[0].at(level)[0]),
        above(values[0].at(level)[0] - lower) {}

  [[nodiscard]] double log_probability() const {
    return below.value + above.value + std::log(-std::expm1(lower - upper));
  }

  void add_slopes(double weight, int level, std::size_t k, const Values& values, Values& slopes) const {
    if (values[0].role != Role::fixed) slopes[0].at(level)[0] += weight * (above.first - below.first);
    if (values[1].role == Role::fixed) return;
    const double by_gap = 1 / std::expm1(upper - lower);
    if (k > 0) slopes[1].at(level)[k - 1] -= weight * (above.first + by_gap);
    if (k < values[1].size) slopes[1].at(level)[k] += weight * (below.first + by_gap);
  }

  double lower;
  double upper;
  LogLogistic below;
  LogLogistic above;
};

class Ordinal final : public Density, public Estimating, public Sloped, public OrdinalResponse {
 public:
  [[nodiscard]] Description describe() const override {
    return {.name = "ordinal",
            .summary = "one of a column's ordered levels; P(y <= k) = logistic(cut k - score)",
            .parameters = {{"score", real}, {"cuts", increasing, Shape::between_levels}}};
  }

  [[nodiscard]] Domain support() const override { return category; }
  [[nodiscard]] bool ordered() const override { return true; }

  [[nodiscard]] std::unique_ptr<Distribution> bind(const Layout& layout, const Values& values) const override {
    const std::size_t outcomes = layout.columns[0].levels.size();
    if (values[1].size + 1 != std::max<std::size_t>(outcomes, 1)) {
      throw ArgumentError("cuts", "'cuts' must have one number fewer than the " + std::to_string(outcomes) +
                                      " levels of '" + layout.columns[0].name + "'");
    }
    const bool by_level = values[0].role == Role::learned || values[1].role == Role::learned;
    std::vector<double> logs;
    for (int level = 0; level < (by_level ? layout.levels : 1); ++level) {
      for (std::size_t k = 0; k < outcomes; ++k) {
        const Outcome outcome(values, level, k);
        if (!(outcome.lower < outcome.upper)) throw ArgumentError("cuts", "'cuts' must be numbers in increasing order");
        logs.push_back(outcome.log_probability());
      }
    }
    return std::make_unique<LevelTable>(logs, outcomes, by_level);
  }

  [[nodiscard]] std::unique_ptr<Statistics> statistics(const Layout& layout, const Values& values,
                                                       const Distribution* /*current*/) const override {
    return std::make_unique<OrdinalCounts>(layout, values);
  }

  void add_slopes(const Distribution& /*bound*/, const Values& values, const Block& block, Groups groups,
                  Values& slopes) const override {
    std::vector<double> weights(values[1].size + 1);
    for (const Group& group : groups) {
      for_each_code(block.columns[0], group, [&](int code, double weight) { weights[code] += weight; });
      for (std::size_t k = 0; k < weights.size(); ++k) {
        if (weights[k] != 0)
          Outcome(values, group.level, k).add_slopes(std::exchange(weights[k], 0), group.level, k, values, slopes);
      }
    }
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Ordinal)
