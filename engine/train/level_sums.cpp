#include "train/level_sums.hpp"

#include <gdm/kernels.hpp>
#include <gdm/moments.hpp>

#include "model/coordinates.hpp"

namespace gdm {
namespace {

/// Only then does Fisher's scoring give R's standard errors, and converge as fast as Newton's method.
bool predicts_one_parameter(const Line& line) {
  return line.predictors.empty() || line.predictors.front().parameter == line.predictors.back().parameter;
}

}  // namespace

LevelSums::LevelSums(const RegressionLearner& learner, int level, std::span<const double> z, const Values& values,
                     Order order, bool expected)
    : learner_(learner),
      rows_(*learner.rows_),
      level_(level),
      order_(order),
      expected_(expected && (predicts_one_parameter(learner.line_) || !learner.grown_.empty())),
      seconds_(order == Order::hessian    ? triangle_size(rows_.width())
               : order == Order::diagonal ? rows_.width()
                                          : 0),
      constants_(rows_.constants(values, level)),
      pieces_(learner.pieces_of(level)),
      firsts_{0},
      by_predictor_(learner.line_.predictors.size()) {
  if (learner.response_ == nullptr) values_ = rows_.values_at(values, level);
  for (const Piece* piece : pieces_) {
    tapes_.push_back(piece->trainable ? piece->trainable->tape(z.subspan(piece->first, piece->count), order) : nullptr);
    if (piece->trainable) by_predictor_[piece->predictor] = tapes_.back().get();
    firsts_.push_back(firsts_.back() + piece->count);
  }
  if (pieces_.size() == 1 && tapes_[0]) return;
  const std::size_t size = firsts_.back();
  gradient_.resize(order >= Order::gradient ? size : 0);
  curvature_.resize(order == Order::hessian ? size * size : order == Order::diagonal ? size : 0);
}

LevelSums::Panels LevelSums::panels() const {
  thread_local PanelStore store;
  const std::ptrdiff_t width = rows_.width();
  const Panel all = store.reserve(2 + 5 * width + seconds_);
  const auto part = [&](int i) { return all.from(2 + i * width); };
  return {all[0], all[1], part(0), part(1), part(2), part(3), part(4), part(5)};
}

void LevelSums::add(const Block& whole, const Group& group, std::int64_t first_row) {
  std::vector<Cells> memory;
  const RowSpan span(whole, group, memory);
  const Block& block = span.block;
  const int rows = block.rows;
  const Panels at = panels();
  std::fill_n(at.weights, rows, group.rows == nullptr ? 1.0 : 0.0);
  for (int i = 0; i < group.size && (group.rows != nullptr || group.weights != nullptr); ++i)
    at.weights[group.row(i) - span.first] = group.weight(group.row(i));

  for (Tape* tape : by_predictor_) {
    if (auto* grown = learner_.grown_.empty() ? nullptr : dynamic_cast<GrownTape*>(tape))
      grown->first_row = first_row + span.first;
  }
  rows_.fill_constants(constants_, rows, at.coordinates);
  rows_.evaluate(
      block,
      [&](int k, const Block& inputs, Panel out) {
        blaming(learner_.line_.predictors[k].call.plugin.name(), [&] { by_predictor_[k]->forward(inputs, out); });
      },
      at.coordinates, at.scratch, at.slopes, at.curves);
  learner_.response_ != nullptr ? differentiate_response(block, at) : differentiate_slopes(block, at);
  if (order_ < Order::gradient) return;
  unbend(rows, at);
  for (std::ptrdiff_t c = 0; c < rows_.width() + seconds_; ++c)
    std::fill(at.first[c] + rows, at.first[c] + block_rows, 0.0);
  if (order_ == Order::hessian && !curvature_.empty()) add_coupling(rows, at);
  for (std::size_t piece = pieces_.size(); piece-- > 0;) pass_back(piece, rows, at);
}

void LevelSums::differentiate_response(const Block& block, const Panels& at) {
  const int rows = block.rows;
  const Cells& cells = block.columns[0];
  double* __restrict weights = at.weights;
  for (int row = 0; row < rows && !cells.complete; ++row) weights[row] = cells.missing(row) ? 0 : weights[row];
  learner_.response_->differentiate(
      cells, rows, rows_.coordinates(at.coordinates),
      {.order = order_, .expected = expected_, .value = at.values, .first = at.first, .second = at.second});
  const auto weigh = [&](double* __restrict column) {
    for (int row = 0; row < rows; ++row) column[row] = weights[row] > 0 ? -weights[row] * column[row] : 0;
  };
  weigh(at.values);
  loss_ += weighted_sum(at.values, nullptr, rows);
  for (std::ptrdiff_t c = 0; c < rows_.width() + seconds_ && order_ >= Order::gradient; ++c) weigh(at.first[c]);
  if (order_ != Order::hessian || !expected_ || by_predictor_.empty() || !learner_.has_dispersion()) return;
  const int c = rows_.first(learner_.line_.predictors[0].parameter);
  for (int row = 0; row < rows; ++row)
    at.values[row] = weights[row] > 0 ? at.first[c][row] * at.first[c][row] / second(at, c, c)[row] : 0;
  residuals_.squares += weighted_sum(at.values, nullptr, rows);
  residuals_.weight += weighted_sum(weights, nullptr, rows);
}

/// Each row is a level of its own. The slopes of a constant are summed already, and go into the first row. The
/// curvature is a guess: that of a normal for a location, and otherwise the square of the slope.
void LevelSums::differentiate_slopes(const Block& block, const Panels& at) {
  const int rows = block.rows;
  const Line& line = learner_.line_;
  const std::unique_ptr<Distribution> bound = rows_.bind_rows(at.coordinates, rows, values_);
  std::vector<Group> groups = groups_by_row({.size = rows, .weights = at.weights});
  std::erase_if(groups, [&](const Group& group) { return !(at.weights[group.level] > 0); });
  const Block own = rows_.children(block);
  std::fill_n(at.values, rows, 0.0);
  bound->score(own, groups, {.data = at.values}, Need::absolute);
  loss_ -= weighted_sum(at.values, at.weights, rows);
  if (order_ < Order::gradient) return;

  Values slopes = values_;
  for (Value& value : slopes) std::ranges::fill(value.numbers, 0.0);
  line.density.plugin.as<Sloped>()->add_slopes(*bound, values_, own, groups, slopes);
  for (int p = 0; p < std::ssize(slopes); ++p) {
    const Domain domain = line.parameters()[p].domain;
    std::vector<double> coordinates(rows_.width(p));
    for (int row = 0; row < rows; ++row) {
      for (int c = 0; c < rows_.width(p); ++c) coordinates[c] = at.coordinates[rows_.first(p) + c][row];
      const bool has_slope = line.formulas[p] || (row == 0 && slopes[p].role != Role::fixed);
      const std::vector<double> by_coordinate =
          has_slope ? pull_back(domain, coordinates, slopes[p].at(row)) : std::vector<double>(coordinates.size());
      const double weight = at.weights[row];
      for (int c = 0; c < rows_.width(p); ++c) {
        at.first[rows_.first(p) + c][row] = -by_coordinate[c];
        if (seconds_ == 0) continue;
        const bool is_guessed = !line.formulas[p] || domain == real || weight == 0;
        at.second[rows_.first(p) + c][row] = is_guessed ? weight / std::pow(learner_.scales_[p], 2)
                                                        : std::pow(by_coordinate[c], 2) / weight + 1e-3 * weight;
      }
    }
  }
}

double* LevelSums::second(const Panels& at, int a, int b) const {
  return at.second[order_ == Order::hessian ? triangle_index(std::max(a, b), std::min(a, b)) : a];
}

/// From derivatives by the coordinates to derivatives by the sums. The link's own curve has an expectation of 0.
void LevelSums::unbend(int rows, const Panels& at) const {
  for (int p = 0; p < std::ssize(learner_.roles_); ++p) {
    for (int a = rows_.first(p); a < rows_.first(p + 1) && rows_.is_bent(p); ++a) {
      const auto chain = [&](double* column) {
        std::transform(column, column + rows, at.slopes[a], column,
                       [](double x, double slope) { return x == 0 ? 0 : x * slope; });
      };
      for (int b = 0; b < rows_.width() && seconds_ > 0; ++b) {
        if (order_ == Order::hessian || b == a) chain(second(at, a, b));
      }
      if (seconds_ > 0) chain(second(at, a, a));
      for (int row = 0; row < rows && seconds_ > 0 && !expected_; ++row)
        second(at, a, a)[row] += at.first[a][row] * at.curves[a][row];
      chain(at.first[a]);
    }
  }
}

int LevelSums::coordinate_of(const Piece& piece, std::size_t element) const {
  if (piece.trainable) return rows_.first(piece.parameter) + piece.trainable->weights()[element].output;
  return rows_.first(piece.parameter + 1) - static_cast<int>(piece.count - element);
}

void LevelSums::pass_back(std::size_t piece, int rows, const Panels& at) {
  const Piece& own = *pieces_[piece];
  const int first = rows_.first(own.parameter);
  const int width = rows_.width(own.parameter);
  if (tapes_[piece]) {
    Panel seconds{.data = second(at, first, first)};
    if (order_ == Order::hessian && first > 0 && width > 1) {  // its own triangle lies scattered in the whole
      thread_local PanelStore store;
      seconds = store.reserve(triangle_size(width));
      for (int a = 0; a < width; ++a) {
        for (int b = 0; b <= a; ++b)
          std::copy_n(second(at, first + a, first + b), block_rows, seconds[triangle_index(a, b)]);
      }
    }
    blaming(learner_.line_.predictors[own.predictor].call.plugin.name(),
            [&] { tapes_[piece]->backward(at.first.from(first), seconds); });
    return;
  }
  for (std::size_t i = 0; i < own.count; ++i) {
    const int c = coordinate_of(own, i);
    const double step = learner_.space.units[own.first + i];
    gradient_[firsts_[piece] + i] += step * weighted_sum(at.first[c], nullptr, rows);
    if (order_ == Order::diagonal)
      curvature_[firsts_[piece] + i] += step * step * weighted_sum(at.second[c], nullptr, rows);
  }
}

/// The Hessian between the elements i and j is the sum of feature i, times the second derivative by their two
/// coordinates, times feature j. A constant's feature is its unit. This adds all that no tape keeps.
void LevelSums::add_coupling(int rows, const Panels& at) {
  thread_local PanelStore store;
  const auto size = static_cast<std::ptrdiff_t>(firsts_.back());
  const Panel features = store.reserve(size + 1);
  double* weighted = features[size];
  std::vector<bool> known(pieces_.size());
  const auto features_of = [&](std::size_t piece) {
    const Panel own = features.from(static_cast<std::ptrdiff_t>(firsts_[piece]));
    if (!known[piece] && tapes_[piece]) tapes_[piece]->features(own);
    for (std::size_t i = 0; i < pieces_[piece]->count && !known[piece] && !tapes_[piece]; ++i)
      std::fill_n(own[static_cast<std::ptrdiff_t>(i)], block_rows, learner_.space.units[pieces_[piece]->first + i]);
    known[piece] = true;
    return own;
  };
  for (std::size_t a = 0; a < pieces_.size(); ++a) {
    for (std::size_t b = 0; b < a + (tapes_[a] ? 0 : 1); ++b) {
      for (std::size_t i = 0; i < pieces_[a]->count; ++i) {
        for (std::size_t j = 0, end = 0; j < pieces_[b]->count; j = end) {
          const int c = coordinate_of(*pieces_[b], j);
          end = tapes_[b] && rows_.width(pieces_[b]->parameter) == 1 ? pieces_[b]->count : j + 1;
          while (end < pieces_[b]->count && coordinate_of(*pieces_[b], end) == c) ++end;
          const double* between = second(at, coordinate_of(*pieces_[a], i), c);
          if (std::all_of(between, between + rows, [](double x) { return x == 0; })) continue;
          std::transform(between, between + padded(rows), features_of(a)[static_cast<std::ptrdiff_t>(i)], weighted,
                         std::multiplies());
          add_dots({.data = weighted}, 1, features_of(b).from(static_cast<std::ptrdiff_t>(j)),
                   static_cast<int>(end - j), rows, &curvature_[(firsts_[a] + i) * size + firsts_[b] + j], size);
        }
      }
    }
  }
}

void LevelSums::merge(LevelSums& later) {
  loss_ += later.loss_;
  residuals_ = {.weight = residuals_.weight + later.residuals_.weight,
                .squares = residuals_.squares + later.residuals_.squares};
  std::ranges::transform(gradient_, later.gradient_, gradient_.begin(), std::plus());
  std::ranges::transform(curvature_, later.curvature_, curvature_.begin(), std::plus());
  for (std::size_t piece = 0; piece < tapes_.size(); ++piece) {
    if (tapes_[piece]) tapes_[piece]->merge(*later.tapes_[piece]);
  }
}

void LevelSums::collect(EvaluationPart out, const std::vector<std::size_t>& diagonal) {
  out.value += loss_;
  if (out.residuals != nullptr) (*out.residuals)[level_] = residuals_;
  if (order_ < Order::gradient || firsts_.back() == 0) return;
  const std::size_t corner = diagonal.empty() ? 0 : pieces_[0]->first;
  const std::size_t side = diagonal.empty() ? learner_.space.z.size() : firsts_.back();
  const auto cell = [&](std::size_t i, std::size_t j) -> double& {
    return out.curvature[(diagonal.empty() ? 0 : diagonal[corner]) + (i - corner) * side + j - corner];
  };
  std::vector<std::size_t> places;  // in z
  for (std::size_t piece = 0; piece < pieces_.size(); ++piece) {
    const Piece& own = *pieces_[piece];
    const std::vector<int> sides =
        order_ < Order::diagonal || !own.trainable ? std::vector<int>() : own.trainable->blocks(order_);
    std::vector<double> gradient(own.count);
    std::vector<double> curvature(curvature_size(sides));
    if (tapes_[piece]) {
      tapes_[piece]->collect(gradient, curvature);
    } else {
      std::copy_n(&gradient_[firsts_[piece]], own.count, gradient.begin());
      if (order_ == Order::diagonal)
        curvature.assign(&curvature_[firsts_[piece]], &curvature_[firsts_[piece]] + own.count);
    }
    for (std::size_t i = 0; i < own.count; ++i) out.gradient[own.first + i] += gradient[i];
    for (std::size_t i = 0; i < curvature.size() && order_ == Order::diagonal; ++i)
      out.curvature[own.curvature + i] += curvature[i];
    if (order_ != Order::hessian) continue;
    for (std::size_t i = 0; i < own.count; ++i) places.push_back(own.first + i);
    const double* next = curvature.data();
    for (std::size_t first = own.first; const std::size_t block : sides) {
      for (std::size_t i = first; i < first + block; ++i) {
        for (std::size_t j = first; j < first + block; ++j) cell(i, j) += *next++;
      }
      first += block;
    }
  }
  for (std::size_t i = 0; i < places.size() && !curvature_.empty(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      cell(places[i], places[j]) += curvature_[i * places.size() + j];
      if (j < i) cell(places[j], places[i]) += curvature_[i * places.size() + j];
    }
  }
}

}  // namespace gdm
