// Supervised cuts, after Fayyad and Irani (1993): a stretch of rows is cut where the classes' entropy falls most, for
// as long as the fall pays for describing the cut. The best cuts are made first, so a limit on the bins keeps those.

#include <queue>

#include "edges.hpp"

namespace gdm::plugins {
namespace {

using Stretch = std::span<const Observation>;

double x_log_x(double x) { return x > 0 ? x * std::log(x) : 0; }

/// The weight of each class among some rows.
class ClassWeights {
 public:
  ClassWeights(std::size_t classes, Stretch rows) : weights_(classes), terms_(classes) {
    for (const Observation& row : rows) weights_[row.target] += row.weight;
    for (std::size_t c = 0; c < classes; ++c) {
      total_ += weights_[c];
      sum_of_terms_ += terms_[c] = x_log_x(weights_[c]);
    }
  }

  void add(std::int32_t target, double weight) {
    total_ += weight;
    const double term = x_log_x(weights_[target] += weight);
    sum_of_terms_ += term - std::exchange(terms_[target], term);
  }

  [[nodiscard]] double total() const { return total_; }
  /// N H = N log N - sum of n log n, in nats.
  [[nodiscard]] double information() const { return x_log_x(total_) - sum_of_terms_; }
  [[nodiscard]] double entropy() const { return information() / total_; }
  [[nodiscard]] double present() const {
    return static_cast<double>(std::ranges::count_if(weights_, [](double weight) { return weight > 0; }));
  }

 private:
  std::vector<double> weights_;
  std::vector<double> terms_;
  double total_ = 0;
  double sum_of_terms_ = 0;
};

struct Cut {
  Stretch below = {};
  Stretch above = {};
  double gain = 0;  // the fall in N H

  bool operator<(const Cut& other) const { return gain < other.gain; }
};

/// Of cuts that are equally good, the lowest. No gain if there is none.
Cut best_cut(Stretch rows, std::size_t classes) {
  ClassWeights below(classes, {});
  ClassWeights above(classes, rows);
  const double whole = above.information();
  const double rounding = 1e-11 * above.total();
  Cut best;
  for (std::size_t i = 1; i < rows.size(); ++i) {
    const Observation& moved = rows[i - 1];
    below.add(moved.target, moved.weight);
    above.add(moved.target, -moved.weight);
    if (moved.x == rows[i].x) continue;
    const double gain = whole - below.information() - above.information();
    if (gain > best.gain + rounding) best = {.below = rows.first(i), .above = rows.subspan(i), .gain = gain};
  }
  return best;
}

/// log(N - 1) + log(3^k - 2) - (k H - k1 H1 - k2 H2), where k counts the classes that are present.
double description_length(Stretch rows, const Cut& cut, std::size_t classes) {
  const ClassWeights whole(classes, rows);
  const ClassWeights below(classes, cut.below);
  const ClassWeights above(classes, cut.above);
  const double k = whole.present();
  return std::log(std::max(whole.total() - 1, 1.0)) + k * std::log(3) + std::log1p(-2 * std::pow(3, -k)) -
         (k * whole.entropy() - below.present() * below.entropy() - above.present() * above.entropy());
}

}  // namespace

std::vector<double> entropy_edges(Stretch sorted, int bins) {
  if (sorted.empty()) return {};
  const std::size_t classes = std::ranges::max(sorted, {}, &Observation::target).target + 1;
  std::priority_queue<Cut> worthwhile;
  const auto consider = [&](Stretch rows) {
    const Cut cut = best_cut(rows, classes);
    if (cut.gain > 0 && cut.gain > description_length(rows, cut, classes)) worthwhile.push(cut);
  };
  consider(sorted);
  std::vector<double> edges;
  while (!worthwhile.empty() && std::ssize(edges) + 1 < bins) {
    const Cut cut = worthwhile.top();
    worthwhile.pop();
    edges.push_back(edge_between(cut.below.back().x, cut.above.front().x));
    consider(cut.below);
    consider(cut.above);
  }
  std::ranges::sort(edges);
  return edges;
}

}  // namespace gdm::plugins
