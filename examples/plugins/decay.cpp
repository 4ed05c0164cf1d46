// A predictor: decay(t) = level + amplitude * exp(-exp(log_rate) * (t - centre)), about the training mean of t.

#include <gdm/plugin.hpp>

#include "column_moments.hpp"

namespace {

constexpr int size = 3;
constexpr std::array<const char*, size> names = {"level", "amplitude", "log_rate"};

/// The fitted function.
struct Curve final : gdm::Function {
  explicit Curve(const gdm::State& state)
      : at(gdm::array_of(state, "weights", size)), centre(gdm::array_of(state, "centre", 1)[0]) {}

  /// The output's derivative by each weight. A missing t takes its mean, and a far one must not overflow.
  [[nodiscard]] std::array<double, size> slopes(double t) const {
    const double power = std::isnan(t) ? 0 : std::min(-std::exp(at[2]) * (t - centre), 100.0);
    return {1, std::exp(power), power < 100 ? at[1] * power * std::exp(power) : 0};
  }

  void evaluate(const gdm::Block& inputs, gdm::Panel outputs) const override {
    for (int row = 0; row < inputs.rows; ++row)
      outputs[0][row] = at[0] + at[1] * slopes(inputs.columns[0].numbers[row])[1];
  }

  [[nodiscard]] std::vector<gdm::Term> terms() const override {
    std::vector<gdm::Term> result;
    for (int i = 0; i < size; ++i) result.push_back({.name = names[i], .estimate = at[i], .parameter = i});
    return result;
  }

  std::vector<double> at;
  double centre;
};

/// Carries the loss's derivatives back to theta. The curvature is Gauss and Newton's.
struct CurveTape final : gdm::Tape {
  CurveTape(const gdm::State& state, const std::vector<gdm::Weight>& all, gdm::Order wanted)
      : curve(state), weights(all), order(wanted) {}

  void forward(const gdm::Block& inputs, gdm::Panel outputs) override {
    t.assign(inputs.columns[0].numbers, inputs.columns[0].numbers + inputs.rows);
    curve.evaluate(inputs, outputs);
  }

  void backward(gdm::Panel first, gdm::Panel second) override {
    for (std::size_t row = 0; row < t.size(); ++row) {
      std::array<double, size> slopes = curve.slopes(t[row]);
      for (int i = 0; i < size; ++i) slopes[i] *= weights[i].unit;
      for (int i = 0; i < size; ++i) sums[i] += first[0][row] * slopes[i];
      for (int i = 0; i < size * size && order >= gdm::Order::diagonal; ++i)
        sums[size + i] += second[0][row] * slopes[i / size] * slopes[i % size];
    }
  }

  void merge(Tape& later) override {
    std::ranges::transform(sums, static_cast<CurveTape&>(later).sums, sums.begin(), std::plus());
  }

  void collect(std::span<double> gradient, std::span<double> curvature) override {
    std::copy_n(sums.begin(), gradient.size(), gradient.begin());
    std::copy_n(sums.begin() + size, curvature.size(), curvature.begin());
  }

  Curve curve;
  const std::vector<gdm::Weight>& weights;
  gdm::Order order;
  std::vector<double> t;
  std::array<double, size + size * size> sums{};  // the gradient, then the curvature
};

/// Maps theta, which starts at 0 and is well scaled, to the weights.
struct TrainableCurve final : gdm::Trainable {
  TrainableCurve(const gdm::PredictorLayout& layout, const gdm::Moments& t)
      : centre(t.mean()),
        all{{.parameter = 0, .origin = layout.start.empty() ? 0 : layout.start[0], .unit = layout.scale},
            {.parameter = 1, .input = 0, .unit = layout.scale},
            {.parameter = 2, .input = 0, .origin = t.variance() > 0 ? -std::log(t.variance()) / 2 : 0}} {}

  [[nodiscard]] const std::vector<gdm::Weight>& weights() const override { return all; }
  [[nodiscard]] std::vector<int> blocks(gdm::Order /*order*/) const override { return {size}; }
  [[nodiscard]] std::unique_ptr<gdm::Tape> tape(std::span<const double> theta, gdm::Order order) const override {
    return std::make_unique<CurveTape>(state(theta, {}), all, order);
  }
  [[nodiscard]] gdm::State state(std::span<const double> theta, const gdm::Completion& completion) const override {
    std::vector<double> at(size);
    for (int i = 0; i < size; ++i) at[i] = all[i].origin + all[i].unit * theta[i];
    if (!completion.extra_intercepts.empty()) at[0] += completion.extra_intercepts[0];
    return {{"weights", at}, {"centre", {centre}}};
  }

  double centre;
  std::vector<gdm::Weight> all;
};

struct Decay final : gdm::Predictor, gdm::Training {
  [[nodiscard]] gdm::Description describe() const override {
    return {.name = "decay",
            .summary = "an exponential approach to a level",
            .parameters = {{names[0]}, {names[1]}, {names[2]}}};
  }

  void check(const gdm::PredictorLayout& layout) const override {
    if (layout.inputs.size() != 1 || layout.inputs[0].kind != gdm::Kind::number || layout.outputs.size() != 1)
      throw gdm::ArgumentError("", "'decay' takes one number and gives one", "write decay(t)");
    if (layout.intercept != gdm::PredictorLayout::Intercept::own)
      throw gdm::ArgumentError("", "the level of 'decay' is the sum's intercept", "write it first in the sum");
    for (int i = 0; i < size; ++i) {
      if (layout.settings[i].fixed) throw gdm::ArgumentError(names[i], "this cannot be fixed", "give it a prior");
    }
  }

  [[nodiscard]] std::unique_ptr<gdm::Trainable> prepare(const gdm::PredictorLayout& layout, const gdm::Rows& rows,
                                                        std::set<gdm::Finding>& /*findings*/) const override {
    return std::make_unique<TrainableCurve>(layout, rows.reduce<ColumnMoments>(1).moments);
  }

  [[nodiscard]] std::unique_ptr<gdm::Function> bind(const gdm::PredictorLayout& /*layout*/,
                                                    const gdm::State& state) const override {
    return std::make_unique<Curve>(state);
  }
};

}  // namespace

GDM_PLUGIN(Decay)
