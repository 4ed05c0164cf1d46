#include "model/quadrature.hpp"

#include <fmt/format.h>

#include <array>
#include <mutex>
#include <numeric>

#include "model/piece.hpp"

namespace gdm {
namespace {

using Numbers = std::vector<double>;

/// Mass is looked for at distances from 2^-reach to 2^reach, whose squares and ratios a double still holds.
constexpr int reach = 300;
constexpr double log_zero = -700;

/// The log-density at one level: -infinity outside the support, and wherever the formula overflows.
struct Curve {
  const Distribution& distribution;
  Domain support;
  int level;

  Numbers operator()(Numbers x) const {
    if (support == count) std::ranges::transform(x, x.begin(), [](double at) { return std::round(at); });
    Numbers y(x.size());
    for (std::size_t first = 0; first < x.size(); first += block_rows) {
      const Cells cells{.numbers = &x[first]};
      const Group group{.level = level, .size = static_cast<int>(std::min<std::size_t>(block_rows, x.size() - first))};
      distribution.score({.rows = group.size, .columns = {&cells, 1}}, {&group, 1}, {.data = &y[first]},
                         Need::absolute);
    }
    for (std::size_t i = 0; i < x.size(); ++i) y[i] = contains(support, x[i]) && y[i] < infinity ? y[i] : -infinity;
    return y;
  }
  [[nodiscard]] double at(double x) const { return (*this)({x})[0]; }
};

/// Narrows an interval down to its highest point.
double climb(const Curve& curve, double left, double best, double right) {
  constexpr int half = 16;
  for (int round = 0; round < 14; ++round) {
    Numbers x;
    for (int i = -half; i <= half; ++i) x.push_back(best + (i < 0 ? best - left : right - best) * i / half);
    const Numbers y = curve(x);
    int top = half;
    for (int i = 1; i < 2 * half; ++i) top = y[i] > y[top] ? i : top;
    left = x[top - 1];
    best = x[top];
    right = x[top + 1];
  }
  return best;
}

/// The highest few peaks, the highest first. A log-density slopes towards its mass from very far away, so a
/// geometric grid finds it at any location and scale.
Numbers find_modes(const Curve& curve) {
  Numbers x = {0};
  for (int k = -4 * reach; k <= 4 * reach; ++k) x.insert(x.end(), {std::exp2(k / 4.0), -std::exp2(k / 4.0)});
  for (int k = 1; k < 256; ++k) x.push_back(curve.support == unit ? k / 256.0 : k);
  // Further out, a difference of lgammas is only rounding, which would pass for peaks.
  if (curve.support == count) std::erase_if(x, [](double at) { return at > 0x1p44; });
  std::ranges::sort(x);
  x.erase(std::unique(x.begin(), x.end()), x.end());
  const Numbers y = curve(x);
  std::vector<std::size_t> peaks;
  for (std::size_t i = 1; i + 1 < x.size(); ++i) {
    if (y[i] > y[i - 1] && y[i] >= y[i + 1]) peaks.push_back(i);
  }
  std::ranges::sort(peaks, std::greater(), [&](std::size_t i) { return std::pair(y[i], i); });
  peaks.resize(std::min<std::size_t>(peaks.size(), 8));
  Numbers modes;
  for (const std::size_t i : peaks) modes.push_back(climb(curve, x[i - 1], x[i], x[i + 1]));
  return modes;
}

/// Whether the integral of |x|^power diverges on the side that `sign` names: far out, each octave adds no less.
bool diverges(const Curve& curve, int power, double sign) {
  const Numbers y = curve({std::ldexp(sign, 200), std::ldexp(sign, 250)});
  return y[1] > -infinity && y[1] - y[0] + (power + 1) * 50 * std::log(2.0) > -1e-6;
}

/// Fits a polynomial to the density at Gauss's nodes. Returns whether it is as good as it needs to be, or as the
/// rounding of x lets it be. The ends take part in the test, since a jump can hide beyond the last node.
bool fit_piece(const Curve& curve, Piece& piece) {
  const double half = (piece.right - piece.left) / 2;
  Numbers x = piece.nodes();
  x.insert(x.end(), {piece.left, piece.right});
  Numbers f = curve(x);
  for (double& value : f) value = std::exp(value);
  piece.fit(f);
  double error = piece.roughness();
  for (const int end : {Piece::node_count, Piece::node_count + 1}) {
    if (contains(curve.support, x[end])) error += std::abs(piece.density(x[end]) - f[end]);
  }
  const auto [least, most] = std::ranges::minmax(f);
  const double rounding = 4e-15 * std::max(std::abs(piece.left), std::abs(piece.right)) * (most - least);
  return error * half <= std::max({1e-12 * piece.mass, 1e-16, rounding});
}

/// Adds points at doubling distances from a mode or an edge, wherever the density is neither flat nor zero.
void add_breaks(const Curve& curve, double anchor, Numbers& breaks) {
  const double top = curve.at(anchor);
  breaks.push_back(anchor);
  for (const double sign : {-1.0, 1.0}) {
    Numbers x;
    for (int k = -reach; k <= reach; ++k) x.push_back(anchor + std::ldexp(sign, k));
    const Numbers y = curve(x);
    double previous = top;
    for (std::size_t i = 0; i < x.size(); previous = y[i++]) {
      const bool matters = top > -infinity ? std::abs(y[i] - top) > 0.01 && std::max(previous, y[i]) > log_zero
                                           : y[i] + std::log(std::abs(x[i] - anchor)) > -50;
      if (matters) breaks.push_back(x[i]);
    }
  }
}

/// The last stretch before an edge, where doubles are too sparse for quadrature. It has no mass unless the density
/// grows without bound there.
Piece pole_at(const Curve& curve, double edge, double step) {
  const Numbers y = curve({edge + step, edge + step / 2});
  const double power = 1 + (y[0] - y[1]) / std::log(2.0);
  if (!(power > 0 && power < 0.999)) return {.left = edge, .right = edge};
  return {.left = std::min(edge, edge + step),
          .right = std::max(edge, edge + step),
          .mass = std::exp(y[0]) * std::abs(step) / power,
          .mean = edge + step * power / (power + 1),
          .power = std::copysign(power, step)};
}

std::vector<Piece> integrate(const Curve& curve, const Numbers& modes) {
  const Piece first = curve.support == real ? Piece{.right = -infinity} : pole_at(curve, 0, std::ldexp(1, -reach));
  const Piece last = curve.support == unit ? pole_at(curve, 1, -0x1p-30) : Piece{.left = infinity};
  Numbers breaks = {first.right, last.left};
  for (const double mode : modes) add_breaks(curve, mode, breaks);
  if (curve.support != real) add_breaks(curve, 0, breaks);
  if (curve.support == unit) add_breaks(curve, 1, breaks);
  std::erase_if(breaks, [&](double x) { return !std::isfinite(x) || x < first.right || x > last.left; });
  std::ranges::sort(breaks, std::greater());
  breaks.erase(std::unique(breaks.begin(), breaks.end()), breaks.end());

  std::vector<Piece> pieces = {first};
  for (int splits = 20000; breaks.size() > 1;) {  // the limit is for a density that is noise
    Piece piece{.left = breaks.back(), .right = breaks[breaks.size() - 2]};
    const double middle = std::midpoint(piece.left, piece.right);
    if (fit_piece(curve, piece) || middle == piece.left || middle == piece.right || --splits < 0) {
      pieces.push_back(std::move(piece));
      breaks.pop_back();
    } else {
      breaks.insert(breaks.end() - 1, middle);
    }
  }
  pieces.push_back(last);
  return pieces;
}

/// Walks outwards from each mode until the terms are negligible.
std::vector<Piece> sum_counts(const Curve& curve, const Numbers& modes) {
  constexpr int most_blocks = 2048;
  std::map<double, Numbers> blocks;  // by their first count
  for (const double mode : modes) {
    for (const int step : {block_rows, -block_rows}) {
      double first = std::floor(std::max(mode, 0.0) / block_rows) * block_rows + std::min(step, 0);
      for (int taken = 0; taken < most_blocks && first >= 0; ++taken) {
        Numbers x(block_rows);
        std::iota(x.begin(), x.end(), first);
        blocks[first] = curve(x);
        if (std::ranges::max(blocks[first]) < -50) break;
        first += step;
      }
    }
  }
  std::vector<Piece> pieces;
  for (const auto& [first, y] : blocks) {
    for (int i = 0; i < block_rows; ++i)
      pieces.push_back({.left = first + i, .right = first + i, .mass = std::exp(y[i]), .mean = first + i});
  }
  return pieces;
}

std::vector<Piece> pieces_of(const Curve& curve) {
  const Numbers modes = find_modes(curve);
  std::vector<Piece> pieces = curve.support == count ? sum_counts(curve, modes) : integrate(curve, modes);
  std::erase_if(pieces, [](const Piece& piece) { return !(piece.mass > 0); });
  return pieces;
}

double total_mass(const std::vector<Piece>& pieces) {
  double total = 0;
  for (const Piece& piece : pieces) total += piece.mass;
  return total;
}

/// The distribution function at one level.
class Tabulation {
 public:
  explicit Tabulation(const Curve& curve) : pieces_(pieces_of(curve)) {
    const double total = total_mass(pieces_);
    if (!(std::abs(total - 1) < 1e-4)) {
      throw Error(fmt::format(
          "quadrature finds that a density has a mass of {:.6g}, not 1; check the constant in its log_density, or "
          "give its plugin a cdf, moments and sample",
          total));
    }
    below_.resize(pieces_.size() + 1);
    above_.resize(pieces_.size() + 1);
    for (std::size_t i = 0; i < pieces_.size(); ++i) below_[i + 1] = below_[i] + (pieces_[i].mass /= total);
    for (std::size_t i = pieces_.size(); i-- > 0;) above_[i] = above_[i + 1] + pieces_[i].mass;
    set_moments(curve);
  }

  /// Each tail is summed from its own end, so that it keeps its digits.
  [[nodiscard]] double probability(double lower, double upper) const {
    if (!(lower < upper)) return 0;
    const Tails from = tails(lower);
    const Tails to = tails(upper);
    return std::clamp(from.below < 0.5 ? to.below - from.below : from.above - to.above, 0.0, 1.0);
  }

  [[nodiscard]] double quantile(double p) const {
    const auto i = std::lower_bound(below_.begin() + 1, below_.end() - 1, p) - below_.begin() - 1;
    return pieces_[i].quantile(std::min((p - below_[i]) / pieces_[i].mass, 1.0));
  }

  double mean = 0;
  double variance = 0;

 private:
  struct Tails {
    double below, above;
  };

  [[nodiscard]] Tails tails(double x) const {
    const auto i = std::ranges::upper_bound(pieces_, x, {}, &Piece::left) - pieces_.begin() - 1;
    if (i < 0) return {.below = 0, .above = 1};
    const double share = pieces_[i].share(x);
    return {.below = below_[i] + share * pieces_[i].mass, .above = above_[i + 1] + (1 - share) * pieces_[i].mass};
  }

  void set_moments(const Curve& curve) {
    const double centre = quantile(0.5);
    for (const Piece& piece : pieces_) mean += piece.mass * (piece.mean - centre);
    mean += centre;
    for (const Piece& piece : pieces_) variance += piece.mass * (piece.variance + std::pow(piece.mean - mean, 2));
    for (const double sign : {-1.0, 1.0}) {
      if (diverges(curve, 1, sign)) mean += sign * infinity;
      if (diverges(curve, 2, sign)) variance = infinity;
    }
    if (std::isnan(mean)) variance = mean;
  }

  std::vector<Piece> pieces_;
  Numbers below_;  // the mass before each piece
  Numbers above_;  // the mass from each piece on
};

class Completed final : public Distribution {
 public:
  Completed(std::shared_ptr<const Distribution> inner, Domain support) : inner_(std::move(inner)), support_(support) {}

  void score(const Block& block, Groups groups, Panel scores, Need need) const override {
    inner_->score(block, groups, scores, need);
  }

  bool probability(const Block& block, int column, Groups groups, const double* lower, const double* upper,
                   Panel out) const override {
    return inner_->probability(block, column, groups, lower, upper, out) ||
           for_rows(groups, [&](const Tabulation& table, int slot, int row) {
             out[slot][row] = table.probability(lower[row], upper[row]);
           });
  }

  bool moments(const Block& block, int column, Groups groups, Panel means, Panel variances) const override {
    return inner_->moments(block, column, groups, means, variances) ||
           for_rows(groups, [&](const Tabulation& table, int slot, int row) {
             means[slot][row] = table.mean;
             variances[slot][row] = table.variance;
           });
  }

  bool sample(const Block& block, Groups groups, std::span<Random> by_row,
              std::span<CellWriter> columns) const override {
    return inner_->sample(block, groups, by_row, columns) ||
           for_rows(groups, [&](const Tabulation& table, int /*slot*/, int row) {
             if (block.columns[0].missing(row)) columns[0].numbers[row] = table.quantile(by_row[row].uniform());
           });
  }

 private:
  template <class Work>
  bool for_rows(Groups groups, const Work& work) const {
    for (const Group& group : groups) {
      if (group.size == 0) continue;
      const Tabulation& table = tabulation(group.level);
      for (int i = 0; i < group.size; ++i) work(table, group.slot, group.row(i));
    }
    return true;
  }

  const Tabulation& tabulation(int level) const {
    const std::scoped_lock lock(mutex_);
    return tables_.try_emplace(level, Curve{.distribution = *inner_, .support = support_, .level = level})
        .first->second;
  }

  std::shared_ptr<const Distribution> inner_;
  Domain support_;
  mutable std::mutex mutex_;
  mutable std::map<int, Tabulation> tables_;
};

}  // namespace

double mode_of(const Distribution& distribution, Domain support) {
  const Numbers modes = find_modes({.distribution = distribution, .support = support, .level = 0});
  return modes.empty() ? 0 : modes[0];
}

double mass_of(const Distribution& distribution, Domain support) {
  return total_mass(pieces_of({.distribution = distribution, .support = support, .level = 0}));
}

std::shared_ptr<const Distribution> complete_by_quadrature(std::shared_ptr<const Distribution> inner, Domain support) {
  return std::make_shared<Completed>(std::move(inner), support);
}

}  // namespace gdm
