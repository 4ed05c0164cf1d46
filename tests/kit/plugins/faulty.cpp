// One plugin for each kind of fault.

#include <atomic>
#include <gdm/moments.hpp>

#include "waiting.hpp"

namespace gdm::test {
namespace {

struct NoConstant : Waiting {
  static constexpr auto name = "no_constant";
  template <class T>
  static T log_density(double x, T mean) {
    return -x / mean;
  }
};

struct NoNumber : Waiting {
  static constexpr auto name = "no_number";
  template <class T>
  static T log_density(double x, T mean) {
    return Waiting::log_density(x, mean) + 0 * std::sqrt(2 - x);
  }
};

struct WrongCdf : Waiting {
  static constexpr auto name = "wrong_cdf";
  static double cdf(double x, double mean) { return -std::expm1(-x * mean); }
};

/// Faults that do not hide each other share a struct, which saves compiling.
struct WrongForms : Waiting {
  static constexpr auto name = "wrong_forms";
  static double cdf(double x, double mean) { return -std::expm1(-x / mean); }
  static double survival(double x, double mean) { return std::exp(-x * mean); }
  static MeanAndVariance moments(double mean) { return {mean, mean}; }
  static double sample(Random& random, double mean) { return -1.1 * mean * std::log(random.uniform()); }
  static std::array<double, 1> information(double mean) { return {1 / (mean * mean)}; }
  static std::array<double, 1> estimate(const Summary<>& rows) {
    return {rows.x.mean() * rows.x.weight() / (rows.x.weight() - 1)};
  }
};

struct WrongStatistics : Waiting {
  static constexpr auto name = "wrong_statistics";
  static std::array<double, 1> statistics(double x) { return {x * x}; }
  static std::array<double, 1> estimate(const Summary<1>& rows) { return {rows.statistics[0].mean()}; }
};

struct WrongKink : Cornered {
  static constexpr auto name = "wrong_kink";
  static Kink kink(double scale) { return {.at = 0, .slope = 2 / scale}; }
};

struct LostDerivative : Waiting {
  static constexpr auto name = "lost_derivative";
  template <class T>
  static T log_density(double x, T mean) {
    return -log_of(mean) - x / mean;
  }
  static double log_of(double x) { return std::log(x); }
  template <int N>
  static double log_of(const Jet<N>& x) {
    return std::log(x.value);
  }
};

struct ThrowsInScore : Waiting {
  static constexpr auto name = "throws_in_score";
  template <class T>
  static T log_density(double x, T mean) {
    return x > 2 ? throw 42 : Waiting::log_density(x, mean);
  }
};

struct ThrowsInEstimate : Waiting {
  static constexpr auto name = "throws_in_estimate";
  static std::array<double, 1> estimate(const Summary<>& /*rows*/) { throw std::logic_error("boom"); }
  static double sample(Random& /*random*/, double /*mean*/) { return missing_number; }
  static double cdf(double /*x*/, double /*mean*/) { throw Error("boom"); }
};

struct Plain : Waiting {
  static constexpr auto name = "plain";
};
using PlainDensity = scalar::ScalarDensity<Plain>;

Description renamed(const char* name) { return {.name = name, .summary = {}, .parameters = {Plain::parameters[0]}}; }

struct ThrowsInDescribe final : PlainDensity {
  [[nodiscard]] Description describe() const override { throw 42; }
};

struct ThrowsInBind final : PlainDensity {
  [[nodiscard]] Description describe() const override { return renamed("throws_in_bind"); }
  [[nodiscard]] std::unique_ptr<Distribution> bind(const Layout& /*layout*/, const Values& /*values*/) const override {
    throw "boom";
  }
};

struct BadName final : PlainDensity {
  [[nodiscard]] Description describe() const override { return renamed("bad name"); }
};

/// It ignores weights, and drops the later part in a merge.
struct WrongSums final : PlainDensity {
  struct Sums final : Statistics {
    void add(const Block& block, Groups groups) override {
      for (Group group : groups) {
        group.weights = nullptr;
        levels[group.level].add(block.columns[0], group);
      }
    }
    void merge(Statistics& /*later*/) override {}
    void estimate(Values& values, Estimate& /*result*/) override {
      for (const auto& [level, moments] : levels) values[0].at(level)[0] = moments.mean();
    }
    std::map<int, Moments> levels;
  };

  [[nodiscard]] Description describe() const override { return renamed("wrong_sums"); }
  [[nodiscard]] std::unique_ptr<Statistics> statistics(const Layout& /*layout*/, const Values& /*values*/,
                                                       const Distribution* /*current*/) const override {
    return std::make_unique<Sums>();
  }
};

struct KeepsState final : PlainDensity {
  [[nodiscard]] Description describe() const override { return renamed("keeps_state"); }
  [[nodiscard]] std::unique_ptr<Distribution> bind(const Layout& layout, const Values& values) const override {
    Values moved = values;
    for (double& number : moved[0].numbers) number *= 1 + 1e-15 * ++calls;
    return PlainDensity::bind(layout, moved);
  }
  mutable std::atomic<int> calls = 0;
};

/// Two independent unit normals, without their constant.
struct WrongJoint final : Density {
  struct Bell final : Distribution {
    void score(const Block& block, Groups groups, Panel scores, Need /*need*/) const override {
      for (const Group& group : groups) {
        for (int i = 0; i < group.size; ++i) {
          for (const Cells& cells : block.columns)
            scores[group.slot][group.row(i)] -= std::pow(cells.numbers[group.row(i)], 2) / 2;
        }
      }
    }
  };

  [[nodiscard]] Description describe() const override { return {.name = "wrong_joint", .summary = {}}; }
  [[nodiscard]] Domain support() const override { return real; }
  [[nodiscard]] bool joint() const override { return true; }
  [[nodiscard]] std::unique_ptr<Distribution> bind(const Layout& /*layout*/, const Values& /*values*/) const override {
    return std::make_unique<Bell>();
  }
};

struct Idle : Optimiser {
  [[nodiscard]] Description describe() const override { return {.name = "idle", .summary = {}}; }
  [[nodiscard]] int suitability(const Job& job) const override { return job.hidden ? 0 : 1; }
  Termination minimise(Objective& /*objective*/, const Options& /*options*/, Monitor& /*monitor*/) const override {
    return Termination::converged;
  }
};

struct ThrowsInMinimise final : Idle {
  [[nodiscard]] Description describe() const override { return {.name = "throws_in_minimise", .summary = {}}; }
  Termination minimise(Objective& /*objective*/, const Options& /*options*/, Monitor& /*monitor*/) const override {
    throw 42;
  }
};

struct ThrowsInSuitability final : Idle {
  [[nodiscard]] int suitability(const Job& /*job*/) const override { throw std::logic_error("boom"); }
};

struct WrongLink final : CurvedLink {
  [[nodiscard]] Description describe() const override { return {.name = "wrong_link", .summary = {}}; }
  [[nodiscard]] Domain range() const override { return positive; }
  void apply(int rows, double* output, double* first, double* second) const override {
    for (int row = 0; row < rows; ++row) {
      output[row] *= 2;
      first[row] = 1;
      second[row] = 0;
    }
  }
};

/// It subtracts the first cell of each block.
struct WrongFeature final : Feature {
  struct Shift final : Transform {
    void apply(const Block& inputs, std::span<CellWriter> outputs) const override {
      const double* x = inputs.columns[0].numbers;
      for (int row = 0; row < inputs.rows; ++row) outputs[0].numbers[row] = x[row] - (std::isnan(x[0]) ? 0 : x[0]);
    }
  };

  [[nodiscard]] Description describe() const override { return {.name = "wrong_feature", .summary = {}}; }
  [[nodiscard]] std::vector<ColumnInfo> outputs(const FeatureLayout& /*layout*/,
                                                std::optional<Kind> /*wanted*/) const override {
    return {{.name = "shifted"}};
  }
  [[nodiscard]] std::unique_ptr<Transform> bind(const FeatureLayout& /*layout*/,
                                                const State& /*state*/) const override {
    return std::make_unique<Shift>();
  }
};

/// One constant, whose gradient has the wrong sign.
struct WrongPredictor final : Predictor, Training {
  struct Level final : Function, Tape {
    explicit Level(double at) : value(at) {}
    void evaluate(const Block& inputs, Panel outputs) const override { std::fill_n(outputs[0], inputs.rows, value); }
    [[nodiscard]] std::vector<Term> terms() const override { return {{.name = "level", .estimate = value}}; }
    void forward(const Block& inputs, Panel outputs) override { evaluate(inputs, outputs); }
    void backward(Panel first, Panel /*second*/) override { sum -= weighted_sum(first[0], nullptr, block_rows); }
    void merge(Tape& later) override { sum += static_cast<Level&>(later).sum; }
    void collect(std::span<double> gradient, std::span<double> /*curvature*/) override { gradient[0] = sum; }
    double value;
    double sum = 0;
  };
  struct Learning final : Trainable {
    [[nodiscard]] const std::vector<Weight>& weights() const override { return all; }
    [[nodiscard]] std::vector<int> blocks(Order /*order*/) const override { return {1}; }
    [[nodiscard]] std::unique_ptr<Tape> tape(std::span<const double> theta, Order /*order*/) const override {
      return std::make_unique<Level>(theta[0]);
    }
    [[nodiscard]] State state(std::span<const double> theta, const Completion& /*completion*/) const override {
      return {{"level", {theta[0]}}};
    }
    std::vector<Weight> all = {{}};
  };

  [[nodiscard]] Description describe() const override {
    return {.name = "wrong_predictor", .summary = {}, .parameters = {{"level"}}};
  }
  [[nodiscard]] std::unique_ptr<Function> bind(const PredictorLayout& /*layout*/, const State& state) const override {
    return std::make_unique<Level>(array_of(state, "level", 1)[0]);
  }
  [[nodiscard]] std::unique_ptr<Trainable> prepare(const PredictorLayout& /*layout*/, const Rows& /*rows*/,
                                                   std::set<Finding>& /*findings*/) const override {
    return std::make_unique<Learning>();
  }
};

}  // namespace
}  // namespace gdm::test

using namespace gdm::test;
GDM_PLUGIN(ThrowsInDescribe, NoConstant, NoNumber, WrongCdf, WrongForms, WrongStatistics, WrongKink, LostDerivative,
           ThrowsInScore, ThrowsInEstimate, ThrowsInBind, BadName, WrongSums, KeepsState, WrongJoint, Idle,
           ThrowsInMinimise, ThrowsInSuitability, WrongLink, WrongFeature, WrongPredictor)
