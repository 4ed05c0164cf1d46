#pragma once

#include <gdm/feature.hpp>

#include "../survey.hpp"

namespace gdm::plugins {

/// Bin i holds the values from edge i - 1 up to, but not including, edge i.
class Binner final : public Transform {
 public:
  Binner(std::vector<double> edges, Extent training, std::vector<std::string> labels)
      : edges_(std::move(edges)), labels_(std::move(labels)), ends_(training) {
    if (edges_.empty()) return;
    // An end bin that training never reached has no extent of its own, so it takes the mean width of the inner bins.
    const double width = edges_.size() > 1 ? (edges_.back() - edges_.front()) / (edges_.size() - 1.0) : 1;
    if (ends_.lowest >= edges_.front()) ends_.lowest = edges_.front() - width;
    if (ends_.highest < edges_.back()) ends_.highest = edges_.back() + width;
  }

  void apply(const Block& inputs, std::span<CellWriter> outputs) const override {
    for (int row = 0; row < inputs.rows; ++row) {
      const double x = inputs.columns[0].numbers[row];
      outputs[0].codes[row] = std::isnan(x) ? empty_code : bin_of(x);
    }
  }

  bool invert(const Block& outputs, std::span<Random> by_row, std::span<CellWriter> inputs) const override {
    for (int row = 0; row < outputs.rows; ++row)
      inputs[0].numbers[row] = draw(outputs.columns[0].codes[row], by_row[row]);
    return true;
  }

  [[nodiscard]] std::string written(std::span<const std::string> inputs) const override {
    if (edges_.empty()) return {};
    std::string edges;
    std::string labels = '"' + labels_[0] + '"';
    for (std::size_t i = 0; i < edges_.size(); ++i) {
      edges += (i > 0 ? ", " : "") + spell_number(edges_[i]);
      labels += ", \"" + labels_[i + 1] + '"';
    }
    return "bins(" + inputs[0] + ", edges = [" + edges + "], labels = [" + labels + "])";
  }

 private:
  /// A binary search without branches on the value, which would be unpredictable.
  [[nodiscard]] std::int32_t bin_of(double x) const {
    std::size_t first = 0;
    for (std::size_t candidates = edges_.size() + 1; candidates > 1; candidates -= candidates / 2)
      first += candidates / 2 * static_cast<std::size_t>(edges_[first + candidates / 2 - 1] <= x);
    return static_cast<std::int32_t>(first);
  }

  double draw(std::int32_t bin, Random& random) const {
    if (bin < 0 || bin > std::ssize(edges_) || ends_.empty()) return missing_number;
    const double low = bin > 0 ? edges_[bin - 1] : ends_.lowest;
    const double high = bin < std::ssize(edges_) ? std::nextafter(edges_[bin], -infinity) : ends_.highest;
    return std::min(std::lerp(low, high, random.uniform()), high);
  }

  std::vector<double> edges_;
  std::vector<std::string> labels_;
  Extent ends_;
};

}  // namespace gdm::plugins
