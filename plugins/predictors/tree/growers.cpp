#include "growers.hpp"

#include "criterion.hpp"
#include "sapling.hpp"

namespace gdm::plugins {
namespace {

double smoothing_of(const Options& options) { return std::max(options.number("smoothing", 1), 1e-12); }

/// Whether the outputs are the logits of the response's classes, or their log-odds, and not, say, an ordinal score.
bool predicts_classes(const PredictorLayout& layout, const Lesson& lesson) {
  const auto outputs = std::ssize(layout.outputs);
  return !lesson.classes.empty() && (outputs == lesson.class_count || (outputs == 1 && lesson.class_count == 2));
}

/// Keeps the nodes' values as each round left them.
template <class Criterion>
class TreeGrower : public Grower {
 public:
  TreeGrower(const PredictorLayout& layout, const Lesson& lesson, Workshop& workshop, Criterion criterion)
      : layout_(layout),
        workshop_(workshop),
        sapling_(layout, lesson, workshop, std::move(criterion)),
        start_(start_of(layout)),
        has_logits_(predicts_classes(layout, lesson)) {}

  [[nodiscard]] State state(int rounds) const final {
    std::vector<Tree> trees;
    if (const auto count = std::min<std::size_t>(rounds, history_.size()); count > 0) {
      trees.push_back(sapling_.table.decode(sapling_.tree(history_[count - 1], start_.size())));
    }
    State result = Forest::save(start_, trees);
    result["logits"] = {has_logits_ ? 1.0 : 0.0};
    return result;
  }

 protected:
  /// `values` has, for each node, its outputs less the start.
  void end_round(const std::vector<double>& values, std::span<double> outputs) {
    history_.push_back(values);
    const std::size_t rows = sapling_.table.rows;
    for (std::size_t k = 0; k < start_.size(); ++k) std::ranges::fill(outputs.subspan(k * rows, rows), start_[k]);
    sapling_.table.add_leaves(std::array{sapling_.tree(values, start_.size())}, outputs, workshop_);
  }

  const PredictorLayout& layout_;
  Workshop& workshop_;
  Sapling<Criterion> sapling_;
  std::vector<double> start_;
  bool has_logits_;
  std::vector<std::vector<double>> history_;
};

class ClassGrower final : public TreeGrower<ClassCounts> {
 public:
  ClassGrower(const PredictorLayout& layout, const Lesson& lesson, Workshop& workshop)
      : TreeGrower(layout, lesson, workshop, ClassCounts(lesson)) {}

  [[nodiscard]] bool wants_derivatives() const override { return false; }

  bool grow(Round round) override {
    if (!history_.empty()) return false;
    sapling_.measure();
    for (int level = 0; level < depth_of(layout_.options) && sapling_.deepen(); ++level) sapling_.measure();

    // Each leaf gets `smoothing` more rows, shared as the whole table's are after one more row shared equally.
    const std::vector<double>& all = sapling_.nodes[0].sums;
    const double smoothing = smoothing_of(layout_.options);
    const auto classes = static_cast<double>(all.size() - 1);
    std::vector<double> values;
    for (const auto& node : sapling_.nodes) {
      const auto log_p = [&](std::size_t k) {
        const double share = (all[1 + k] + 1 / classes) / (all[0] + 1);
        return std::log((node.sums[1 + k] + smoothing * share) / (node.sums[0] + smoothing));
      };
      for (std::size_t k = 0; k < start_.size(); ++k) {
        values.push_back((start_.size() == 1 && classes == 2 ? log_p(1) - log_p(0) : log_p(k)) - start_[k]);
      }
    }
    end_round(values, round.outputs);
    return false;
  }
};

/// Bounds the steps of one value. No loss is at hand to search along, and Newton's step can overshoot by far, as for a
/// rate much above its present estimate.
class Stride {
 public:
  explicit Stride(double limit) : limit_(limit) {}

  double take(double step) {
    if (step * last_ < 0) {
      limit_ = std::abs(last_) / 2;
    } else if (std::abs(last_) == limit_) {
      limit_ *= 1.5;
    }
    return last_ = std::clamp(step, -limit_, limit_);
  }

 private:
  double limit_;
  double last_ = 0;
};

class NewtonGrower final : public TreeGrower<NewtonGain> {
 public:
  NewtonGrower(const PredictorLayout& layout, const Lesson& lesson, Workshop& workshop)
      : TreeGrower(layout, lesson, workshop,
                   NewtonGain(lesson, static_cast<int>(layout.outputs.size()),
                              smoothing_of(layout.options) / (10 * layout.scale * layout.scale))),
        levels_left_(depth_of(layout.options)) {
    sapling_.criterion.values.assign(start_.size(), 0);
  }

  bool grow(Round round) override {
    sapling_.criterion.round = round;
    sapling_.measure();
    const bool has_split = levels_left_ > 0 && deepen();
    levels_left_ = has_split ? levels_left_ - 1 : 0;
    const double largest_step = step_leaves();
    end_round(sapling_.criterion.values, round.outputs);
    if (std::ssize(history_) == rounds_of(layout_.options) && largest_step > 1e-2) {
      workshop_.note("the leaves of a tree were still moving after its last round");
      workshop_.finish(Termination::iteration_limit);
    }
    return has_split || largest_step > 1e-5;
  }

 private:
  /// New leaves start from their parents' values.
  bool deepen() {
    const std::size_t known = sapling_.nodes.size();
    if (!sapling_.deepen()) return false;
    std::vector<double>& values = sapling_.criterion.values;
    for (std::size_t n = known; n < sapling_.nodes.size(); ++n) {
      for (std::size_t k = 0; k < start_.size(); ++k)
        values.push_back(values[sapling_.nodes[n].parent * start_.size() + k]);
    }
    sapling_.measure();
    return true;
  }

  /// Returns the largest step, in its leaf's standard errors.
  double step_leaves() {
    NewtonGain& gain = sapling_.criterion;
    strides_.resize(gain.values.size(), Stride(3 * layout_.scale));
    double largest = 0;
    for (int n = 0; n < std::ssize(sapling_.nodes); ++n) {
      const double* sums = sapling_.nodes[n].sums.data();
      for (int k = 0; k < gain.orders && sapling_.nodes[n].split < 0; ++k) {
        const double newton = gain.step(sums, n, k);
        if (!std::isfinite(newton)) throw Error("the density's derivatives are not finite in a leaf of the tree");
        const double step = strides_[n * gain.orders + k].take(newton);
        gain.values[n * gain.orders + k] += step;
        largest = std::max(largest, std::abs(step) * std::sqrt(gain.curvature(sums, k)));
      }
    }
    return largest;
  }

  int levels_left_;
  std::vector<Stride> strides_;  // like the values
};

}  // namespace

std::unique_ptr<Grower> tree_grower(const PredictorLayout& layout, const Lesson& lesson, Workshop& workshop) {
  if (predicts_classes(layout, lesson)) return std::make_unique<ClassGrower>(layout, lesson, workshop);
  return std::make_unique<NewtonGrower>(layout, lesson, workshop);
}

}  // namespace gdm::plugins
