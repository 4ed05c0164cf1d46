#pragma once

#include <cstdint>
#include <gdm/random.hpp>
#include <span>
#include <vector>

namespace gdm::plugins {

/// 0, 1, or a negative code for a missing cell.
using Bit = std::int8_t;

/// The logarithm of a sum, with its standard error: 0 where it is exact.
struct LogSum {
  double value = 0;
  double error = 0;
};

/// How hard to work for a `LogSum`.
struct Effort {
  double exact_terms = 0;  // the most states of the smaller layer, times the units of the other, to sum over
  int chains = 0;
  int temperatures = 0;
};

/// A restricted Boltzmann machine: p(v, h) is proportional to exp(constant + a.v + b.h + v'Wh).
struct Machine {
  Machine(int visible_units, int hidden_units)
      : visible_biases(visible_units),
        base_biases(visible_units),
        hidden_biases(hidden_units),
        weights(static_cast<std::size_t>(visible_units) * hidden_units) {}

  [[nodiscard]] int visible() const { return static_cast<int>(visible_biases.size()); }
  [[nodiscard]] int hidden() const { return static_cast<int>(hidden_biases.size()); }
  [[nodiscard]] const double* weights_of(std::size_t unit) const { return &weights[unit * hidden_biases.size()]; }

  /// The machine over the cells that are missing, with the others held at their values.
  [[nodiscard]] Machine given(std::span<const Bit> cells) const;
  /// Of the sum over all states: exact, or else by annealed importance sampling.
  [[nodiscard]] LogSum log_partition(const Effort& effort, Random& random) const;
  /// Of the sum over the states that agree with the cells. The same cells always give the same estimate.
  [[nodiscard]] double log_sum(std::span<const Bit> cells) const;
  /// The visible units.
  [[nodiscard]] std::vector<Bit> draw(Random& random) const;
  /// The probability that each hidden unit is on.
  [[nodiscard]] std::vector<double> hidden_means() const;

  double constant = 0;
  std::vector<double> visible_biases;
  std::vector<double> base_biases;  // the log-odds of the visible units in the training rows, where annealing starts
  std::vector<double> hidden_biases;
  std::vector<double> weights;  // a row for each visible unit
};

}  // namespace gdm::plugins
