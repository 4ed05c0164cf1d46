#include <fmt/format.h>

#include <gdm/panel_store.hpp>
#include <gdm/predictor.hpp>
#include <numeric>

#include "support/workspace.hpp"

namespace gdm::test {
namespace {

/// Five rows of a number with a gap, a number, a category with a level that they lack, and words.
class FiveRows final : public Rows {
 public:
  [[nodiscard]] std::int64_t count() const override { return 5; }
  [[nodiscard]] std::unique_ptr<Accumulator> pass(const Factory& make, int /*every*/) const override {
    std::unique_ptr<Accumulator> sums = make();
    sums->add(block, {.size = 5});
    return sums;
  }

  std::vector<double> gappy{1, missing_number, 3, -2, 0.5};
  std::vector<double> large{1000, 3000, 2000, 7000, 4000};
  std::vector<std::int32_t> codes{0, 1, 1, empty_code, 0};
  std::vector<double> counts{1, 2, 1, 3};
  std::vector<std::int32_t> words{0, 1, 1, 0};
  std::vector<std::uint32_t> starts{0, 2, 2, 3, 3, 4};
  std::vector<std::uint8_t> absent = std::vector<std::uint8_t>(5);
  std::vector<Cells> columns{
      {.numbers = gappy.data(), .complete = false},
      {.numbers = large.data()},
      {.codes = codes.data(), .complete = false},
      {.numbers = counts.data(), .codes = words.data(), .starts = starts.data(), .absent = absent.data()}};
  Block block{.rows = 5, .columns = columns};
};

class Mlp : public Workspace {
 protected:
  std::unique_ptr<Trainable> prepare() {
    std::set<Finding> findings;
    return plugin.as<Training>()->prepare(layout, rows, findings);
  }

  /// Ten numbers, by output and then by row.
  template <class Evaluate>
  static std::vector<double> outputs_of(const Evaluate& evaluate) {
    PanelStore store(2);
    const Panel panel = store.panel();
    evaluate(panel);
    std::vector<double> outputs(panel[0], panel[0] + 5);
    outputs.insert(outputs.end(), panel[1], panel[1] + 5);
    return outputs;
  }

  std::vector<double> forward(Tape& tape) {
    return outputs_of([&](Panel out) { tape.forward(rows.block, out); });
  }

  /// The loss is half the sum of the squared outputs, whose derivatives are the outputs themselves.
  void expect_gradient() {
    const std::unique_ptr<Trainable> trainable = prepare();
    Random random(1, 0);
    std::vector<double> theta(trainable->weights().size());
    std::ranges::generate(theta, [&] { return standard_normal(random) / 3; });
    const std::unique_ptr<Tape> tape = trainable->tape(theta, Order::gradient);
    const std::vector<double> outputs = outputs_of([&](Panel out) {
      tape->forward(rows.block, out);
      tape->backward(out, {});
    });
    std::vector<double> gradient(theta.size());
    tape->collect(gradient, {});
    for (std::size_t i = 0; i < theta.size(); ++i) {
      constexpr double step = 1e-3;
      double difference = 0;
      for (const double side : {-1, 1}) {
        std::vector<double> moved = theta;
        moved[i] += side * step;
        for (const double y : forward(*trainable->tape(moved, Order::value))) difference += side * y * y / 2;
      }
      // Outputs near 3 in single precision leave 1e-6 / step in a difference.
      EXPECT_NEAR(gradient[i], difference / (2 * step), 5e-3) << i;
    }
    const std::unique_ptr<Function> function = plugin->bind(layout, trainable->state(theta, {}));
    EXPECT_THAT(outputs_of([&](Panel out) { function->evaluate(rows.block, out); }), near(outputs, 1e-12));
  }

  /// y is 1 in two opposite quadrants, which no line separates.
  static std::string quadrants(int rows, std::uint64_t seed) {
    Random random(seed, 0);
    std::string csv = "a,b,y\n";
    for (int row = 0; row < rows; ++row) {
      const double a = standard_normal(random);
      const double b = standard_normal(random);
      csv += fmt::format("{},{},{:d}\n", 1e6 + 1000 * a, b / 1000, a * b > 0);
    }
    return csv;
  }

  Named<Predictor> plugin{*engine.registry().find(PluginKind::predictor, "mlp")};
  FiveRows rows;
  PredictorLayout layout{
      .inputs = {{.name = "gappy"},
                 {.name = "large"},
                 {.name = "c", .kind = Kind::category, .levels = {"a", "b", "c"}},
                 {.name = "w", .kind = Kind::counts, .levels = {"x", "y"}}},
      .outputs = {"1", "2"},
      .settings = std::vector<Setting>(2),
      .options = {{{"hidden", {.type = Constant::Type::list, .items = {{.number = 19}, {.number = 3}}}}}},
      .start = {0.5, -1},
      .scale = 1.5};
};

TEST_F(Mlp, GradientsMatchDifferences) {
  for (const char* activation : {"relu", "leaky", "tanh", "logistic"}) {
    SCOPED_TRACE(activation);
    layout.options.written["activation"] = {.type = Constant::Type::text, .text = activation};
    expect_gradient();
  }
}

TEST_F(Mlp, GradientsMatchDifferencesWithoutAnIntercept) {
  layout.options.written["activation"] = {.type = Constant::Type::text, .text = "tanh"};
  layout.intercept = PredictorLayout::Intercept::elsewhere;
  expect_gradient();
}

TEST_F(Mlp, OutputsBeginAtTheStart) {
  const std::unique_ptr<Trainable> trainable = prepare();
  EXPECT_THAT(forward(*trainable->tape(std::vector<double>(trainable->weights().size()), Order::value)),
              near({0.5, 0.5, 0.5, 0.5, 0.5, -1, -1, -1, -1, -1}, 0));
}

TEST_F(Mlp, RefusesADamagedState) {
  const std::unique_ptr<Trainable> trainable = prepare();
  State state = trainable->state(std::vector<double>(trainable->weights().size()), {});
  state["network"][0] = 1e300;
  EXPECT_THAT(error_of([&] { (void)plugin->bind(layout, state); }), HasSubstr("too large"));
  state["network"].pop_back();
  EXPECT_THAT(error_of([&] { (void)plugin->bind(layout, state); }), HasSubstr("'network' should hold"));
}

TEST_F(Mlp, LearnsQuadrantsInAnyUnitsByEachMethod) {
  for (const std::string method :
       {"", "fit sgd()", "fit lbfgs(iterations = 60)", "fit adam(rate = 0.01, batch = 50)"}) {
    const Model model = fit("y ~ bernoulli(p = logistic(mlp(a, b, hidden = [16])))\n" + method, quadrants(1000, 1));
    EXPECT_THAT(predict(model, "a,b\n1001000,0.001\n999000,0.001\n999000,-0.001\n1001000,-0.001\n", "p_1"),
                near({1, 0, 1, 0}, 0.05))
        << method;
  }
}

TEST_F(Mlp, LearnsAMeanAndASpread) {
  Random random(2, 0);
  std::string csv = "x,y\n";
  for (int row = 0; row < 4000; ++row) {
    const double x = 6 * random.uniform() - 3;
    csv += fmt::format("{},{}\n", x, 500 + 100 * std::sin(x) + (x < 0 ? 10 : 30) * standard_normal(random));
  }
  const Model model = fit("y ~ normal(mean = mlp(x, hidden = [16, 16]), sd = exp(mlp(x, hidden = [8])))", csv);
  EXPECT_THAT(predict(model, "x\n-1.5708\n1.5708\n", "y"), near({400, 600}, 6));
  EXPECT_THAT(predict(model, "x\n-1.5708\n1.5708\n", "sd"), near({10, 30}, 3));
}

TEST_F(Mlp, FollowsWeights) {
  const Model model =
      fit("weight w\ny ~ normal(mean = mlp(c, hidden = [4], activation = \"tanh\"), sd = 1)\nfit lbfgs()",
          "c,y,w\na,0,1\na,4,3\nb,9,6\nb,13,6\nb,1000,0\n");
  EXPECT_THAT(predict(model, "c\na\nb\n", "y"), near({3, 11}, 1e-3));
}

// Without a hidden layer, the mean effect leaves the sum over the training rows as it was.
TEST_F(Mlp, GivesAnUnseenLevelTheMeanEffect) {
  layout.options.written["hidden"].items.clear();
  const std::unique_ptr<Trainable> trainable = prepare();
  std::vector<double> theta(trainable->weights().size());
  std::iota(theta.begin(), theta.end(), 0);
  const std::unique_ptr<Function> function = plugin->bind(layout, trainable->state(theta, {}));
  const auto total = [&] {
    const std::vector<double> outputs = outputs_of([&](Panel out) { function->evaluate(rows.block, out); });
    return std::reduce(outputs.begin(), outputs.end());
  };
  const double seen = total();
  for (const std::int32_t code : {unseen_code, 2}) {
    std::ranges::fill(rows.codes, code);
    EXPECT_NEAR(total(), seen, 1e-3);
  }
}

TEST_F(Mlp, ATightPriorLeavesOnlyTheMean) {
  const Model model = fit("y ~ normal(mean = mlp(x, weights ~ laplace(0, 0.001), hidden = [4], holdout = 0), sd = 1)",
                          "x,y\n1,1\n2,2\n3,3\n4,6\n");
  EXPECT_THAT(predict(model, "x\n1\n4\n", "y"), near({3, 3}, 0.01));
}

TEST_F(Mlp, KeepsItsBitsOnAnyThreadsAndThroughAFile) {
  const std::string text = "y ~ bernoulli(p = logistic(mlp(a, b)))\nfit adam(iterations = 3, batch = 2048)\n";
  const Model model = fit(text, quadrants(6000, 1));
  write("m.gdm", text);
  EXPECT_EQ(shell("for n in 1 3; do gdm fit m.gdm t.csv --threads $n -o $n.json; done; cmp 1.json 3.json").status, 0);
  EXPECT_EQ(shell("gdm fit m.gdm t.csv --seed 9 -o 9.json; cmp 1.json 9.json").status, 1);
  Engine::save(model, folder / "m.json");
  EXPECT_EQ(predict(engine.load(folder / "m.json"), quadrants(50, 2), "p_1"), predict(model, quadrants(50, 2), "p_1"));
}

TEST_F(Mlp, RefusesWhatItCannotDo) {
  const auto error = [&](const std::string& arguments, const std::string& method = {}) {
    return error_of(
        [&] { fit("y ~ bernoulli(p = logistic(mlp(a, b" + arguments + ")))\n" + method, quadrants(50, 1)); });
  };
  EXPECT_THAT(error(", hidden = [0]"), HasSubstr("whole number of units"));
  EXPECT_THAT(error(", hidden = [90000, 90000]"), HasSubstr("50 million"));
  EXPECT_THAT(error(", weights = 1"), HasSubstr("cannot be fixed"));
  EXPECT_THAT(error(", hidden = [100]", "fit newton()"), HasSubstr("adam"));
}

}  // namespace
}  // namespace gdm::test
