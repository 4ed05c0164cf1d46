// A feature: clip(x, sds = 3) moves outliers in to some standard deviations from the training mean.

#include <gdm/plugin.hpp>

#include "column_moments.hpp"

namespace {

struct Clipper final : gdm::Transform {
  Clipper(double low, double high) : lowest(low), highest(high) {}

  // A missing cell is NaN, which clamp leaves as it is.
  void apply(const gdm::Block& inputs, std::span<gdm::CellWriter> outputs) const override {
    for (int row = 0; row < inputs.rows; ++row)
      outputs[0].numbers[row] = std::clamp(inputs.columns[0].numbers[row], lowest, highest);
  }

  double lowest, highest;
};

struct Clip final : gdm::Feature {
  [[nodiscard]] gdm::Description describe() const override {
    return {.name = "clip",
            .summary = "a number with its outliers moved in",
            .options = {{.name = "sds", .summary = "how far from the mean to clip (default 3)", .highest = 100}}};
  }

  [[nodiscard]] std::vector<gdm::ColumnInfo> outputs(const gdm::FeatureLayout& layout,
                                                     std::optional<gdm::Kind> /*wanted*/) const override {
    return {{.name = "clip(" + layout.inputs[0].name + ")"}};
  }

  gdm::State learn(gdm::FeatureLayout& layout, const gdm::Rows* rows) const override {
    if (rows == nullptr) throw gdm::ArgumentError("", "'clip' learns from training rows", "fit the model to a table");
    const gdm::Moments x = rows->reduce<ColumnMoments>(1).moments;
    const double reach = layout.options.number("sds", 3) * std::sqrt(x.variance());
    return {{"ends", {x.mean() - reach, x.mean() + reach}}};
  }

  [[nodiscard]] std::unique_ptr<gdm::Transform> bind(const gdm::FeatureLayout& /*layout*/,
                                                     const gdm::State& state) const override {
    const std::vector<double>& ends = gdm::array_of(state, "ends", 2);
    if (!(ends[0] <= ends[1])) throw gdm::Error("'ends' should be in increasing order");
    return std::make_unique<Clipper>(ends[0], ends[1]);
  }
};

}  // namespace

GDM_PLUGIN(Clip)
