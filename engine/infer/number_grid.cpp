#include "infer/number_grid.hpp"

#include <gdm/jet.hpp>
#include <numeric>

#include "infer/inversion.hpp"
#include "model/piece.hpp"

namespace gdm {
namespace {

using Node = NumberGrid::Node;

constexpr double negligible = 36;  // below the peak, in logarithms

std::vector<Node> normalised(std::vector<Node> nodes) {
  double total = 0;
  for (const Node& node : nodes) total += node.share;
  for (Node& node : nodes) node.share /= total;
  std::erase_if(nodes, [](const Node& node) { return !(node.share > 1e-16); });
  return nodes;
}

/// The levels of a category; or counts at a stride, which zooms in or out until it is 1 or fine enough.
class Lattice final : public NumberGrid {
 public:
  explicit Lattice(const Territory& territory) : territory_(territory) {
    const Bounds usual = territory.usual;
    const double range = usual.upper - usual.lower;
    territory.levels > 0 ? lay(0, territory.levels - 1) : lay(usual.lower - range, usual.upper + range + 10);
  }

  [[nodiscard]] const std::vector<double>& wanted() const override { return wanted_; }
  [[nodiscard]] double cost() const override { return static_cast<double>(x_.size()); }

  std::unique_ptr<NumberGrid> take(std::span<const double> log_densities) override {
    y_.assign(log_densities.begin(), log_densities.end());
    wanted_.clear();
    for (std::size_t i = 0; i < x_.size(); ++i) y_[i] = is_inside(territory_.allowed, x_[i]) ? y_[i] : -infinity;
    top_ = std::ranges::max(y_);
    if (territory_.levels > 0 || ++rounds_ > 40) return nullptr;
    const auto matters = [&](double y) { return y >= top_ - negligible; };
    const double first = x_[std::ranges::find_if(y_, matters) - y_.begin()];
    const double last = x_[y_.rend() - std::find_if(y_.rbegin(), y_.rend(), matters) - 1];
    const double range = x_.back() - x_.front();
    const bool cut_below = first == x_.front() && first > 0;
    if (cut_below || last == x_.back()) {
      lay(cut_below ? first - range : first - stride_, last == x_.back() ? last + 2 * range : last + stride_);
    } else if (stride_ > 1 && last - first < range / 2) {
      lay(first - stride_, last + stride_);
    }
    return nullptr;
  }

  [[nodiscard]] double log_mass() const override {
    double sum = 0;
    for (const double y : y_) sum += std::exp(y - top_);
    return top_ > -infinity ? top_ + std::log(sum * stride_) : top_;
  }

  [[nodiscard]] std::vector<Node> nodes(int /*at_least*/) const override {
    std::vector<Node> all;
    for (std::size_t i = 0; i < x_.size(); ++i) all.push_back({.x = x_[i], .share = std::exp(y_[i] - top_)});
    return normalised(std::move(all));
  }

  [[nodiscard]] double quantile(double share) const override {
    const std::vector<Node> all = nodes(0);
    auto node = all.begin();
    for (; node + 1 != all.end() && share > node->share; ++node) share -= node->share;
    return stride_ == 1 ? node->x : std::max(0.0, node->x + std::round((share / node->share - 0.5) * stride_));
  }

 private:
  void lay(double first, double last) {
    constexpr double most_counts = 1000;
    first = std::max(std::floor(first), 0.0);
    stride_ = territory_.levels > 0 ? 1 : std::max(1.0, std::ceil((last - first) / most_counts));
    x_.resize(static_cast<std::size_t>(std::ceil((last - first) / stride_)) + 1);
    for (std::size_t i = 0; i < x_.size(); ++i) x_[i] = first + static_cast<double>(i) * stride_;
    wanted_ = x_;
  }

  const Territory& territory_;
  std::vector<double> wanted_, x_, y_;
  double stride_ = 1;
  double top_ = -infinity;
  int rounds_ = 0;
};

/// Polynomials on stretches of t, where the variable's coordinate is centre + scale * sinh(t). A stretch is halved
/// while its polynomial is rough, disagrees with its neighbour's, or has a peak that falls between its nodes.
class Stretches final : public NumberGrid {
 public:
  explicit Stretches(const Territory& territory)
      : domain_(territory.support == nonnegative ? positive : territory.support) {
    if (domain_ != unit) centre_ = to_coordinate(domain_, std::midpoint(territory.usual.lower, territory.usual.upper));
    if (domain_ == real) scale_ = (territory.usual.upper - territory.usual.lower) / 4;
    if (!std::isfinite(centre_)) centre_ = 0;
    const double reach = domain_ == real ? 28 : 6;
    for (const Interval interval : territory.allowed) {
      const auto place = [&](double x) {
        const Bounds bounds = bounds_of(domain_);
        return std::clamp(
            std::asinh((to_coordinate(domain_, std::clamp(x, bounds.lower, bounds.upper)) - centre_) / scale_), -reach,
            reach);
      };
      double left = place(interval.lower);
      for (const double end : {-4.0, -1.5, 0.0, 1.5, 4.0, reach}) {
        const double right = std::min(end, place(interval.upper));
        if (left < right) stretches_.push_back({.piece = {.left = std::exchange(left, right), .right = right}});
      }
    }
    ask();
  }

  [[nodiscard]] const std::vector<double>& wanted() const override { return wanted_; }
  [[nodiscard]] double cost() const override { return 300; }

  std::unique_ptr<NumberGrid> take(std::span<const double> log_densities) override {
    for (Stretch& stretch : stretches_) {
      for (const double t : stretch.y.empty() ? stretch.piece.nodes() : std::vector<double>()) {
        const Jet<1> x = at(t);
        stretch.y.push_back(contains(domain_, x.value) ? log_densities[0] + std::log(x.first[0]) : -infinity);
        log_densities = log_densities.subspan(1);
        top_ = std::max(top_, stretch.y.back());
      }
    }
    wanted_.clear();
    if (top_ == -infinity) return nullptr;
    total_ = 0;
    for (Stretch& stretch : stretches_) {
      std::vector<double> densities;
      for (const double y : stretch.y) densities.push_back(std::exp(y - top_));
      stretch.piece.fit(densities);
      total_ += stretch.piece.mass;
    }
    if (++rounds_ < 60 && stretches_.size() < 400) refine();
    return nullptr;
  }

  [[nodiscard]] double log_mass() const override { return top_ > -infinity ? top_ + std::log(total_) : top_; }

  [[nodiscard]] std::vector<Node> nodes(int at_least) const override {
    std::vector<Node> all;
    for (const auto& [piece, y] : stretches_) {
      const int parts = 1 + static_cast<int>(piece.mass / total_ * at_least / Piece::node_count);
      const double width = (piece.right - piece.left) / parts;
      for (int part = 0; part < parts; ++part) {
        const std::vector<double> places =
            Piece{.left = piece.left + part * width, .right = piece.left + (part + 1) * width}.nodes();
        for (int i = 0; i < Piece::node_count; ++i) {
          const double density = parts == 1 ? std::exp(y[i] - top_) : piece.density(places[i]);
          all.push_back({.x = at(places[i]).value, .share = std::max(density, 0.0) * width * Piece::weight(i)});
        }
      }
    }
    return normalised(std::move(all));
  }

  [[nodiscard]] double quantile(double share) const override {
    double rest = share * total_;
    const Piece* found = nullptr;
    for (const Stretch& stretch : stretches_) {
      if (!(stretch.piece.mass > 0)) continue;
      if (found != nullptr) rest -= found->mass;
      found = &stretch.piece;
      if (rest <= found->mass) break;
    }
    return found != nullptr ? at(found->quantile(std::clamp(rest / found->mass, 0.0, 1.0))).value : missing_number;
  }

 private:
  struct Stretch {
    Piece piece;
    std::vector<double> y = {};  // the log-density of t at its nodes; empty until it is known
  };

  [[nodiscard]] Jet<1> at(double t) const { return from_coordinate(domain_, centre_ + scale_ * sinh(Jet<1>(t, 0))); }

  void ask() {
    for (const Stretch& stretch : stretches_) {
      for (const double t : stretch.y.empty() ? stretch.piece.nodes() : std::vector<double>())
        wanted_.push_back(at(t).value);
    }
  }

  void refine() {
    const double tolerance = 1e-7 * total_;
    std::vector<bool> rough(stretches_.size());
    std::vector<double> all;
    for (std::size_t s = 0; s < stretches_.size(); ++s) {
      const Piece& piece = stretches_[s].piece;
      all.insert(all.end(), stretches_[s].y.begin(), stretches_[s].y.end());
      rough[s] = rough[s] || piece.roughness() * (piece.right - piece.left) > tolerance;
      if (s + 1 == stretches_.size() || stretches_[s + 1].piece.left != piece.right) continue;
      const Piece& next = stretches_[s + 1].piece;
      const double jump =
          std::abs(piece.density(piece.right) - next.density(next.left)) / 300;  // only beyond the last node
      rough[s] = rough[s] || jump * (piece.right - piece.left) > tolerance;
      rough[s + 1] = jump * (next.right - next.left) > tolerance;
    }
    for (std::size_t i = 1; i + 1 < all.size(); ++i) {
      const double fall = all[i] - std::min(all[i - 1], all[i + 1]);
      if (all[i] < std::max(all[i - 1], all[i + 1]) || !(fall > 3 && fall < infinity) ||
          all[i] + 100 * fall < top_ - negligible)
        continue;
      rough[(i - 1) / Piece::node_count] = rough[(i + 1) / Piece::node_count] = true;
    }
    std::vector<Stretch> finer;
    for (std::size_t s = 0; s < stretches_.size(); ++s) {
      const Piece& piece = stretches_[s].piece;
      const double middle = std::midpoint(piece.left, piece.right);
      if (rough[s] && piece.right - piece.left > 1e-12) {
        finer.insert(finer.end(), {{.piece = {.left = piece.left, .right = middle}},
                                   {.piece = {.left = middle, .right = piece.right}}});
      } else {
        finer.push_back(std::move(stretches_[s]));
      }
    }
    stretches_ = std::move(finer);
    ask();
  }

  Domain domain_;
  double centre_ = 0;
  double scale_ = 1;
  std::vector<Stretch> stretches_;
  std::vector<double> wanted_;
  double top_ = -infinity;
  double total_ = 0;
  int rounds_ = 0;
};

/// Even steps in the variable's coordinate, which integrate a smooth peak to many digits: twice as many as every other
/// node alone does. It zooms in from the whole territory, and gives way if it meets two peaks or fails to settle.
class Comb final : public NumberGrid {
 public:
  explicit Comb(const Territory& territory)
      : territory_(territory), domain_(territory.support == nonnegative ? positive : territory.support) {
    const auto [lower, upper] = territory.usual;
    const double high = contains(domain_, upper) ? to_coordinate(domain_, upper) : 5;
    const double low =
        contains(domain_, lower) ? to_coordinate(domain_, lower) : std::min(high, domain_ == unit ? 1 : high) - 6;
    lay(std::midpoint(low, high), (high - low) * 1.3 / half);
  }

  [[nodiscard]] const std::vector<double>& wanted() const override { return wanted_; }
  [[nodiscard]] double cost() const override { return 4 * half; }

  std::unique_ptr<NumberGrid> take(std::span<const double> log_densities) override {
    wanted_.clear();
    for (int i = 0; i <= 2 * half; ++i) y_[i] = log_densities[i] + std::log(at(i).first[0]);
    const auto peak = std::ranges::max_element(y_);
    top_ = *peak;
    if (!std::isfinite(top_) || !std::is_sorted(y_.begin(), peak) || !std::is_sorted(peak, y_.end(), std::greater()) ||
        ++rounds_ > 5)
      return std::make_unique<Stretches>(territory_);
    std::array<double, 2> sums{};
    for (int i = 0; i <= 2 * half; ++i) sums[i % 2] += std::exp(y_[i] - top_);
    total_ = sums[0] + sums[1];
    const auto matters = [&](double y) { return y > top_ - 21; };
    const auto first = static_cast<double>(std::ranges::find_if(y_, matters) - y_.begin());
    const auto last = static_cast<double>(y_.rend() - std::find_if(y_.rbegin(), y_.rend(), matters) - 1);
    if (first > 0 && last < 2 * half && std::abs(sums[0] - sums[1]) < 3e-5 * total_) return nullptr;
    const double left = first > 0 ? first - 1 : -half;
    const double right = last < 2 * half ? last + 1 : 3 * half;
    if (first > 0 && last < 2 * half && right - left > 1.8 * half) return std::make_unique<Stretches>(territory_);
    lay(centre_ + step_ * (std::midpoint(left, right) - half), step_ * (right - left) / (2 * half));
    return nullptr;
  }

  [[nodiscard]] double log_mass() const override { return top_ + std::log(total_ * step_); }
  [[nodiscard]] double quantile(double /*share*/) const override { return missing_number; }
  [[nodiscard]] std::vector<Node> nodes(int /*at_least*/) const override {
    std::vector<Node> all;
    for (int i = 0; i <= 2 * half; ++i) all.push_back({.x = at(i).value, .share = std::exp(y_[i] - top_)});
    return normalised(std::move(all));
  }

 private:
  static constexpr int half = 20;

  [[nodiscard]] Jet<1> at(int node) const {
    return from_coordinate(domain_, Jet<1>(centre_ + step_ * (node - half), 0));
  }

  void lay(double centre, double step) {
    centre_ = centre;
    step_ = step;
    for (int i = 0; i <= 2 * half; ++i) wanted_.push_back(at(i).value);
  }

  const Territory& territory_;
  Domain domain_;
  double centre_ = 0;
  double step_ = 1;
  std::vector<double> wanted_;
  std::array<double, 2 * half + 1> y_{};
  double top_ = 0;
  double total_ = 0;
  int rounds_ = 0;
};

std::unique_ptr<NumberGrid> general_grid(const Territory& territory, bool with_quantiles) {
  if (with_quantiles) return std::make_unique<Stretches>(territory);
  return std::make_unique<Comb>(territory);
}

/// The common case, and far the cheapest: the parabola through three distant points also holds at Gauss and Hermite's
/// five nodes about its peak.
class Bell final : public NumberGrid {
 public:
  Bell(const Territory& territory, bool with_quantiles)
      : territory_(territory),
        with_quantiles_(with_quantiles),
        wanted_{territory.usual.lower, std::midpoint(territory.usual.lower, territory.usual.upper),
                territory.usual.upper} {}

  [[nodiscard]] const std::vector<double>& wanted() const override { return wanted_; }
  [[nodiscard]] double cost() const override { return 8; }

  std::unique_ptr<NumberGrid> take(std::span<const double> y) override {
    const std::vector<double> x = std::exchange(wanted_, {});
    if (x.size() == 3) {
      const double step = x[2] - x[1];
      const double curve = 2 * y[1] - y[0] - y[2];
      sd_ = step / std::sqrt(curve);
      mean_ = x[1] + step * (y[2] - y[0]) / (2 * curve);
      if (!contains(positive, sd_) || !std::isfinite(mean_)) return general_grid(territory_, with_quantiles_);
      peak_ = y[1] + std::pow((x[1] - mean_) / sd_, 2) / 2;
      for (const Node node : hermite) wanted_.push_back(mean_ + sd_ * node.x);
      return nullptr;
    }
    for (std::size_t i = 0; i < x.size(); ++i) {
      if (!(std::abs(y[i] - peak_ + std::pow((x[i] - mean_) / sd_, 2) / 2) < 1e-7))
        return general_grid(territory_, with_quantiles_);
    }
    peak_ = y[2];
    return nullptr;
  }

  [[nodiscard]] double log_mass() const override { return peak_ + std::log(sd_ * std::sqrt(2 * std::numbers::pi)); }
  [[nodiscard]] double quantile(double share) const override { return mean_ + sd_ * normal_quantile(share); }

  [[nodiscard]] std::vector<Node> nodes(int at_least) const override {
    std::vector<Node> all(hermite.begin(), hermite.end());
    if (at_least >= 15) all.clear();
    for (int i = 0; i <= at_least && at_least >= 15; ++i) {
      const double z = (2.0 * i / at_least - 1) * std::min(7.5, at_least / 2.5);
      all.push_back({.x = z, .share = std::exp(-z * z / 2)});
    }
    for (Node& node : all) node.x = mean_ + sd_ * node.x;
    return normalised(std::move(all));
  }

 private:
  /// The roots of z^5 - 10 z^3 + 15 z, with the shares 120 / (5 (z^4 - 6 z^2 + 3))^2.
  static constexpr std::array<Node, 5> hermite = {{{-2.8569700138728056, 0.011257411327720689},
                                                   {-1.3556261799742659, 0.22207592200561266},
                                                   {0, 8.0 / 15},
                                                   {1.3556261799742659, 0.22207592200561266},
                                                   {2.8569700138728056, 0.011257411327720689}}};

  const Territory& territory_;
  bool with_quantiles_;
  std::vector<double> wanted_;
  double mean_ = 0;
  double sd_ = 1;
  double peak_ = 0;
};

}  // namespace

std::unique_ptr<NumberGrid> make_grid(const Territory& territory, bool with_quantiles) {
  if (territory.levels > 0 || territory.support == count) return std::make_unique<Lattice>(territory);
  const bool is_free = territory.allowed.size() == 1 && territory.allowed[0].lower == -infinity &&
                       territory.allowed[0].upper == infinity;
  if (territory.support == real && is_free) return std::make_unique<Bell>(territory, with_quantiles);
  return general_grid(territory, with_quantiles || !is_free);
}

}  // namespace gdm
