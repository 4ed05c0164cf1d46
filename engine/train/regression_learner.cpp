#include "train/regression_learner.hpp"

#include <fmt/format.h>

#include "model/coordinates.hpp"
#include "model/regression.hpp"
#include "train/chain_sums.hpp"
#include "train/level_sums.hpp"

namespace gdm {
namespace {

/// A scale that has shrunk by e^23, which is 1e10, has met nothing but rounding.
constexpr double collapse = 23;

Values for_all_levels(const Factor& factor, const Values& one_level) {
  Values values = factor.values;
  for (std::size_t p = 0; p < values.size(); ++p) {
    for (std::size_t i = 0; i < values[p].numbers.size() && values[p].role != Role::fixed; ++i)
      values[p].numbers[i] = one_level[p].numbers[i % values[p].size];
  }
  return values;
}

}  // namespace

class RegressionLearner::Sums final : public LossSums {
 public:
  Sums(const RegressionLearner& learner, std::span<const double> z, const Values& values, Order order, bool expected)
      : learner_(learner), z_(z), values_(values), order_(order), expected_(expected) {}

  void add(const Block& block, Groups groups) override {
    for (const Group& group : groups) {
      if (group.size > 0)
        levels_.try_emplace(group.level, learner_, group.level, z_, values_, order_, expected_)
            .first->second.add(block, group, first_row);
    }
  }

  void merge(LossSums& later) override {
    auto& others = static_cast<Sums&>(later).levels_;
    levels_.merge(others);
    for (auto& [level, sums] : others) levels_.at(level).merge(sums);
  }

  void collect(EvaluationPart out) override {
    if (out.residuals != nullptr) out.residuals->resize(learner_.levels_);
    const std::vector<int> sides =
        order_ == Order::hessian && !learner_.is_one_block() ? learner_.blocks(order_) : std::vector<int>();
    const std::vector<std::size_t> diagonal = diagonal_places(sides);
    for (auto& [level, sums] : levels_) sums.collect(out, diagonal);
  }

 private:
  const RegressionLearner& learner_;
  std::span<const double> z_;
  const Values& values_;
  Order order_;
  bool expected_;
  std::map<int, LevelSums> levels_;
};

RegressionLearner::RegressionLearner(Model& model, const Frame& frame, int index, Setup setup,
                                     std::set<Finding>& findings)
    : Learner(index),
      source_(model.factors[index]),
      line_(*source_.line),
      seed_(setup.seed),
      response_(model.factors[index].response()),
      levels_(model.factors[index].layout.levels),
      separated_(std::move(setup.separated)) {
  Factor& source = model.factors[index];
  const RegressionStart start = start_regression(model, frame, source);
  if (line_.learns() && !line_.grows() &&
      line_.written_priors().size() < std::max<std::size_t>(2 * line_.predictors.size(), 1))
    absent_levels_ = start.absent_levels;
  for (const auto& [level, names] : absent_levels_) {
    if (!cuts()) separated_.insert(level);
  }
  rows_ = std::make_unique<RowParameters>(model, source);
  free_ = std::make_unique<FreeValues>(source, for_all_levels(source, start.values), start.scales);
  for (int p = 0; p < std::ssize(source.values); ++p) {
    roles_.push_back(source.values[p].role);
    const bool has_units = line_.parameters()[p].domain == real && !rows_->is_bent(p);
    scales_.push_back(has_units ? std::ranges::min(start.scales) : 1);
  }
  for (int level = -1; level < levels_; ++level) {
    add_pieces(model, frame, level, start, findings);
    level_starts_.push_back(pieces_.size());
    if (level < 0) shared_ = space.z.size();
  }
  std::size_t curvature = 0;
  for (Piece& piece : pieces_) {
    piece.curvature = curvature;
    curvature += piece.trainable ? curvature_size(piece.trainable->blocks(Order::diagonal)) : piece.count;
  }
}

std::optional<int> RegressionLearner::cuts() const {
  const auto found = std::ranges::find(line_.parameters(), increasing, &Parameter::domain);
  return found == line_.parameters().end() ? std::nullopt
                                           : std::optional(static_cast<int>(found - line_.parameters().begin()));
}

/// A constant can move to learned cuts or to another predictor's intercept, if the model says nothing about those.
PredictorLayout::Intercept RegressionLearner::intercept_of(int predictor) const {
  using enum PredictorLayout::Intercept;
  const PredictorSpec& spec = line_.predictors[predictor];
  if (spec.has_intercept) return own;
  for (const PredictorSpec& other : line_.predictors) {
    if (other.parameter == spec.parameter && other.has_intercept)
      return other.call.spans.contains("intercept") || other.call.plugin.plugin != spec.call.plugin.plugin ? elsewhere
                                                                                                           : movable;
  }
  const int p = cuts().value_or(0);
  return !line_.priors[p] && !rows_->is_bent(spec.parameter) && (levels_ == 1 || roles_[p] == roles_[spec.parameter])
             ? movable
             : elsewhere;
}

void RegressionLearner::add_pieces(const Model& model, const Frame& frame, int level, const RegressionStart& start,
                                   std::set<Finding>& findings) {
  const Factor& source = model.factors[factor];
  const std::size_t first_unknown = space.unknowns.size();
  const Role role = level < 0 ? Role::shared : Role::learned;
  for (int k = 0; k < std::ssize(line_.predictors); ++k) {
    const PredictorSpec& spec = line_.predictors[k];
    const int p = spec.parameter;
    if (roles_[p] != role) continue;
    PredictorLayout layout = predictor_layout(model, source, k);
    layout.separated = separated_.contains(level);
    layout.intercept = intercept_of(k);
    layout.scale = scales_[p];
    layout.seed = Random(seed_, pieces_.size())();
    double offsets = line_.formulas[p]->constant;
    for (std::size_t o = 0; o < source.offset_means.size(); ++o)
      offsets += line_.offsets[o].parameter == p ? line_.offsets[o].sign * source.offset_means[o] : 0;
    for (const double coordinate : to_coordinates(line_.parameters()[p].domain, start.values[p].numbers)) {
      if (!layout.relative)
        layout.start.push_back(std::isfinite(coordinate) ? rows_->sum_for(p, coordinate) - offsets : 0);
    }
    if (absent_levels_.contains(level) || !spec.has_intercept) layout.start.clear();

    const auto* training = spec.call.plugin.as<Training>();
    const FrameRows::Filter filter = rows_of(model, frame, source, level);
    std::set<Finding> own;
    std::shared_ptr<const Trainable> trainable;
    if (spec.call.plugin.as<Growing>() != nullptr) {
      trainable = grown_.emplace_back(std::make_shared<GrownOutputs>(model, frame, source, k, layout, filter));
    } else if (training != nullptr) {
      trainable = pointing_at(model.spec->program.source, spec.call, [&] {
        return training->prepare(layout, FrameRows(frame, source.inputs_of(k), filter), own);
      });
    } else {
      model.spec->fail(spec.call.syntax->head, fmt::format("'{}' has no way to learn", spec.call.plugin.name()),
                       "give its plugin Training or Growing");
    }
    const int first_input = k > 0 ? source.input_ends[k - 1] : 0;
    for (Finding finding : own) {
      finding.column += first_input;
      if (finding.what != Finding::What::copied_level) finding.level = level;
      findings.insert(finding);
    }
    for (Weight weight : trainable->weights()) {
      weight.input += weight.input >= 0 ? first_input : 0;
      weights_.push_back(weight);
    }
    pieces_.push_back({.parameter = p,
                       .predictor = k,
                       .trainable = trainable,
                       .first = space.z.size(),
                       .count = trainable->weights().size()});
    space.add_weights(trainable->weights(), spec.priors);
    std::vector<std::size_t> intercepts;
    for (std::size_t i = pieces_.back().first; i < space.z.size(); ++i) {
      if (trainable->is_linear() && weights_[i].input < 0 && !spec.priors[weights_[i].parameter])
        intercepts.push_back(i);
    }
    if (layout.relative && intercepts.size() == layout.outputs.size()) floating_.push_back(std::move(intercepts));
  }
  free_->add(level, space);
  for (int p = 0; p < std::ssize(roles_); ++p) {
    const std::optional<std::size_t> place = roles_[p] == role ? free_->find(p, level) : std::nullopt;
    if (place)
      pieces_.push_back({.parameter = p,
                         .trainable = {},
                         .first = space.unknowns[*place].first,
                         .count = space.unknowns[*place].count});
  }
  weights_.resize(space.z.size(), {.reach = 0});
  for (const Unknown& unknown : std::span(space.unknowns).subspan(first_unknown)) {
    for (std::size_t i = unknown.first; i < unknown.first + unknown.count && unknown.prior == nullptr; ++i) {
      const double spread = weights_[i].spread;
      if (line_.is_field() && weights_[i].reach == 0) repairs_[i] = std::pow(line_.chain()->pair_sd(), -2);
      if (spread > 0 ? separated_.contains(level) : absent_levels_.contains(level))
        repairs_[i] = std::pow((spread > 0 ? spread : 1) / repair_sd, 2);
    }
  }
}

std::span<const RegressionLearner::Piece> RegressionLearner::own_pieces(int level) const {
  return {pieces_.data() + (level < 0 ? 0 : level_starts_[level]), pieces_.data() + level_starts_[level + 1]};
}

int RegressionLearner::level_of(std::size_t element) const {
  const auto piece =
      std::ranges::find_if(pieces_, [&](const Piece& each) { return element < each.first + each.count; });
  return static_cast<int>(std::ranges::upper_bound(level_starts_, static_cast<std::size_t>(piece - pieces_.begin())) -
                          level_starts_.begin()) -
         1;
}

std::vector<double> RegressionLearner::z_for(const std::vector<Term>& terms) const {
  std::vector<double> z = space.z;
  for (const Piece& piece : pieces_) {
    if (piece.trainable)
      std::ranges::copy(piece.trainable->theta_for(terms), z.begin() + static_cast<std::ptrdiff_t>(piece.first));
  }
  return z;
}

std::vector<const RegressionLearner::Piece*> RegressionLearner::pieces_of(int level) const {
  std::vector<const Piece*> pieces;
  for (const int own : {-1, level}) {
    for (const Piece& piece : own_pieces(own)) pieces.push_back(&piece);
  }
  return pieces;
}

bool RegressionLearner::has_hessian() const { return response_ != nullptr && is_linear(); }

double RegressionLearner::holdout() const {
  double share = 0;
  for (const Piece& piece : pieces_) share = std::max(share, piece.trainable ? piece.trainable->holdout() : 0);
  return share;
}

bool RegressionLearner::is_linear() const {
  return std::ranges::all_of(pieces_,
                             [](const Piece& piece) { return !piece.trainable || piece.trainable->is_linear(); });
}

std::vector<int> RegressionLearner::blocks(Order order) const {
  std::vector<int> sides;
  if (order != Order::hessian) {
    for (const Piece& piece : pieces_)
      std::ranges::copy(piece.trainable ? piece.trainable->blocks(order) : std::vector<int>(piece.count, 1),
                        std::back_inserter(sides));
  } else if (is_one_block()) {
    sides.push_back(static_cast<int>(space.z.size()));
  } else {
    for (int level = 0; level < levels_; ++level) {
      sides.push_back(0);
      for (const Piece* piece : pieces_of(level)) sides.back() += static_cast<int>(piece->count);
    }
  }
  std::erase(sides, 0);
  return sides;
}

Learner::MakeSums RegressionLearner::sums_at(std::span<const double> z, Order order, bool expected) const {
  return [=, this, values = free_->at(space, z)]() -> std::unique_ptr<LossSums> {
    if (line_.is_field())
      return std::make_unique<ChainSums>(source_, pieces_[0], pieces_.size() > 1 ? &pieces_[1] : nullptr, z, values[1],
                                         order);
    return std::make_unique<Sums>(*this, z, values, order, expected);
  };
}

bool RegressionLearner::may_diverge() const {
  const Domain support = line_.density.plugin->support();
  if ((support != count && !is_categorical(support)) || !is_linear()) return false;
  return std::ranges::any_of(space.unknowns, [&](const Unknown& unknown) {
    return unknown.prior == nullptr && unknown.count > 0 && weights_[unknown.first].spread > 0 &&
           !repairs_.contains(unknown.first);
  });
}

bool RegressionLearner::has_dispersion() const {
  const std::optional<int> p = response_ != nullptr ? response_->dispersion() : std::nullopt;
  return p && line_.written_priors().empty() && free_->find(*p, 0) &&
         (levels_ == 1 || shared_ == 0 || roles_[*p] == Role::shared);
}

bool RegressionLearner::repair_collapse(std::set<Finding>& findings) {
  const Domain support = line_.density.plugin->support();
  const std::size_t known = collapsed_.size();
  for (int level = 0; level < levels_ && support != count && !is_categorical(support); ++level) {
    for (const Piece* piece : pieces_of(level)) {
      if (piece->trainable || line_.parameters()[piece->parameter].domain != positive || piece->count != 1) continue;
      double& z = space.z[piece->first];
      const bool is_precision = z > 2 * collapse && response_ != nullptr && response_->dispersion() == piece->parameter;
      if (!(z < -collapse) && !is_precision) continue;
      collapsed_[piece->first] = is_precision ? 1 : -2;
      findings.insert(
          {.what = Finding::What::no_spread, .column = 0, .level = piece->first < shared_ ? Finding::all : level});
      z = 0;
    }
  }
  return collapsed_.size() > known;
}

void RegressionLearner::add_penalty(std::span<const double> z, Order order, EvaluationPart out) const {
  if (repairs_.empty() && collapsed_.empty() && floating_.empty()) return;
  const std::vector<std::size_t> diagonal =
      order >= Order::diagonal ? diagonal_places(blocks(order)) : std::vector<std::size_t>();
  const auto add = [&](std::size_t i, double value, double first, double second) {
    out.value += value;
    if (order >= Order::gradient) out.gradient[i] += first;
    if (order >= Order::diagonal) out.curvature[diagonal[i]] += second;
  };
  for (const auto& [i, precision] : repairs_) add(i, precision * z[i] * z[i] / 2, precision * z[i], precision);
  // Holding their sum near 0 changes no prediction, and gives the Hessian an inverse and the posterior a finite mass.
  for (const std::vector<std::size_t>& intercepts : floating_) {
    double sum = 0;
    for (const std::size_t i : intercepts) sum += z[i];
    out.value += sum * sum / 2;
    for (const std::size_t i : intercepts) {
      add(i, 0, sum, 1);
      for (const std::size_t j : intercepts) {
        if (order == Order::hessian && j != i) out.curvature[diagonal[i] + j - i] += 1;
      }
    }
  }
  // The loss of a normal row that lies as far out as the response's own spread, at a precision of e^t times that.
  for (const auto& [i, power] : collapsed_) {
    const double t = power * z[i];
    add(i, (std::exp(t) - t) / 2, power * std::expm1(t) / 2, power * power * std::exp(t) / 2);
  }
}

void RegressionLearner::commit(std::span<const double> z, const Unseen& unseen, Factor& into) const {
  into.values = free_->at(space, z);
  for (int level = -1; level < levels_; ++level) {
    const std::span<const Piece> pieces = own_pieces(level);
    std::map<int, std::vector<double>> dropped;  // by parameter
    for (const Piece& piece : pieces) {
      if (!piece.trainable || intercept_of(piece.predictor) != PredictorLayout::Intercept::movable) continue;
      const std::vector<double> own = piece.trainable->dropped_intercepts(z.subspan(piece.first, piece.count));
      dropped[piece.parameter].resize(rows_->width(piece.parameter));
      std::ranges::transform(own, dropped[piece.parameter], dropped[piece.parameter].begin(), std::plus());
    }
    for (const Piece& piece : pieces) {
      if (!piece.trainable) continue;
      const PredictorSpec& spec = line_.predictors[piece.predictor];
      Completion completion{.unseen = [&](int parameter) { return unseen(*spec.priors[parameter]); },
                            .extra_intercepts = {}};
      if (spec.has_intercept) completion.extra_intercepts = std::exchange(dropped[piece.parameter], {});
      into.predictors[piece.predictor][std::max(level, 0)] =
          piece.trainable->state(z.subspan(piece.first, piece.count), completion);
    }
    for (const auto& [parameter, rest] : dropped) {
      if (rest.empty()) continue;
      for (double& cut : into.values[cuts().value_or(0)].at(std::max(level, 0))) cut -= rest[0];
    }
  }
}

void RegressionLearner::move_to_edited(const Factor& other, const TermEdit& edit) {
  free_->move_to(other.values, space);
  if (!other.regression || other.layout.levels != levels_) return;
  for (int level = 0; level < levels_; ++level) {
    for (const Piece* piece : pieces_of(level)) {
      if (!piece->trainable) continue;
      std::vector<Term> terms;
      for (int k = 0; k < std::ssize(other.line->predictors); ++k) {
        const PredictorSpec& spec = other.line->predictors[k];
        if (spec.parameter != piece->parameter ||
            spec.call.plugin.name() != line_.predictors[piece->predictor].call.plugin.name())
          continue;
        std::vector<Term> own = other.regression->function(k, level).terms();
        if (edit) edit(factor, k, level, own);
        std::ranges::move(own, std::back_inserter(terms));
      }
      if (!terms.empty())
        std::ranges::copy(piece->trainable->theta_for(terms),
                          space.z.begin() + static_cast<std::ptrdiff_t>(piece->first));
    }
  }
  // Take back what `commit` would move from one part to another, so that the sums are those of `other`.
  for (int level = -1; level < levels_; ++level) {
    const std::span<const Piece> pieces = own_pieces(level);
    for (const Piece& piece : pieces) {
      if (!piece.trainable || intercept_of(piece.predictor) != PredictorLayout::Intercept::movable) continue;
      const std::vector<double> dropped =
          piece.trainable->dropped_intercepts(std::span(space.z).subspan(piece.first, piece.count));
      for (const Piece& taker : pieces) {
        const bool is_cuts = !taker.trainable && taker.parameter == cuts();
        const bool is_owner =
            taker.trainable && taker.parameter == piece.parameter && line_.predictors[taker.predictor].has_intercept;
        if (is_cuts && !dropped.empty()) space.z[taker.first] += dropped[0] / space.units[taker.first];
        for (std::size_t i = taker.first; i < taker.first + taker.count && is_owner && !dropped.empty(); ++i) {
          if (weights_[i].input < 0) space.z[i] -= dropped[weights_[i].output] / space.units[i];
        }
      }
    }
  }
}

}  // namespace gdm
