#include <gdm/plugin.hpp>

#include "../shared/forest.hpp"
#include "../shared/missing_library.hpp"
#include "booster.hpp"

namespace gdm::plugins {
namespace {

class BoostedFunction final : public Function {
 public:
  BoostedFunction(const PredictorLayout& layout, const State& state) : forest_(layout, state, 1) {}

  void evaluate(const Block& inputs, Panel outputs) const override { forest_.evaluate(inputs, outputs); }

  [[nodiscard]] std::vector<Term> terms() const override { return {}; }

  [[nodiscard]] std::string text() const override {
    std::vector<int> splits(forest_.attributes.size());
    std::size_t leaves = 0;
    for (const Tree& tree : forest_.trees) {
      leaves += tree.values.size();
      for (const Split& split : tree.splits) ++splits[split.attribute];
    }
    std::string text = "trees: " + std::to_string(forest_.trees.size()) + "\nleaves: " + std::to_string(leaves) + '\n';
    for (int shown = 0; shown < 10; ++shown) {
      const auto most = std::ranges::max_element(splits);
      if (most == splits.end() || *most == 0) break;
      text += "splits by " + name_of(forest_.attributes[most - splits.begin()], forest_.columns) + ": ";
      text += std::to_string(std::exchange(*most, 0)) + '\n';
    }
    return text;
  }

 private:
  Forest forest_;
};

class Boost final : public Predictor, public Growing {
 public:
  [[nodiscard]] Description describe() const override {
    using enum Option::Type;
    return {.name = "boost",
            .summary = "a sum of trees, by XGBoost's gradient boosting on the density's derivatives",
            .options = {
                {"rounds", whole, "the most trees for each output (200)", 1, 1e6},
                {"depth", whole, "the most splits from a root to a leaf (6)", 1, 20},
                {"rate", number, "the share of Newton's step that a tree takes (0.1)", 1e-6, 1},
                {"holdout", number, "the share of rows held out to stop early; 0 for none (0.1)", 0, 0.9},
                {"patience", whole, "the rounds without progress on them that end the fit (20)", 1, 1e6},
                {"l2", number, "the penalty on half a leaf's square (1)", 0, 1e12},
                {"l1", number, "the penalty on a leaf's size (0)", 0, 1e12},
                {"min_gain", number, "the least rise in log-likelihood for a split (0)", 0, 1e12},
                {"min_curvature", number, "the least sum of second derivatives in a leaf (1)", 0, 1e12},
                {"max_step", number, "the most that one tree moves an output (2)", 1e-6, 1e12},
                {"row_share", number, "the share of rows drawn for each round (1)", 1e-6, 1},
                {"column_share", number, "the share of columns drawn for each split (0.5; 1 if under 16)", 1e-6, 1}}};
  }

  void check(const PredictorLayout& layout) const override {
    if (!GDM_HAS_LIBRARY) throw missing();
    attributes_of(layout.inputs);
  }

  [[nodiscard]] std::unique_ptr<Function> bind(const PredictorLayout& layout, const State& state) const override {
    return std::make_unique<BoostedFunction>(layout, state);
  }

  [[nodiscard]] Schedule schedule(const Options& options) const override {
    return {.rounds = static_cast<int>(options.number("rounds", 200)),
            .holdout = options.number("holdout", 0.1),
            .patience = static_cast<int>(options.number("patience", 20))};
  }

  [[nodiscard]] std::unique_ptr<Grower> start(const PredictorLayout& layout, const Lesson& lesson,
                                              Workshop& workshop) const override {
    if constexpr (GDM_HAS_LIBRARY) return booster(layout, lesson, workshop);
    throw missing();
  }

 private:
  static ArgumentError missing() { return built_without("XGBoost", "libxgboost-dev", "GDM_XGBOOST"); }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Boost)
