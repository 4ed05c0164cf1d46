#include "machine.hpp"

#include <Eigen/Core>
#include <gdm/vector_math.hpp>

#include "../shared/saved_numbers.hpp"

namespace gdm::plugins {

Kernel::Kernel(const Options& options)
    : degree(static_cast<int>(options.number("degree", 3))),
      gamma(options.number("gamma", 0)),
      offset(options.number("offset", 1)) {
  if (options.word("kernel") == "linear") type = Type::linear;
  if (options.word("kernel") == "polynomial") type = Type::polynomial;
}

void Kernel::apply(std::span<double> products, double square, const double* squares) const {
  if (type == Type::rbf) {
    const double rate = gamma;
    for (std::size_t v = 0; v < products.size(); ++v) {
      products[v] = exp_nonpositive(-rate * std::abs(square + squares[v] - 2 * products[v]));
    }
  } else if (type == Type::polynomial) {
    for (double& product : products) {
      const double base = product = gamma * product + offset;
      for (int power = 1; power < degree; ++power) product *= base;
    }
  }
}

// "vectors" has, for each, its number of entries and then their features and values in turn.
void Solution::save(State& state) const {
  state["classes"].assign(classes.begin(), classes.end());
  state["starts"].assign(starts.begin() + 1, starts.end());
  state["coefficients"] = coefficients;
  state["offsets"] = offsets;
  std::vector<double>& saved = state["vectors"];
  for (const Point& vector : vectors) {
    saved.push_back(static_cast<double>(vector.size()));
    for (const auto [feature, value] : vector) saved.insert(saved.end(), {static_cast<double>(feature), value});
  }
}

Solution Solution::load(const State& state, int levels, int features) {
  Solution solution;
  for (SavedNumbers saved(state, "vectors"); !saved.empty();) {
    Point& vector = solution.vectors.emplace_back();
    for (int count = saved.whole(0, features + 1); count > 0; --count) {
      const int feature = saved.whole(vector.empty() ? 0 : vector.back().feature + 1, features);
      vector.push_back({.feature = feature, .value = saved.number()});
    }
  }
  SavedNumbers classes(state, "classes");
  SavedNumbers starts(state, "starts");
  do {
    solution.classes.push_back(classes.whole(solution.classes.empty() ? 0 : solution.classes.back() + 1, levels));
    solution.starts.push_back(starts.whole(solution.starts.back(), std::ssize(solution.vectors) + 1));
  } while (!classes.empty());
  starts.finish();
  starts.require(solution.starts.back() == std::ssize(solution.vectors), "should end at the number of vectors");
  const std::size_t others = solution.classes.size() - 1;
  solution.coefficients = array_of(state, "coefficients", others * solution.vectors.size());
  solution.offsets = array_of(state, "offsets", others * (others + 1) / 2);
  return solution;
}

Machine::Machine(Solution solved, const Kernel& kernel, int features)
    : solution(std::move(solved)), kernel_(kernel), columns_(features), squares_(solution.vectors.size()) {
  for (int v = 0; v < std::ssize(squares_); ++v) {
    for (const auto [feature, value] : solution.vectors[v]) {
      columns_[feature].vectors.push_back(v);
      columns_[feature].values.push_back(value);
      squares_[v] += value * value;
    }
  }
  solution.vectors.clear();
  for (Column& column : columns_) {
    if (4 * column.vectors.size() < squares_.size()) continue;
    std::vector<double> dense(squares_.size());
    for (std::size_t i = 0; i < column.vectors.size(); ++i) dense[column.vectors[i]] = column.values[i];
    column = {.values = std::move(dense)};
  }
}

void Machine::decide(const Point& point, std::vector<double>& decisions) const {
  std::vector<double> products(squares_.size());
  double square = 0;
  for (const auto [feature, x] : point) {
    const auto& [vectors, values] = columns_[feature];
    square += x * x;
    if (vectors.empty()) {
      for (std::size_t v = 0; v < values.size(); ++v) products[v] += x * values[v];
    }
    for (std::size_t i = 0; i < vectors.size(); ++i) products[vectors[i]] += x * values[i];
  }
  kernel_.apply(products, square, squares_.data());

  // Against class `other`, the vectors of class `own` use that row of coefficients, or the one before if it is past
  // them.
  const auto part = [&](int own, int other) {
    using Vector = Eigen::Map<const Eigen::VectorXd>;
    const int first = solution.starts[own];
    const int count = solution.starts[own + 1] - first;
    const double* row = solution.coefficients.data() + (other > own ? other - 1 : other) * products.size();
    return Vector(row + first, count).dot(Vector(products.data() + first, count));
  };
  decisions.resize(solution.offsets.size());
  solution.each_pair([&](int pair, int i, int j) {
    const double decision = part(i, j) + part(j, i) - solution.offsets[pair];
    decisions[pair] = std::isnan(decision) ? 0 : std::clamp(decision, -1e100, 1e100);
  });
}

}  // namespace gdm::plugins
