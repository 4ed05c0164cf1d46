#pragma once

#include "encoding.hpp"

namespace gdm::plugins {

/// x·y, (gamma x·y + offset)^degree, or exp(-gamma |x - y|²).
struct Kernel {
  enum class Type : std::uint8_t { linear, polynomial, rbf };

  explicit Kernel(const Options& options);
  /// Turns a point's products with others into the kernel's values. `square` and `squares` are their squared lengths.
  void apply(std::span<double> products, double square, const double* squares) const;

  Type type = Type::rbf;
  int degree;
  double gamma;  // 0 until it is known
  double offset;
};

/// One decision function for each pair of classes, as LIBSVM lays them out.
struct Solution {
  std::vector<int> classes;          // the levels that had rows, in order
  std::vector<int> starts = {0};     // each class's first support vector, and the end
  std::vector<Point> vectors;        // the support vectors
  std::vector<double> coefficients;  // classes - 1 rows, each with one for every vector
  std::vector<double> offsets;       // by pair: (0, 1), (0, 2), ... (1, 2), ...

  /// Calls `visit(pair, first class, second class)`, with the classes as places in `classes`.
  template <class Visit>
  void each_pair(const Visit& visit) const {
    const auto count = static_cast<int>(classes.size());
    for (int i = 0, pair = 0; i < count; ++i) {
      for (int j = i + 1; j < count; ++j) visit(pair++, i, j);
    }
  }

  void save(State& state) const;
  /// Throws `Error` if the state is damaged.
  static Solution load(const State& state, int levels, int features);
};

/// Computes a solution's decision values, with the vectors stored by feature so that the products are vectorised.
class Machine {
 public:
  Machine(Solution solved, const Kernel& kernel, int features);

  /// Writes one for each pair. It is positive if the pair's first class wins.
  void decide(const Point& point, std::vector<double>& decisions) const;

  Solution solution;  // without its vectors

 private:
  struct Column {
    std::vector<int> vectors;  // that have the feature; empty if `values` has a place for all
    std::vector<double> values;
  };

  Kernel kernel_;
  std::vector<Column> columns_;  // by feature
  std::vector<double> squares_;  // by vector
};

}  // namespace gdm::plugins
