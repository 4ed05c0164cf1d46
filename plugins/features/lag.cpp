#include <gdm/plugin.hpp>
#include <gdm/sequence.hpp>

namespace gdm::plugins {
namespace {

struct Lag final : Feature, Shifting {
  [[nodiscard]] Description describe() const override {
    return {.name = "lag",
            .summary = "a column's cell from earlier in the sequence",
            .options = {{.name = "n",
                         .summary = "how many rows back, or ahead if negative; 1 by default",
                         .lowest = -1e9,
                         .highest = 1e9}}};
  }

  [[nodiscard]] std::optional<Kind> reads() const override { return std::nullopt; }
  [[nodiscard]] std::int64_t shift(const Options& options) const override {
    return std::llround(options.number("n", 1));
  }

  [[nodiscard]] std::vector<ColumnInfo> outputs(const FeatureLayout& layout,
                                                std::optional<Kind> /*wanted*/) const override {
    const std::int64_t rows = shift(layout.options);
    if (rows == 0 || static_cast<double>(rows) != layout.options.number("n", 1))
      throw ArgumentError("n", "a lag is a whole number of rows other than 0", "write lag(x, 1) for the row before");
    return {
        {.name = "lag(" + layout.inputs[0].name + ", " + std::to_string(rows) + ")", .kind = layout.inputs[0].kind}};
  }

  [[nodiscard]] bool incremental(const Options& /*options*/) const override { return true; }

  State learn(FeatureLayout& layout, const Rows* /*rows*/) const override {
    layout.outputs[0].levels = layout.inputs[0].levels;
    return {};
  }

  [[nodiscard]] std::unique_ptr<Transform> bind(const FeatureLayout& /*layout*/,
                                                const State& /*state*/) const override {
    return nullptr;
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Lag)
