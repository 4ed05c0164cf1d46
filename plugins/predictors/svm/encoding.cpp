#include "encoding.hpp"

namespace gdm::plugins {
namespace {

/// Calls `visit(level, value)` with what a cell that is not missing holds.
template <class Visit>
void each_value(Kind kind, const Cells& cells, int row, const Visit& visit) {
  constexpr double largest = 1e100;  // whose square is finite
  if (kind == Kind::number) return visit(0, std::clamp(cells.numbers[row], -largest, largest));
  if (kind == Kind::category) return visit(cells.codes[row], 1.0);
  for (std::uint32_t entry = cells.starts[row]; entry < cells.starts[row + 1]; ++entry) {
    if (cells.codes[entry] >= 0) visit(cells.codes[entry], std::clamp(cells.numbers[entry], -largest, largest));
  }
}

}  // namespace

Encoding::Encoding(const std::vector<ColumnInfo>& inputs) {
  for (const ColumnInfo& input : inputs) {
    kinds_.push_back(input.kind);
    firsts_.push_back(features() + (input.kind == Kind::number ? 1 : static_cast<int>(input.levels.size())));
  }
  means_.resize(features());
  centres_.resize(features());
}

Encoding::Encoding(const std::vector<ColumnInfo>& inputs, const Lesson& lesson, bool may_centre) : Encoding(inputs) {
  const auto rows = static_cast<double>(std::ranges::count_if(lesson.weights, [](double w) { return w > 0; }));
  std::vector<double> variances(features());
  std::vector<double> entries(features());
  double least = infinity;
  double most = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const int first = firsts_[i];
    // Returns the number of cells that are present.
    const auto pass = [&](const auto& visit) {
      double present = 0;
      for (std::int64_t row = 0; row < lesson.rows; ++row) {
        const Cells& cells = lesson.blocks[row / block_rows].columns[i];
        if (lesson.weights[row] == 0 || (kinds_[i] != Kind::counts && cells.missing(row % block_rows))) continue;
        each_value(kinds_[i], cells, row % block_rows, [&](int level, double x) { visit(first + level, x); });
        ++present;
      }
      return present;
    };
    const double present = pass([&](int f, double x) { means_[f] += x, ++entries[f]; });
    for (int f = first; f < firsts_[i + 1]; ++f) means_[f] /= std::max(present, 1.0);
    pass([&](int f, double x) { variances[f] += (x - means_[f]) * (x - means_[f]); });
    for (int f = first; f < firsts_[i + 1]; ++f) {
      variances[f] = (variances[f] + (present - entries[f]) * means_[f] * means_[f]) / rows;
    }
    if (kinds_[i] != Kind::number) continue;
    const double sd = std::sqrt(variances[first]);
    // A column with many zeros is never this far out, and stays sparse.
    if (may_centre && std::abs(means_[first]) > 3 * sd) centres_[first] = means_[first];
    if (sd > 1e-12 * std::abs(means_[first])) least = std::min(least, sd);
    most = std::max(most, sd);
  }
  spread_ratio = most / least;
  double mean = 0;
  for (const double feature_mean : means_) mean += feature_mean / features();
  for (int f = 0; f < features(); ++f) {
    pooled_variance += (variances[f] + (means_[f] - mean) * (means_[f] - mean)) / features();
  }
}

Encoding::Encoding(const std::vector<ColumnInfo>& inputs, const State& state) : Encoding(inputs) {
  means_ = array_of(state, "means", features());
  centres_ = array_of(state, "centres", features());
}

void Encoding::save(State& state) const {
  state["means"] = means_;
  state["centres"] = centres_;
}

void Encoding::encode(const Block& block, int row, Point& point) const {
  point.clear();
  for (std::size_t i = 0; i < kinds_.size(); ++i) {
    const auto add = [&](int level, double x) {
      const int f = firsts_[i] + level;
      if (x != centres_[f]) point.push_back({.feature = f, .value = x - centres_[f]});
    };
    if (kinds_[i] == Kind::counts || !block.columns[i].missing(row)) {
      each_value(kinds_[i], block.columns[i], row, add);
    } else {
      for (int f = firsts_[i]; f < firsts_[i + 1]; ++f) add(f - firsts_[i], means_[f]);
    }
  }
}

}  // namespace gdm::plugins
