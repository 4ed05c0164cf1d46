#include "response.hpp"

#include <array>

#include "../log_logistic.hpp"

namespace gdm::plugins {
namespace {

using ByRow = std::array<double, block_rows>;

/// Climbs through the levels, with each row's two cuts less its score. It replaces each coordinate of the cuts by the
/// derivative of the later cuts by it: 1 for the first, and then the gap.
class Ladder {
 public:
  Ladder(int rows, RowCoordinates at) : rows_(rows), at_(at), distinct_((at.varying & 2U) != 0 ? rows : 1) {
    if ((at.varying & 1U) == 0) spread(at.panel[0], 1);
    upper.fill(-infinity);
  }

  /// Call it for each level in turn.
  void climb(int level) {
    lower = upper;
    if (level > 0 && level < at_.width - 1) {
      cross_gap(at_.panel[level + 1]);
      return;
    }
    for (ByRow* each : {&gap_value, &gap_first, &gap_second}) each->fill(0);
    if (level == at_.width - 1) {
      upper.fill(infinity);
      return;
    }
    spread(at_.panel[1], distinct_);
    std::transform(at_.panel[1], at_.panel[1] + rows_, at_.panel[0], upper.begin(), std::minus());
    std::fill_n(at_.panel[1], rows_, 1.0);
  }

  ByRow lower;
  ByRow upper;
  // The logarithm of the gap's factor, and its derivatives by the gap's coordinate.
  ByRow gap_value;
  ByRow gap_first;
  ByRow gap_second;

 private:
  void cross_gap(double* __restrict gaps) {
    constexpr double reach = 300;  // the square of exp(reach) is finite, as a Hessian needs
    for (int row = 0; row < distinct_; ++row) {
      gap_value[row] = std::min(gaps[row] + reach, 0.0);  // below the reach, the factor is the gap itself
      gaps[row] = std::clamp(gaps[row], -reach, reach);
    }
    for (int row = 0; row < distinct_; ++row) {
      const double gap = gaps[row] = std::exp(gaps[row]);
      const double factor = -std::expm1(-gap);
      gap_value[row] += std::log(factor);
      gap_first[row] = gap * exp_nonpositive(-gap) / factor;
      gap_second[row] = gap_first[row] * (1 - gap / factor);
    }
    for (double* each : {gaps, gap_value.data(), gap_first.data(), gap_second.data()}) spread(each, distinct_);
    for (int row = 0; row < rows_; ++row) upper[row] += gaps[row];
  }

  void spread(double* column, int written) const {
    std::fill(column + std::min(written, rows_), column + rows_, column[0]);
  }

  int rows_;
  RowCoordinates at_;
  int distinct_;  // rows whose cuts may differ
};

/// A derivative of each row's log-probability by the cut above its level, by the one below, and by their gap's
/// coordinate.
struct Parts {
  /// By a shift of all the cuts from `cut` on.
  [[nodiscard]] double from(int cut, int row, int level) const {
    const double by_upper = upper[row];
    const double by_lower = lower[row];
    return (cut <= level ? by_upper : 0) + (cut < level ? by_lower : 0);
  }

  [[nodiscard]] double own_gap(int cut, int row, int level) const {
    const double by_gap = gap[row];
    return cut == level ? by_gap : 0;
  }

  ByRow upper{};
  ByRow lower{};
  ByRow gap{};
};

void take_where(const std::int32_t* codes, int level, int rows, const ByRow& from, double* __restrict to) {
  for (int row = 0; row < rows; ++row) {
    const double offered = from[row];
    const double kept = to[row];
    to[row] = codes[row] == level ? offered : kept;
  }
}

}  // namespace

void OrdinalResponse::differentiate(const Cells& cells, int rows, RowCoordinates at, const Derivatives& out) const {
  const std::int32_t* codes = cells.codes;
  Parts own;
  Parts first;
  Parts second;
  Ladder ladder(rows, at);
  for (int level = 0; level < at.width; ++level) {
    ladder.climb(level);
    take_where(codes, level, rows, ladder.upper, own.upper.data());
    take_where(codes, level, rows, ladder.lower, own.lower.data());
    take_where(codes, level, rows, ladder.gap_value, own.gap.data());
    take_where(codes, level, rows, ladder.gap_first, first.gap.data());
    take_where(codes, level, rows, ladder.gap_second, second.gap.data());
  }
  double* __restrict value = out.value;
  for (int row = 0; row < rows; ++row) {
    const LogLogistic below(own.upper[row]);
    const LogLogistic above(-own.lower[row]);
    value[row] = below.value + above.value + own.gap[row];
    first.upper[row] = below.first;
    first.lower[row] = -above.first;
    second.upper[row] = below.second;
    second.lower[row] = above.second;
  }
  if (out.order == Order::value) return;

  const bool is_full = out.order == Order::hessian;
  for (int row = 0; row < rows; ++row) out.first[0][row] = -first.upper[row] - first.lower[row];
  for (int row = 0; row < rows && out.order != Order::gradient; ++row)
    out.second[0][row] = second.upper[row] + second.lower[row];
  for (int cut = 0; cut < at.width - 1; ++cut) {
    const int place = cut + 1;
    const double* step = at.panel[place];
    double* __restrict slope = out.first[place];
    for (int row = 0; row < rows; ++row)
      slope[row] = step[row] * first.from(cut, row, codes[row]) + first.own_gap(cut, row, codes[row]);
    if (out.order == Order::gradient) continue;

    ByRow bend;
    for (int row = 0; row < rows; ++row) bend[row] = step[row] * second.from(cut, row, codes[row]);
    double* __restrict diagonal = out.second[is_full ? triangle_index(place, place) : place];
    const double curved = cut > 0 ? 1 : 0;  // a gap is its own second derivative
    for (int row = 0; row < rows; ++row) {
      diagonal[row] =
          step[row] * (bend[row] + curved * first.from(cut, row, codes[row])) + second.own_gap(cut, row, codes[row]);
    }
    if (!is_full) continue;
    std::transform(bend.begin(), bend.begin() + rows, out.second[triangle_index(place, 0)], std::negate());
    for (int earlier = 1; earlier < place; ++earlier) {
      std::transform(bend.begin(), bend.begin() + rows, at.panel[earlier], out.second[triangle_index(place, earlier)],
                     std::multiplies());
    }
  }
}

void OrdinalResponse::log_probabilities(int rows, RowCoordinates at, Panel out) const {
  Ladder ladder(rows, at);
  for (int level = 0; level < at.width; ++level) {
    ladder.climb(level);
    double* __restrict logs = out[level];
    for (int row = 0; row < rows; ++row)
      logs[row] = LogLogistic(ladder.upper[row]).value + LogLogistic(-ladder.lower[row]).value + ladder.gap_value[row];
  }
}

}  // namespace gdm::plugins
