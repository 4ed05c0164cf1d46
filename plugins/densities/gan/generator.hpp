#pragma once

#include <array>

#include "networks/network.hpp"

namespace gdm::plugins {

/// A network from noise and a region of the table to rows. It has an output for each number, standardised, and a logit
/// for each level.
struct Generator {
  struct Column {
    bool is_number = true;
    int first = 0;  // its first output
    int size = 0;
    // Of a number in the training rows:
    double mean = 0;
    double sd = 0;
    double lowest = 0;
    double highest = 0;
    double whole = 0;  // 1 if all were whole numbers
  };

  /// Of zeros. Throws `ArgumentError` if the network would be too large.
  Generator(const std::vector<ColumnInfo>& infos, const Options& options);

  /// The count of the numbers that are saved.
  [[nodiscard]] std::size_t size() const;
  void write(std::span<double> numbers) const;
  /// Returns false if they are damaged.
  bool read(std::span<const double> numbers);

  /// Writes the outputs that would give the cells, and leaves those of missing cells alone.
  void encode(std::span<const double> cells, float* outputs) const;
  /// Each number, within the training rows' range, and each category's code; NaN for a category without levels.
  [[nodiscard]] std::vector<double> draw(Propagation& pass, Random& random) const;

  static constexpr Activation activation = Activation::leaky;
  static constexpr int regions = 16;
  /// Tells a network of a row's region. Its last inputs are for that.
  static Inputs::Entry region_input(const Network& network, int row, int region) {
    return {.row = row, .input = network.weights(0).rows() - regions + region, .value = 2};
  }

  std::vector<Column> columns;
  std::vector<int> sizes;  // of its layers
  Network network;
  std::array<double, regions> running_weights = {};  // of the training rows in the regions
};

/// Replaces logits by probabilities, and draws a level from them.
int draw_level(std::span<float> logits, Random& random);

}  // namespace gdm::plugins
