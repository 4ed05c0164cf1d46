// LIBSVM calls rand() only for its own probabilities and cross-validation. Neither is used, so its fits are repeatable
// and can run side by side.

#include "training.hpp"

#include <svm.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <gdm/random.hpp>
#include <mutex>

#include "calibration.hpp"

namespace gdm::plugins {
namespace {

constexpr int folds = 5;
constexpr int no_fold = folds;
constexpr long most_iterations = 10'000'000;  // LIBSVM's, for up to 100,000 rows

thread_local bool ran_out_of_iterations = false;

/// Takes what LIBSVM would print to the standard output. It reports convergence in no other way.
void listen(const char* line) {
  constexpr std::string_view label = "#iter = ";
  const char* found = std::strstr(line, label.data());
  if (found != nullptr && std::strtol(found + label.size(), nullptr, 10) >= most_iterations) {
    ran_out_of_iterations = true;
  }
}

struct Example {
  int level = 0;
  int fold = 0;
  Point point;
  std::vector<svm_node> nodes;  // the same, for LIBSVM
};

/// In the order of their classes, which LIBSVM then keeps. Each class is dealt evenly and at random among the folds.
std::vector<Example> examples_of(const Lesson& lesson, const Encoding& encoding, std::uint64_t seed) {
  std::vector<Example> examples;
  for (std::int64_t row = 0; row < lesson.rows; ++row) {
    if (lesson.weights[row] == 0) continue;
    Example& example = examples.emplace_back(Example{.level = lesson.classes[row]});
    encoding.encode(lesson.blocks[row / block_rows], static_cast<int>(row % block_rows), example.point);
    example.nodes.reserve(example.point.size() + 1);
    for (const auto [feature, value] : example.point) example.nodes.push_back({.index = feature + 1, .value = value});
    example.nodes.push_back({.index = -1, .value = 0});
  }
  std::ranges::stable_sort(examples, {}, &Example::level);
  std::vector<std::tuple<int, std::uint64_t, std::size_t>> deck;
  for (std::size_t i = 0; i < examples.size(); ++i) deck.emplace_back(examples[i].level, Random(seed, i)(), i);
  std::ranges::sort(deck);
  for (std::size_t i = 0; i < deck.size(); ++i) examples[std::get<2>(deck[i])].fold = static_cast<int>(i % folds);
  return examples;
}

/// LIBSVM keeps the kernel's values as floats.
void check_size(const std::vector<Example>& examples, const Kernel& kernel) {
  for (const Example& example : examples) {
    double square = 0;
    for (const Entry& entry : example.point) square += entry.value * entry.value;
    double value = square;
    kernel.apply({&value, 1}, square, &square);
    if (value > 1e30)
      throw ArgumentError("kernel", "the inputs are too large for this kernel", "put them in scale(...)");
  }
}

/// On the examples outside one fold.
Solution solve(std::vector<Example>& examples, int fold, const Kernel& kernel, double cost) {
  std::vector<const Example*> used;
  std::vector<double> labels;
  std::vector<svm_node*> rows;
  for (Example& example : examples) {
    if (example.fold == fold) continue;
    used.push_back(&example);
    labels.push_back(example.level);
    rows.push_back(example.nodes.data());
  }
  if (used.empty()) return {};
  const svm_problem problem{.l = static_cast<int>(used.size()), .y = labels.data(), .x = rows.data()};
  const svm_parameter settings{.svm_type = C_SVC,
                               .kernel_type = std::array{LINEAR, POLY, RBF}[static_cast<int>(kernel.type)],
                               .degree = kernel.degree,
                               .gamma = kernel.gamma,
                               .coef0 = kernel.offset,
                               .cache_size = 200,
                               .eps = 1e-3,
                               .C = cost,
                               .shrinking = 1};
  const auto destroy = [](svm_model* model) { svm_free_and_destroy_model(&model); };
  const std::unique_ptr<svm_model, decltype(destroy)> model(svm_train(&problem, &settings));

  const int classes = model->nr_class;
  Solution solution{.classes = {model->label, model->label + classes},
                    .offsets = {model->rho, model->rho + classes * (classes - 1) / 2}};
  for (int k = 0; k < classes; ++k) solution.starts.push_back(solution.starts.back() + model->nSV[k]);
  for (int v = 0; v < model->l; ++v) solution.vectors.push_back(used[model->sv_indices[v] - 1]->point);
  for (int k = 0; k + 1 < classes; ++k) {
    solution.coefficients.insert(solution.coefficients.end(), model->sv_coef[k], model->sv_coef[k] + model->l);
  }
  return solution;
}

/// For each pair of levels, the decision values on the rows of its first level, and on those of its second.
using Trials = std::map<std::pair<int, int>, std::array<std::vector<double>, 2>>;

Trials try_on_fold(const Machine& machine, const std::vector<Example>& examples, int fold) {
  Trials trials;
  const std::vector<int>& classes = machine.solution.classes;
  std::vector<double> decisions;
  for (const Example& example : examples) {
    if (example.fold != fold) continue;
    machine.decide(example.point, decisions);
    machine.solution.each_pair([&](int pair, int i, int j) {
      if (classes[i] != example.level && classes[j] != example.level) return;
      trials[{classes[i], classes[j]}][classes[i] == example.level ? 0 : 1].push_back(decisions[pair]);
    });
  }
  return trials;
}

std::vector<double> slopes_from(std::array<Trials, folds>& trials, const Solution& solution) {
  std::vector<std::vector<double>> margins(2 * solution.offsets.size());
  solution.each_pair([&](int pair, int i, int j) {
    for (Trials& fold : trials) {
      const auto& [of_first, of_second] = fold[{solution.classes[i], solution.classes[j]}];
      for (const double decision : of_first) margins[side_of(pair, decision)].push_back(decision);
      for (const double decision : of_second) margins[side_of(pair, decision)].push_back(-decision);
    }
  });
  std::vector<double> slopes;
  for (const std::vector<double>& side : margins) slopes.push_back(slope_for(side));
  return slopes;
}

}  // namespace

State train_machine(const PredictorLayout& layout, const Lesson& lesson, Workshop& workshop) {
  static std::once_flag silenced;
  std::call_once(silenced, svm_set_print_string_function, listen);

  Kernel kernel(layout.options);
  const Encoding encoding(layout.inputs, lesson, kernel.type != Kernel::Type::polynomial);
  const double spread = encoding.features() * encoding.pooled_variance;
  if (kernel.gamma == 0) kernel.gamma = spread > 1e-290 ? 1 / spread : 1;
  std::vector<Example> examples = examples_of(lesson, encoding, layout.seed);
  check_size(examples, kernel);
  if (encoding.spread_ratio > 100) {
    workshop.note("the spreads of the inputs of svm differ more than a hundredfold, so the widest decide; see scale()");
  }

  Solution solution;
  std::array<Trials, folds> trials;
  std::atomic<bool> converged = true;
  workshop.in_parallel(folds + 1, [&](int fold) {
    ran_out_of_iterations = false;
    Solution solved = solve(examples, fold, kernel, layout.options.number("cost", 1));
    if (ran_out_of_iterations) converged = false;
    if (fold == no_fold) {
      solution = std::move(solved);
    } else {
      trials[fold] = try_on_fold(Machine(std::move(solved), kernel, encoding.features()), examples, fold);
    }
  });
  if (!converged) {
    workshop.note("svm stopped at LIBSVM's limit of iterations; put the inputs in scale(...), or lower the cost");
    workshop.finish(Termination::iteration_limit);
  }

  State state = {{"gamma", {kernel.gamma}},
                 {"slopes", slopes_from(trials, solution)},
                 {"rows", {static_cast<double>(examples.size())}}};
  encoding.save(state);
  solution.save(state);
  return state;
}

}  // namespace gdm::plugins
