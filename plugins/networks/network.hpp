#pragma once

// A multilayer perceptron, and its derivatives by backpropagation.

#include <gdm/description.hpp>

#include "matrix.hpp"

namespace gdm::plugins {

enum class Activation : std::uint8_t { relu, leaky, tanh, logistic };

/// The option that gives the sizes of the hidden layers.
Option hidden_option();
/// The inputs, the hidden layers that `options` give, and the outputs. Throws `ArgumentError` if they are not valid.
std::vector<int> layer_sizes(int inputs, const Options& options, int outputs);

/// Weights and biases, or the derivatives by them.
struct Network {
  Network() = default;
  /// Of zeros.
  explicit Network(const std::vector<int>& sizes);

  [[nodiscard]] int layers() const { return static_cast<int>(parts.size() / 2); }
  /// A row for each of the layer's inputs.
  Matrix& weights(int layer) { return parts[layer]; }
  [[nodiscard]] const Matrix& weights(int layer) const { return parts[layer]; }
  Matrix& biases(int layer) { return parts[layers() + layer]; }
  [[nodiscard]] const Matrix& biases(int layer) const { return parts[layers() + layer]; }

  /// Draws a layer's weights and biases, so that its sums have a variance near 1 where its inputs' squares sum to
  /// `squares`.
  void randomise(int layer, double squares, Random& random);
  void set_zero();

  /// The count of its numbers, which stand in the order of `parts`, row by row.
  [[nodiscard]] std::size_t size() const;
  void write(std::span<double> numbers) const;
  void read(std::span<const double> numbers);
  /// Becomes `origin` plus `steps`.
  void read(const Network& origin, std::span<const double> steps);

  std::vector<Matrix> parts;  // each layer's weights, and then each layer's biases
};

/// Whether saved numbers can be a network's.
bool are_weights(std::span<const double> numbers);

/// The first inputs are dense, and the rest are 0 but for the entries.
struct Inputs {
  struct Entry {
    int row;
    int input;
    float value;
  };

  View dense;
  std::span<const Entry> sparse = {};
};

/// The memory for some rows on their way through a network and back.
class Propagation {
 public:
  explicit Propagation(Activation activation) : activation_(activation) {}

  /// Returns the outputs, which the caller may replace by the loss's derivatives by them.
  Matrix& forward(const Network& network, const Inputs& inputs);
  /// From those derivatives, adds to `gradient` and writes `by_inputs`, unless they are null. The inputs must still
  /// exist.
  void backward(const Network& network, Network* gradient, Matrix* by_inputs = nullptr);
  Matrix& outputs() { return units_.back(); }

 private:
  void activate(Matrix& sums) const;
  void chain(const Matrix& units, Matrix& slopes) const;

  Activation activation_;
  Inputs inputs_;
  std::vector<Matrix> units_;   // of each layer
  std::vector<Matrix> slopes_;  // by each hidden layer's sums
  Matrix transposed_;
};

}  // namespace gdm::plugins
