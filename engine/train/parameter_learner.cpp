#include "train/parameter_learner.hpp"

#include <fmt/format.h>

#include <gdm/moments.hpp>

#include "model/coordinates.hpp"

namespace gdm {
namespace {

class ValueLearner : public Learner {
 public:
  ValueLearner(int index, const Factor& source, const Values& start, std::vector<double> scales)
      : Learner(index),
        parameters_(source.line->parameters()),
        levels_(source.layout.levels),
        free_(source, start, std::move(scales)) {
    free_.add(-1, space);
    shared_ = std::ssize(space.z);
    for (int level = 0; level < levels_; ++level) free_.add(level, space);
    own_ = (std::ssize(space.z) - shared_) / levels_;
  }

  void commit(std::span<const double> z, const Unseen& /*unseen*/, Factor& into) const override {
    into.values = free_.at(space, z);
  }
  void move_to(const Factor& other) override { free_.move_to(other.values, space); }

 protected:
  const std::vector<Parameter>& parameters_;
  int levels_;
  FreeValues free_;
  std::ptrdiff_t shared_ = 0;  // elements of z
  std::ptrdiff_t own_ = 0;     // for each level
};

/// For a `Differentiable` density.
class ScalarLearner final : public ValueLearner {
 public:
  ScalarLearner(int index, const Factor& source, const Values& start, std::vector<double> scales,
                std::vector<ExtraRow> extra_rows)
      : ValueLearner(index, source, start, std::move(scales)),
        density_(*source.density().as<Differentiable>()),
        size_(std::ssize(parameters_)),
        extra_rows_(std::move(extra_rows)) {
    for (int level = 0; level < levels_; ++level) {
      for (int p = 0; p < size_; ++p) {
        const std::optional<std::size_t> place = free_.find(p, level);
        places_.push_back(place ? static_cast<std::ptrdiff_t>(space.unknowns[*place].first) : -1);
        fixed_.push_back(place ? 0 : to_coordinate(parameters_[p].domain, start[p].at(level)[0]));
      }
    }
  }

  [[nodiscard]] bool has_hessian() const override { return true; }
  [[nodiscard]] std::vector<int> blocks(Order order) const override {
    if (is_one_block(order)) return {static_cast<int>(space.z.size())};
    std::vector<int> sides(own_ > 0 ? levels_ : 0, static_cast<int>(own_));
    if (shared_ > 0) sides.insert(sides.begin(), static_cast<int>(shared_));
    return sides;
  }

  [[nodiscard]] MakeSums sums_at(std::span<const double> z, Order order, bool /*expected*/) const override {
    std::vector<double> coordinates = fixed_;
    for (std::size_t i = 0; i < places_.size(); ++i) {
      if (const std::ptrdiff_t at = places_[i]; at >= 0) coordinates[i] = space.origins[at] + space.units[at] * z[at];
    }
    return [this, order, coordinates = std::move(coordinates)] {
      return std::make_unique<Sums>(*this, coordinates, order);
    };
  }

  void add_penalty(std::span<const double> z, Order order, EvaluationPart out) const override {
    if (extra_rows_.empty()) return;
    const MakeSums make = sums_at(z, order, false);
    const std::unique_ptr<LossSums> sums = make();
    for (const ExtraRow& row : extra_rows_) {
      const Cells cells{.numbers = &row.x};
      const Group group{.level = row.level, .size = 1, .weights = &row.weight};
      sums->add({.rows = 1, .columns = {&cells, 1}}, {&group, 1});
    }
    sums->collect(out);
  }

  void lift_repairs() override { extra_rows_.clear(); }

 private:
  class Sums final : public LossSums {
   public:
    Sums(const ScalarLearner& learner, std::span<const double> coordinates, Order order)
        : learner_(learner),
          coordinates_(coordinates),
          order_(order),
          width_(1 + learner.size_ + triangle_size(learner.size_)),
          sums_(learner.levels_ * width_) {}

    void add(const Block& block, Groups groups) override {
      for (const Group& group : groups) {
        learner_.density_.add_derivatives(block.columns[0], group,
                                          coordinates_.subspan(group.level * learner_.size_, learner_.size_),
                                          std::span(sums_).subspan(group.level * width_, width_));
      }
    }

    void merge(LossSums& later) override {
      std::ranges::transform(sums_, static_cast<Sums&>(later).sums_, sums_.begin(), std::plus());
    }

    void collect(EvaluationPart out) override {
      for (int level = 0; level < learner_.levels_; ++level)
        learner_.add_level(level, &sums_[level * width_], order_, out);
    }

   private:
    const ScalarLearner& learner_;
    std::span<const double> coordinates_;
    Order order_;
    std::ptrdiff_t width_;
    std::vector<double> sums_;
  };

  [[nodiscard]] bool is_one_block(Order order) const { return shared_ > 0 && order == Order::hessian; }

  /// Carries one level's log-density and derivatives over to the loss and z.
  void add_level(std::ptrdiff_t level, const double* sums, Order order, EvaluationPart out) const {
    out.value -= sums[0];
    const std::ptrdiff_t* places = &places_[level * size_];
    const std::ptrdiff_t first = shared_ + level * own_;
    for (int p = 0; p < size_ && order >= Order::gradient; ++p) {
      const std::ptrdiff_t i = places[p];
      if (i < 0) continue;
      out.gradient[i] -= space.units[i] * sums[1 + p];
      for (int q = 0; q < size_ && order >= Order::diagonal; ++q) {
        const std::ptrdiff_t j = places[q];
        if (j < 0 || ((i < shared_) != (j < shared_) && !is_one_block(order))) continue;
        const std::ptrdiff_t cell = is_one_block(order) ? i * std::ssize(space.z) + j
                                    : i < shared_       ? i * shared_ + j
                                                        : shared_ * shared_ + (i - shared_) * own_ + j - first;
        out.curvature[cell] -=
            space.units[i] * space.units[j] * sums[1 + size_ + triangle_index(std::max(p, q), std::min(p, q))];
      }
    }
  }

  const Differentiable& density_;
  std::ptrdiff_t size_;
  std::vector<ExtraRow> extra_rows_;
  std::vector<std::ptrdiff_t> places_;  // in z, by level and parameter; -1 if fixed
  std::vector<double> fixed_;           // coordinates, likewise
};

/// For a `Sloped` density.
class SlopedLearner final : public ValueLearner {
 public:
  SlopedLearner(int index, const Factor& source, const Values& start, std::vector<double> scales)
      : ValueLearner(index, source, start, std::move(scales)),
        density_(*source.density().plugin),
        sloped_(*source.density().as<Sloped>()),
        layout_(source.layout) {}

  [[nodiscard]] bool has_hessian() const override { return false; }
  [[nodiscard]] std::vector<int> blocks(Order /*order*/) const override { return std::vector<int>(space.z.size(), 1); }

  [[nodiscard]] MakeSums sums_at(std::span<const double> z, Order order, bool /*expected*/) const override {
    const auto values = std::make_shared<Values>(free_.at(space, z));
    const std::shared_ptr<const Distribution> bound = density_.bind(layout_, *values);
    return [=, this] { return std::make_unique<Sums>(*this, z, *values, *bound, order); };
  }

  void add_penalty(std::span<const double> z, Order order, EvaluationPart out) const override {
    const Values values = free_.at(space, z);
    Values slopes = zeros_like(values);
    out.value -= sloped_.add_pseudo_rows(layout_, values, slopes);
    add_slopes(z, values, slopes, std::vector<double>(levels_, 1), order, out);
  }

 private:
  class Sums final : public LossSums {
   public:
    Sums(const SlopedLearner& learner, std::span<const double> z, const Values& values, const Distribution& bound,
         Order order)
        : learner_(learner),
          z_(z),
          values_(values),
          bound_(bound),
          order_(order),
          slopes_(order >= Order::gradient ? zeros_like(values) : Values()),
          weights_(learner.levels_) {}

    void add(const Block& block, Groups groups) override {
      std::array<double, block_rows> scores{};
      for (Group group : groups) {
        group.slot = 0;
        bound_.score(block, {&group, 1}, {.data = scores.data()}, Need::absolute);
        for (int i = 0; i < group.size; ++i) {
          const int row = group.row(i);
          const double score = std::exchange(scores[row], 0);
          loss_ -= group.weight(row) > 0 ? group.weight(row) * score : 0;
          weights_[group.level] += group.weight(row);
        }
      }
      if (order_ >= Order::gradient) learner_.sloped_.add_slopes(bound_, values_, block, groups, slopes_);
    }

    void merge(LossSums& later) override {
      const auto& other = static_cast<Sums&>(later);
      loss_ += other.loss_;
      std::ranges::transform(weights_, other.weights_, weights_.begin(), std::plus());
      for (std::size_t p = 0; p < slopes_.size(); ++p)
        std::ranges::transform(slopes_[p].numbers, other.slopes_[p].numbers, slopes_[p].numbers.begin(), std::plus());
    }

    void collect(EvaluationPart out) override {
      out.value += loss_;
      learner_.add_slopes(z_, values_, slopes_, weights_, order_, out);
    }

   private:
    const SlopedLearner& learner_;
    std::span<const double> z_;
    const Values& values_;
    const Distribution& bound_;
    Order order_;
    Values slopes_;
    std::vector<double> weights_;  // by level
    double loss_ = 0;
  };

  static Values zeros_like(Values values) {
    for (Value& value : values) std::ranges::fill(value.numbers, 0.0);
    return values;
  }

  /// The curvature is a guess: that of counts for a probability, and otherwise 1 for each row.
  void add_slopes(std::span<const double> z, const Values& values, const Values& slopes,
                  const std::vector<double>& weights, Order order, EvaluationPart out) const {
    for (int p = 0; p < std::ssize(values) && order >= Order::gradient; ++p) {
      for (int level = 0; level < levels_; ++level) {
        const bool is_first = level == 0 || values[p].role == Role::learned;
        free_.for_parts(space, p, level, [&](const Unknown& unknown, std::size_t first) {
          const std::span<const double> x = values[p].at(level).subspan(first, unknown.size);
          const std::span<const double> own = slopes[p].at(level).subspan(first, unknown.size);
          if (is_first)
            space.add_gradient(unknown, pull_back(unknown.domain, space.coordinates(unknown, z), own), -1,
                               out.gradient);
          if (order < Order::diagonal) return;
          const double draws = unknown.domain != simplex ? weights[level]
                               : is_first ? weighted_sum(x.data(), own.data(), static_cast<int>(x.size()))
                                          : 0;
          for (std::size_t i = 0; i < unknown.count; ++i) {
            const double share = x.last(unknown.count)[i];
            out.curvature[unknown.first + i] +=
                unknown.domain == simplex || unknown.domain == unit ? draws * share * (1 - share) + 1e-3 : draws;
          }
        });
      }
    }
  }

  const Density& density_;
  const Sloped& sloped_;
  Layout layout_;
};

}  // namespace

std::unique_ptr<Learner> make_parameter_learner(const Model& model, int factor, const Values& start,
                                                std::vector<double> scales, std::vector<ExtraRow> extra_rows) {
  const Factor& source = model.factors[factor];
  if (source.density().as<Differentiable>() != nullptr)
    return std::make_unique<ScalarLearner>(factor, source, start, std::move(scales), std::move(extra_rows));
  if (source.density().as<Sloped>() != nullptr)
    return std::make_unique<SlopedLearner>(factor, source, start, std::move(scales));
  model.spec->fail(source.line->density.syntax->head,
                   fmt::format("'{}' has no gradients to learn from", source.density().name()));
}

}  // namespace gdm
