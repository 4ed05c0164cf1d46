#include <gdm/moments.hpp>
#include <gdm/plugin.hpp>

namespace gdm::plugins {
namespace {

struct ColumnMoments final : Accumulator {
  void add(const Block& block, const Group& rows) override { moments.add(block.columns[0], rows); }
  void merge(Accumulator& later) override { moments.merge(static_cast<ColumnMoments&>(later).moments); }

  Moments moments;
};

/// z = (x - mean) / sd, or 0 if the training column had no spread.
class Standardiser final : public Transform {
 public:
  Standardiser(double mean, double sd) : mean_(mean), sd_(sd) {}

  void apply(const Block& inputs, std::span<CellWriter> outputs) const override {
    const double divisor = sd_ > 0 ? sd_ : infinity;  // a missing cell stays missing
    for (int row = 0; row < inputs.rows; ++row)
      outputs[0].numbers[row] = (inputs.columns[0].numbers[row] - mean_) / divisor;
  }

  bool invert(const Block& outputs, std::span<Random> /*by_row*/, std::span<CellWriter> inputs) const override {
    for (int row = 0; row < outputs.rows; ++row) inputs[0].numbers[row] = mean_ + sd_ * outputs.columns[0].numbers[row];
    return true;
  }

 private:
  double mean_;
  double sd_;
};

struct Scale final : Feature {
  [[nodiscard]] Description describe() const override {
    return {.name = "scale", .summary = "shifts and scales a number to mean 0 and sd 1 over the training rows"};
  }

  [[nodiscard]] std::vector<ColumnInfo> outputs(const FeatureLayout& layout,
                                                std::optional<Kind> /*wanted*/) const override {
    return {{.name = "scale(" + layout.inputs[0].name + ")"}};
  }

  State learn(FeatureLayout& layout, const Rows* rows) const override {
    if (rows == nullptr) {
      throw ArgumentError("", "'scale' learns a mean and an sd from training rows",
                          "fit this model to a table first, or write them out, as in (x - 170) / 10");
    }
    const Moments moments = rows->reduce<ColumnMoments>(1).moments;
    if (!std::isfinite(moments.variance())) {
      throw ArgumentError("", "the variance of '" + layout.inputs[0].name + "' is too large to compute",
                          "divide the column by a constant first");
    }
    return {{"mean", {moments.mean()}}, {"sd", {std::sqrt(moments.variance())}}};
  }

  [[nodiscard]] std::unique_ptr<Transform> bind(const FeatureLayout& layout, const State& state) const override {
    const double mean = array_of(state, "mean", 1)[0];
    const double sd = array_of(state, "sd", 1)[0];
    if (!std::isfinite(mean) || !std::isfinite(sd) || sd < 0)
      throw Error("'" + layout.outputs[0].name + "' should have a finite mean, and a finite sd of 0 or more");
    return std::make_unique<Standardiser>(mean, sd);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Scale)
