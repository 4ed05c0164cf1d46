// The parts of a regression: features, predictors and links.

#include <fmt/format.h>

#include <gdm/panel_store.hpp>
#include <numeric>

#include "kit/checks.hpp"

namespace gdm::kit {
namespace {

/// The inputs are positive, which suits the most functions. There are enough rows for a pass to have parts to merge.
Trial trial_of(std::string model) {
  Trial trial{.model = std::move(model), .header = "k,y,x0,x1,c0,c1,text", .lines = {}};
  for (int i = 0; i < 20 * block_rows; ++i) {
    Random random(10, i);
    const double x0 = 0.5 + i / 2000.0 + random.uniform();
    const double x1 = 1 + random.uniform();
    const double y = std::sin(2 * x0) + x1 + i % 3 + standard_normal(random);
    trial.lines.push_back(fmt::format("{},{:.4f},{:.4f},{:.4f},a{},b{},word{} word{}", y > 2.5 ? 1 : 0, y, x0, x1,
                                      i % 3, i % 2, i % 3, i / 1000));
  }
  return trial;
}

void check_order(const Bench& bench, const Trial& trial) {
  Trial reversed = trial;
  std::ranges::reverse(reversed.lines);
  const Model model = bench.fit(trial);
  const Numbers whole = bench.scores(model, trial);
  Numbers found = bench.scores(model, reversed);
  std::ranges::reverse(found);
  expect_rows_near(found, whole, 1e-9,
                   {.what = "the log-density",
                    .at = trial.name() + ", scored in the opposite order",
                    .slip = "a row's output depends on the other rows of its block"});
  expect_rows_near(bench.scores(bench.fit(reversed), trial), whole, Bench::tolerance(model),
                   {.what = "the log-density",
                    .at = trial.name() + ", fitted in the opposite order",
                    .slip = "merge leaves out a sum, or add forgets earlier blocks"});
}

void check_gaps(const Bench& bench, const Trial& trial) {
  Trial gaps = trial;
  gaps.lines = {"1,2.5,,,,,", "0,2.5,1.5,,new,b0,unseen", "1,2.5,,1.5,a0,,word0"};
  const Numbers scores = bench.scores(bench.fit(trial), gaps);
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (std::isfinite(scores[i])) continue;
    throw Failure{.expected = "a finite log-density",
                  .found = fmt::format("{}", scores[i]),
                  .at = fmt::format("{}, for {} = {}", trial.name(), trial.header, gaps.lines[i]),
                  .slip = "a missing number is NaN, and a missing or unseen level has a negative code"};
  }
}

void check_regression(const Bench& bench, const Trial& trial, Verdicts& verdicts) {
  const bool is_fitted = verdicts.run("fit", [&] {
    if (const auto objection = bench.objection(trial)) throw Skip{*objection};
    (void)bench.fit(trial);
  });
  if (!is_fitted) return;
  verdicts.run("missing cells", [&] { check_gaps(bench, trial); });
  verdicts.run("weights against repeats", [&] { bench.check_weights(trial); });
  verdicts.run("split against whole", [&] { check_order(bench, trial); });
  verdicts.run("save and load", [&] { bench.check_saving(trial); });
}

class OneBlock final : public Rows {
 public:
  explicit OneBlock(const MadeBlock& made) : made_(made) {}
  [[nodiscard]] std::int64_t count() const override { return made_.group.size; }
  [[nodiscard]] std::unique_ptr<Accumulator> pass(const Factory& make, int /*every*/) const override {
    auto accumulator = make();
    accumulator->add(made_.block(), made_.group);
    return accumulator;
  }

 private:
  const MadeBlock& made_;
};

/// The loss is the sum of cos(row) times the output.
void check_tape(const Named<Predictor>& predictor, int width) {
  PredictorLayout layout;
  for (int j = 0; j < width; ++j) layout.inputs.push_back({.name = fmt::format("x{}", j), .precedence = j});
  layout.outputs = {""};
  layout.settings.resize(predictor.description.parameters.size());
  Random random(11, 0);
  RowList rows(50, Row(width));
  for (Row& row : rows) std::ranges::generate(row, [&] { return 0.5 + 3 * random.uniform(); });
  const MadeBlock made({.columns = layout.inputs, .options = {}}, rows, 0);
  std::set<Finding> findings;
  const auto trainable = predictor.as<Training>()->prepare(layout, OneBlock(made), findings);
  Numbers theta(trainable->weights().size());
  std::ranges::generate(theta, [&] { return random.uniform() - 0.5; });

  PanelStore store(3);
  const Panel outputs = store.panel();
  const Panel first = outputs.from(1);
  for (int row = 0; row < made.group.size; ++row) first[0][row] = std::cos(row);
  const auto taped = [&] {
    auto tape = trainable->tape(theta, Order::gradient);
    tape->forward(made.block(), outputs);
    tape->backward(first, outputs.from(2));
    return tape;
  };
  const auto tape = taped();
  const Numbers forward(outputs[0], outputs[0] + made.group.size);
  tape->merge(*taped());
  Numbers gradient(theta.size());
  tape->collect(gradient, {});
  // In single precision, a difference of the loss keeps only two or three digits.
  const bool is_single = std::ranges::all_of(forward, [](double x) { return x == static_cast<float>(x); });
  const std::string at = fmt::format("{} random rows of {}, and a random theta", rows.size(), counted(width, "input"));
  for (std::size_t i = 0; i < theta.size(); i += 1 + theta.size() / 100) {
    const auto moved = [&](double step) {
      Numbers other = theta;
      other[i] += step;
      trainable->tape(other, Order::value)->forward(made.block(), outputs);
      return 2 * std::inner_product(first[0], first[0] + made.group.size, outputs[0], 0.0);
    };
    expect_slope(gradient[i], moved,
                 {.what = fmt::format("the derivative by theta[{}], over two merged tapes", i),
                  .at = at,
                  .slip = "backward disagrees with forward, or merge drops the later tape's sums"},
                 is_single ? 5e-3 : 2e-5);
  }
  const Completion completion{.unseen = [](int) { return 0.0; }, .extra_intercepts = {}};
  predictor->bind(layout, trainable->state(theta, completion))->evaluate(made.block(), outputs);
  expect_rows_near({outputs[0], outputs[0] + made.group.size}, forward, 1e-9,
                   {.what = "the tape's output",
                    .at = at,
                    .slip = "the function that state and bind give is not the one that was trained"});
}

}  // namespace

void check_predictor(const Bench& bench, const Named<Predictor>& predictor, Verdicts& verdicts) {
  const char* line = predictor->range() == positive ? "y ~ normal(sd"
                     : predictor->range() == unit   ? "k ~ bernoulli(p"
                                                    : "y ~ normal(mean";
  // A few fixed steps, since where the loss has many minima two long fits may part by rounding alone.
  const char* method = predictor.as<Training>() != nullptr ? "\nfit gd(iterations = 5, rate = 0.05)" : "";
  // Which rows are held out depends on their order and on how they are repeated.
  const bool holds_out = std::ranges::count(predictor.description.options, "holdout", &Option::name) > 0;
  const auto trial_over = [&](const char* columns) {
    return trial_of(
        fmt::format("{} = {}({}{})){}", line, predictor.name(), columns, holds_out ? ", holdout = 0" : "", method));
  };
  const int width = bench.objection(trial_over("x0, x1")) ? 1 : 2;
  const Trial trial = trial_over(width == 1 ? "x0" : "x0, x1");
  if (predictor.as<Training>() != nullptr && !bench.objection(trial))
    verdicts.run("derivatives", [&] { check_tape(predictor, width); });
  check_regression(bench, trial, verdicts);
}

void check_feature(const Bench& bench, const Named<Feature>& feature, Verdicts& verdicts) {
  const Kind kind = feature->reads().value_or(Kind::category);
  const char* columns = kind == Kind::text     ? "text"
                        : kind == Kind::number ? (feature->joint() ? "x0, x1" : "x0")
                        : feature->joint()     ? "c0, c1"
                                               : "c0";
  check_regression(bench,
                   trial_of(fmt::format("k ~ bernoulli(p = logistic(linear({}({}), weights ~ normal(0, 1))))",
                                        feature.name(), columns)),
                   verdicts);
}

void check_link(const Named<Link>& link, Verdicts& verdicts) {
  const auto* curved = link.as<CurvedLink>();
  if (curved == nullptr) return;
  const auto apply = [&](double x) {
    PanelStore store(3);
    const Panel out = store.panel();
    out[0][0] = x;
    curved->apply(1, out[0], out[1], out[2]);
    return std::array{out[0][0], out[1][0], out[2][0]};
  };
  verdicts.run("derivatives", [&] {
    constexpr auto slip = "apply gives the coordinate, such as the log-odds, and the derivatives of that";
    for (const double x : {0.3, -0.6, 1.7, -2.2, 4.9, -6.1}) {
      const std::string at = fmt::format("an output of {}", x);
      expect_slope(apply(x)[1], [&](double step) { return apply(x + step)[0]; },
                   {.what = "the first derivative", .at = at, .slip = slip});
      expect_slope(apply(x)[2], [&](double step) { return apply(x + step)[1]; },
                   {.what = "the second derivative", .at = at, .slip = slip});
    }
  });
  verdicts.run("values", [&] {
    for (const double x : {0.0, 10.0, -10.0, 40.0, -40.0}) {
      if (std::ranges::none_of(apply(x), [](double value) { return std::isnan(value); })) continue;
      throw Failure{.expected = "numbers",
                    .found = fmt::format("{}", fmt::join(apply(x), ", ")),
                    .at = fmt::format("an output of {}", x),
                    .slip = "a tail overflows; work with logarithms there"};
    }
  });
}

}  // namespace gdm::kit
