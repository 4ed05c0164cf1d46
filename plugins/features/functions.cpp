// Functions of one number, row by row. The engine reports a result that is not finite.

#include <gdm/plugin.hpp>

namespace gdm::plugins {
namespace {

struct Log {
  static constexpr auto name = "log";
  static constexpr auto summary = "the natural logarithm of a number";
  static double of(double x) { return std::log(x); }
  static double inverse(double y) { return std::exp(y); }
};

struct Exp {
  static constexpr auto name = "exp";
  static constexpr auto summary = "e to the power of a number";
  static double of(double x) { return std::exp(x); }
  static double inverse(double y) { return y > 0 ? std::log(y) : missing_number; }
};

struct Sqrt {
  static constexpr auto name = "sqrt";
  static constexpr auto summary = "the square root of a number";
  static double of(double x) { return std::sqrt(x); }
  static double inverse(double y) { return y >= 0 ? y * y : missing_number; }
};

struct Abs {
  static constexpr auto name = "abs";
  static constexpr auto summary = "a number without its sign";
  static double of(double x) { return std::abs(x); }
};

template <class Function>
struct RowByRow final : Transform {
  void apply(const Block& inputs, std::span<CellWriter> outputs) const override {
    std::ranges::transform(std::span(inputs.columns[0].numbers, inputs.rows), outputs[0].numbers.begin(), Function::of);
  }

  bool invert(const Block& outputs, std::span<Random> /*by_row*/, std::span<CellWriter> inputs) const override {
    constexpr bool invertible = requires { Function::inverse; };
    if constexpr (invertible) {
      for (int row = 0; row < outputs.rows; ++row)
        inputs[0].numbers[row] = Function::inverse(outputs.columns[0].numbers[row]);
    }
    return invertible;
  }
};

template <class Function>
struct FunctionFeature final : Feature {
  [[nodiscard]] Description describe() const override { return {.name = Function::name, .summary = Function::summary}; }

  [[nodiscard]] std::vector<ColumnInfo> outputs(const FeatureLayout& layout,
                                                std::optional<Kind> /*wanted*/) const override {
    return {{.name = Function::name + ("(" + layout.inputs[0].name + ")")}};
  }

  [[nodiscard]] bool incremental(const Options& /*options*/) const override { return true; }

  [[nodiscard]] std::unique_ptr<Transform> bind(const FeatureLayout& /*layout*/,
                                                const State& /*state*/) const override {
    return std::make_unique<RowByRow<Function>>();
  }
};

using LogFeature = FunctionFeature<Log>;
using ExpFeature = FunctionFeature<Exp>;
using SqrtFeature = FunctionFeature<Sqrt>;
using AbsFeature = FunctionFeature<Abs>;

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::LogFeature, gdm::plugins::ExpFeature, gdm::plugins::SqrtFeature, gdm::plugins::AbsFeature)
