#include "train/parameter_learner.hpp"

namespace gdm {
namespace {

class ParameterLearner final : public Learner {
 public:
  ParameterLearner(int index, const Factor& source, const Values& start, const Estimate& estimate)
      : Learner(index),
        density_(*source.density().as<Differentiable>()),
        parameters_(source.density().description.parameters),
        size_(static_cast<int>(parameters_.size())),
        levels_(source.layout.levels),
        extra_rows_(estimate.extra_rows),
        values_(start) {
    for (int p = 0; p < size_; ++p) {
      places_.push_back(start[p].role == Role::shared ? shared_++ : start[p].role == Role::learned ? own_++ : -1);
      steps_.push_back(parameters_[p].domain == real ? estimate.scale : 1);
    }
    for (int level = 0; level < levels_; ++level) {
      for (int p = 0; p < size_; ++p) start_.push_back(to_coordinate(parameters_[p].domain, start[p].at(level)[0]));
    }
    coordinates_ = start_;
    theta.resize(shared_ + levels_ * own_);
  }

  [[nodiscard]] std::vector<int> blocks(Order order) const override {
    if (is_one_block(order)) return {static_cast<int>(theta.size())};
    std::vector<int> sides(own_ > 0 ? levels_ : 0, own_);
    if (shared_ > 0) sides.insert(sides.begin(), shared_);
    return sides;
  }

  void set(std::span<const double> at) override {
    for (int level = 0; level < levels_; ++level) {
      for (int p = 0; p < size_; ++p) {
        if (places_[p] >= 0)
          coordinates_[level * size_ + p] = start_[level * size_ + p] + steps_[p] * at[index_of(level, p)];
      }
    }
  }

  [[nodiscard]] std::unique_ptr<LossSums> sums(Order order) const override {
    return std::make_unique<Sums>(*this, order);
  }

  void add_penalty(Order order, EvaluationPart out) const override {
    if (extra_rows_.empty()) return;
    Sums sums(*this, order);
    for (const ExtraRow& row : extra_rows_) {
      const Cells cells{.numbers = &row.x};
      const Group group{.level = row.level, .size = 1, .weights = &row.weight};
      sums.add({.rows = 1, .columns = {&cells, 1}}, {&group, 1});
    }
    sums.collect(out);
  }

  void commit(Factor& into) const override {
    into.values = values_;
    for (int level = 0; level < levels_; ++level) {
      for (int p = 0; p < size_; ++p) {
        if (places_[p] >= 0)
          into.values[p].at(level)[0] = from_coordinate(parameters_[p].domain, coordinates_[level * size_ + p]);
      }
    }
  }

 private:
  class Sums final : public LossSums {
   public:
    Sums(const ParameterLearner& learner, Order order)
        : learner_(learner),
          order_(order),
          width_(1 + learner.size_ + triangle_size(learner.size_)),
          sums_(learner.levels_ * width_) {}

    void add(const Block& block, Groups groups) override {
      for (const Group& group : groups) {
        learner_.density_.add_derivatives(
            block.columns[0], group,
            std::span(learner_.coordinates_).subspan(group.level * learner_.size_, learner_.size_),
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
    const ParameterLearner& learner_;
    Order order_;
    std::ptrdiff_t width_;
    std::vector<double> sums_;
  };

  [[nodiscard]] bool is_shared(int p) const { return values_[p].role == Role::shared; }
  [[nodiscard]] bool is_one_block(Order order) const { return shared_ > 0 && order == Order::hessian; }
  [[nodiscard]] std::ptrdiff_t index_of(std::ptrdiff_t level, int p) const {
    return is_shared(p) ? places_[p] : shared_ + level * own_ + places_[p];
  }

  /// Carries one level's log-density and derivatives over to the loss and theta.
  void add_level(std::ptrdiff_t level, const double* sums, Order order, EvaluationPart out) const {
    out.value -= sums[0];
    for (int p = 0; p < size_ && order >= Order::gradient; ++p) {
      if (places_[p] < 0) continue;
      out.gradient[index_of(level, p)] -= steps_[p] * sums[1 + p];
      for (int q = 0; q < size_ && order >= Order::diagonal; ++q) {
        if (places_[q] < 0 || (is_shared(p) != is_shared(q) && !is_one_block(order))) continue;
        const std::ptrdiff_t cell = is_one_block(order) ? index_of(level, p) * std::ssize(theta) + index_of(level, q)
                                    : is_shared(p)
                                        ? places_[p] * shared_ + places_[q]
                                        : shared_ * shared_ + (level * own_ + places_[p]) * own_ + places_[q];
        out.curvature[cell] -= steps_[p] * steps_[q] * sums[1 + size_ + triangle_index(std::max(p, q), std::min(p, q))];
      }
    }
  }

  const Differentiable& density_;
  std::vector<Parameter> parameters_;
  int size_;
  int levels_;
  int shared_ = 0;
  int own_ = 0;
  std::vector<ExtraRow> extra_rows_;
  Values values_;
  std::vector<int> places_;  // by parameter: among the shared ones or a level's own; -1 if fixed
  std::vector<double> steps_;
  std::vector<double> start_;  // coordinates, by level and parameter
  std::vector<double> coordinates_;
};

}  // namespace

std::unique_ptr<Learner> make_parameter_learner(int index, const Factor& factor, const Values& start,
                                                const Estimate& estimate) {
  return std::make_unique<ParameterLearner>(index, factor, start, estimate);
}

}  // namespace gdm
