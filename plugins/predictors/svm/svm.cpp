#include <gdm/plugin.hpp>

#include "../shared/missing_library.hpp"
#include "../shared/saved_numbers.hpp"
#include "calibration.hpp"
#include "training.hpp"

namespace gdm::plugins {
namespace {

constexpr std::int64_t most_rows = 100'000;
constexpr std::size_t most_levels = 200;

ArgumentError missing_libsvm() { return built_without("LIBSVM", "libsvm-dev", "GDM_LIBSVM"); }

Kernel saved_kernel(const Options& options, const State& state) {
  Kernel kernel(options);
  kernel.gamma = array_of(state, "gamma", 1)[0];
  if (!(kernel.gamma > 0)) throw Error("'gamma' should be above 0");
  return kernel;
}

class SvmFunction final : public Function {
 public:
  SvmFunction(const PredictorLayout& layout, const State& state)
      : levels_(layout.outputs),
        encoding_(layout.inputs, state),
        machine_(Solution::load(state, static_cast<int>(levels_.size()), encoding_.features()),
                 saved_kernel(layout.options, state), encoding_.features()),
        slopes_(array_of(state, "slopes", 2 * machine_.solution.offsets.size())),
        rows_(SavedNumbers(state, "rows").whole(1, most_rows + 1)) {
    (void)array_of(state, "rows", 1);
  }

  void evaluate(const Block& inputs, Panel outputs) const override {
    const std::vector<int>& classes = machine_.solution.classes;
    // A level without rows gets half a row's share, which is less than the likeliest class has.
    const double absent = 0.5 / rows_;
    const double log_total = std::log1p(absent * static_cast<double>(levels_.size() - classes.size()));
    for (int k = 0; k < std::ssize(levels_); ++k) std::fill_n(outputs[k], inputs.rows, std::log(absent) - log_total);
    Point point;
    std::vector<double> decisions;
    for (int row = 0; row < inputs.rows; ++row) {
      encoding_.encode(inputs, row, point);
      machine_.decide(point, decisions);
      const std::vector<double> log_p = log_probabilities(machine_.solution, decisions, slopes_);
      for (std::size_t k = 0; k < classes.size(); ++k) outputs[classes[k]][row] = log_p[k] - log_total;
    }
  }

  [[nodiscard]] std::vector<Term> terms() const override { return {}; }

  [[nodiscard]] std::string text() const override {
    const Solution& solution = machine_.solution;
    std::string text;
    for (std::size_t k = 0; k < solution.classes.size(); ++k) {
      text += "support vectors of " + levels_[solution.classes[k]] + ": ";
      text += std::to_string(solution.starts[k + 1] - solution.starts[k]) + '\n';
    }
    return text;
  }

 private:
  std::vector<std::string> levels_;
  Encoding encoding_;
  Machine machine_;
  std::vector<double> slopes_;
  int rows_;
};

/// All is learned at the start, and the only round hands it over.
class SvmGrower final : public Grower {
 public:
  SvmGrower(const PredictorLayout& layout, const Lesson& lesson, Workshop& workshop, State state)
      : layout_(layout), lesson_(lesson), workshop_(workshop), state_(std::move(state)) {}

  [[nodiscard]] bool wants_derivatives() const override { return false; }

  bool grow(Round round) override {
    const SvmFunction function(layout_, state_);
    workshop_.in_parallel(static_cast<int>(lesson_.blocks.size()), [&](int b) {
      function.evaluate(lesson_.blocks[b], {.data = &round.outputs[b * block_rows], .stride = lesson_.rows});
    });
    return false;
  }

  [[nodiscard]] State state(int /*rounds*/) const override { return state_; }

 private:
  const PredictorLayout& layout_;
  const Lesson& lesson_;
  Workshop& workshop_;
  State state_;
};

class Svm final : public Predictor, public Growing {
 public:
  [[nodiscard]] Description describe() const override {
    using enum Option::Type;
    return {
        .name = "svm",
        .summary = "a support vector machine for classes, by LIBSVM, with calibrated probabilities",
        .options = {{"kernel", word, "how rows are compared (rbf)", 0, infinity, {"linear", "polynomial", "rbf"}},
                    {"cost", number, "the penalty on rows within the margin (1)", 1e-12, 1e12},
                    {"gamma", number, "the kernel's scale (1 over the features times their variance)", 1e-100, 1e100},
                    {"degree", whole, "of the polynomial (3)", 1, 20},
                    {"offset", number, "the polynomial's constant (1)", 0, 1e12}}};
  }

  [[nodiscard]] Domain range() const override { return simplex; }
  [[nodiscard]] std::string density() const override { return "categorical"; }

  void check(const PredictorLayout& layout) const override {
    if (!GDM_HAS_LIBRARY) throw missing_libsvm();
    const Kernel::Type type = Kernel(layout.options).type;
    for (const std::string name : {"degree", "offset", "gamma"}) {
      const bool applies = name == "gamma" ? type != Kernel::Type::linear : type == Kernel::Type::polynomial;
      if (!applies && layout.options.find(name) != nullptr) {
        throw ArgumentError(name, "this kernel has no " + name, R"(leave it out, or write kernel = "polynomial")");
      }
    }
    for (const ColumnInfo& input : layout.inputs) {
      if (input.kind != Kind::text) continue;
      throw ArgumentError({}, "'" + input.name + "' is a text", "write words(" + input.name + "), or leave it out");
    }
    if (layout.outputs.size() > most_levels) {
      throw ArgumentError({}, "svm separates at most 200 classes, and this response has more levels",
                          "for a response that is a number, write normal(mean = boost(...))");
    }
  }

  [[nodiscard]] std::unique_ptr<Function> bind(const PredictorLayout& layout, const State& state) const override {
    return std::make_unique<SvmFunction>(layout, state);
  }

  [[nodiscard]] Schedule schedule(const Options& /*options*/) const override { return {}; }

  [[nodiscard]] std::unique_ptr<Grower> start(const PredictorLayout& layout, const Lesson& lesson,
                                              Workshop& workshop) const override {
    if (lesson.classes.empty() || lesson.class_count != std::ssize(layout.outputs)) {
      throw ArgumentError({}, "svm gives the probabilities of a category by itself, with no other term or density",
                          "write it alone, as in y ~ svm(x1, x2), or use boost");
    }
    if (lesson.is_weighted) {
      throw ArgumentError({}, "LIBSVM cannot weight rows", "remove the weight line, or use tree or boost");
    }
    const auto rows = std::ranges::count_if(lesson.weights, [](double weight) { return weight > 0; });
    if (rows == 0) throw ArgumentError({}, "svm has no rows to learn from", "give it rows that have a response");
    if (rows > most_rows) {
      throw ArgumentError({}, "svm takes at most 100,000 rows, since its time grows with their square",
                          "fit it to a sample, or use boost");
    }
    if constexpr (GDM_HAS_LIBRARY) {
      return std::make_unique<SvmGrower>(layout, lesson, workshop, train_machine(layout, lesson, workshop));
    }
    throw missing_libsvm();
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Svm)
