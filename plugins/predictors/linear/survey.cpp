#include "survey.hpp"

#include <gdm/block_cholesky.hpp>
#include <gdm/copies.hpp>
#include <gdm/moments.hpp>
#include <numeric>

#include "gram.hpp"
#include "whitening.hpp"

namespace gdm::plugins {
namespace {

using Use = Survey::Use;
using What = Finding::What;

constexpr int widest_copy_search = 2500;  // features; past it only the numbers are searched

struct InputSums {
  Moments moments;
  double lowest = infinity;
  double highest = -infinity;
  std::vector<double> totals;  // by level, from `unseen_code` for a category
  std::vector<double> squares;
  std::vector<double> rows;  // by level of a set of counts: the weight of the rows that have it
};

class InputScan final : public Accumulator {
 public:
  explicit InputScan(const std::vector<ColumnInfo>& columns) : inputs(columns.size()) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].kind == Kind::category) inputs[i].totals.resize(columns[i].levels.size() - unseen_code);
      if (columns[i].kind == Kind::counts)
        inputs[i].rows = inputs[i].squares = inputs[i].totals = std::vector<double>(columns[i].levels.size());
    }
  }

  void add(const Block& block, const Group& rows) override {
    for (int i = 0; i < rows.size; ++i) weight += rows.weight(rows.row(i));
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Cells& cells = block.columns[i];
      if (cells.starts != nullptr) {
        add_counts(inputs[i], cells, rows);
      } else if (cells.codes != nullptr) {
        for (int m = 0; m < rows.size; ++m)
          inputs[i].totals[cells.codes[rows.row(m)] - unseen_code] += rows.weight(rows.row(m));
      } else {
        add_numbers(inputs[i], PresentCells(cells, rows));
      }
    }
  }

  void merge(Accumulator& later) override {
    const auto& other = static_cast<InputScan&>(later);
    weight += other.weight;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      InputSums& sums = inputs[i];
      sums.moments.merge(other.inputs[i].moments);
      sums.lowest = std::min(sums.lowest, other.inputs[i].lowest);
      sums.highest = std::max(sums.highest, other.inputs[i].highest);
      std::ranges::transform(sums.totals, other.inputs[i].totals, sums.totals.begin(), std::plus());
      std::ranges::transform(sums.squares, other.inputs[i].squares, sums.squares.begin(), std::plus());
      std::ranges::transform(sums.rows, other.inputs[i].rows, sums.rows.begin(), std::plus());
    }
  }

  std::vector<InputSums> inputs;
  double weight = 0;

 private:
  static void add_numbers(InputSums& sums, const PresentCells& cells) {
    if (cells.size == 0) return;
    const Eigen::Map<const Eigen::ArrayXd> x(cells.x, cells.size);
    sums.lowest = std::min(sums.lowest, x.minCoeff());
    sums.highest = std::max(sums.highest, x.maxCoeff());
    sums.moments.add(cells.x, cells.weights, cells.size);
  }

  static void add_counts(InputSums& sums, const Cells& cells, const Group& rows) {
    for (int m = 0; m < rows.size; ++m) {
      const int row = rows.row(m);
      for (auto e = cells.starts[row]; e < cells.starts[row + 1]; ++e) {
        sums.rows[cells.codes[e]] += rows.weight(row);
        sums.totals[cells.codes[e]] += rows.weight(row) * cells.numbers[e];
        sums.squares[cells.codes[e]] += rows.weight(row) * cells.numbers[e] * cells.numbers[e];
      }
    }
  }
};

class GramScan final : public Accumulator {
 public:
  GramScan(const Design& design, int width) : gram(design, width), design_(design), scratch_(design.dense) {}

  void add(const Block& block, const Group& rows) override {
    std::array<double, block_rows> weights{};
    for (int i = 0; i < rows.size; ++i) weights[rows.row(i)] = rows.weight(rows.row(i));
    block_.load(design_, block);
    gram.add(block_, weights.data(), scratch_.panel());
  }
  void merge(Accumulator& later) override { gram.merge(static_cast<GramScan&>(later).gram); }

  Gram gram;

 private:
  const Design& design_;
  DesignBlock block_;
  PanelStore scratch_;
};

class Surveyor {
 public:
  Surveyor(Survey& survey, const PredictorLayout& layout, const Rows& rows, std::set<Finding>& findings)
      : survey_(survey),
        layout_(layout),
        rows_(rows),
        findings_(findings),
        scan_(rows.reduce<InputScan>(1, layout.inputs)),
        has_prior_(layout.settings[weights_parameter].has_prior),
        has_intercept_(!layout.settings[intercept_parameter].fixed) {}

  void run() {
    // Centring moves the intercept, which must keep its meaning if the model says anything about it.
    const bool centred = has_intercept_ && !layout_.settings[intercept_parameter].has_prior &&
                         layout_.intercept != PredictorLayout::Intercept::elsewhere;
    std::vector<Design::Input> inputs;
    for (const InputSums& sums : scan_.inputs) {
      const double mean = sums.moments.mean();
      const double present = sums.moments.weight();
      const std::optional<Constant>& fixed = layout_.settings[weights_parameter].fixed;
      const bool flag_is_fixed =
          fixed && std::ranges::count(fixed->items, missing_term(layout_.inputs[inputs.size()]), &Constant::key) > 0;
      inputs.push_back({.centre = centred ? mean : 0,
                        .mean = mean,
                        .gaps = flag_is_fixed || (present > 0 && present < scan_.weight * (1 - 1e-12))});
    }
    survey_.design = Design(layout_.inputs, inputs);
    survey_.features.resize(survey_.design.features);
    survey_.weights = fixed_weights(layout_, survey_.design);
    for (std::size_t f = 0; f < survey_.features.size(); ++f) {
      if (!std::isnan(survey_.weights[f * layout_.outputs.size()])) survey_.features[f].use = Use::fixed;
    }
    std::ranges::replace_if(survey_.weights, [](double weight) { return std::isnan(weight); }, 0.0);
    if (layout_.intercept != PredictorLayout::Intercept::own) survey_.features[0].use = Use::zero;
    needs_baseline_ = has_intercept_;
    for (int i = 0; i < std::ssize(inputs); ++i)
      layout_.inputs[i].kind == Kind::number ? describe_number(i) : describe_levels(i);
    if (!has_prior_) drop_copies();
  }

 private:
  /// Describes a feature that is 0 in most rows, from its sum and its sum of squares.
  void describe_sparse(int feature, int input, double total, double squares) {
    Survey::FeatureInfo& info = survey_.features[feature];
    info.input = input;
    info.total = total;
    if (squares == 0 && info.use == Use::learned) info.use = Use::unseen;
    const double mean_square = squares / scan_.weight;
    if (squares > 0)
      info.sd = std::sqrt(std::max(mean_square - std::pow(total / scan_.weight, 2), 1e-12 * mean_square));
  }

  void describe_number(int i) {
    const Design::Input& input = survey_.design.inputs[i];
    const InputSums& sums = scan_.inputs[i];
    const double absent = scan_.weight - sums.moments.weight();
    if (input.gaps) describe_sparse(input.first + 1, i, absent, absent);
    Survey::FeatureInfo& info = survey_.features[input.first];
    info.input = i;
    if (!std::isfinite(sums.moments.variance())) {
      throw ArgumentError({}, "the numbers of '" + layout_.inputs[i].name + "' are too large to square",
                          "rescale them");
    }
    info.sd = sums.moments.weight() > 0 ? std::sqrt(sums.moments.variance() * sums.moments.weight() / scan_.weight) : 0;
    info.scale = std::hypot(info.sd, input.mean - input.centre);
    info.largest = std::max(sums.highest - input.centre, input.centre - sums.lowest);
    if (info.use == Use::fixed || (has_intercept_ ? info.sd : info.scale) > 0) return;
    info.use = Use::zero;
    findings_.insert({.what = sums.moments.weight() > 0 ? What::constant_column : What::empty_column, .column = i});
  }

  void describe_levels(int i) {
    const Design::Input& input = survey_.design.inputs[i];
    const InputSums& sums = scan_.inputs[i];
    for (int l = 0; l < input.size; ++l) {
      describe_sparse(input.first + l, i, sums.totals[l],
                      input.kind == Kind::counts ? sums.squares[l] : sums.totals[l]);
      Survey::FeatureInfo& info = survey_.features[input.first + l];
      if (input.kind == Kind::counts && sums.squares[l] > 0)
        info.largest = info.scale = std::sqrt(sums.squares[l] / sums.rows[l]);
    }
    if (input.kind == Kind::counts) return;
    const bool constant =
        std::ranges::count_if(sums.totals, [](double total) { return total > 0; }) == 1 && has_intercept_;
    if (constant)
      findings_.insert({.what = sums.totals[empty_code - unseen_code] > 0 ? What::empty_column : What::constant_column,
                        .column = i});
    if ((has_prior_ && !constant) || !std::exchange(needs_baseline_, true)) return;
    // The first level is the baseline, and the empty cell comes last.
    const auto levels = static_cast<int>(layout_.inputs[i].levels.size());
    for (int level = 0; level <= levels; ++level) {
      Use& use = survey_.features[input.feature_of(level < levels ? level : empty_code)].use;
      if (use == Use::unseen) continue;
      if (use == Use::learned) use = Use::zero;
      return;
    }
  }

  /// The features that are still to be learned, of the first `width`, in the order in which they give way to copies.
  [[nodiscard]] std::vector<int> candidates(int width) const {
    std::vector<int> order;
    for (int f = 1; f < width; ++f) {
      if (survey_.features[f].use == Use::learned) order.push_back(f);
    }
    std::ranges::stable_sort(order, {}, [&](int f) { return column_of(f).precedence; });
    return order;
  }

  [[nodiscard]] const ColumnInfo& column_of(int feature) const {
    return layout_.inputs[survey_.features[feature].input];
  }

  [[nodiscard]] Eigen::MatrixXd covariance(const Gram& gram, const std::vector<int>& order) const {
    return Eigen::MatrixXd::NullaryExpr(std::ssize(order), std::ssize(order), [&](Eigen::Index a, Eigen::Index b) {
      return gram(order[a], order[b]) - (has_intercept_ ? gram(order[a], 0) * (gram(order[b], 0) / gram(0, 0)) : 0);
    });
  }

  void drop_copies() {
    const Design& design = survey_.design;
    const int width = design.features <= widest_copy_search ? design.features : design.dense;
    const std::vector<int> order = candidates(width);
    if (order.size() < 2) return;
    // Features that are independent on some rows are independent on all.
    if (const int every = sampling_interval(rows_.count(), width); every > 1) {
      if (!is_ill_conditioned(covariance(rows_.reduce<GramScan>(every, design, width).gram, order))) return;
    }
    const Gram gram = rows_.reduce<GramScan>(1, design, width).gram;
    const std::vector<bool> copied = find_copies(covariance(gram, order), scan_.weight);
    const bool may_whiten = !layout_.separated && scan_.weight >= design.dense;
    for (std::size_t a = 0; a < order.size(); ++a) {
      if (copied[a] && !(may_whiten && order[a] < design.dense && column_of(order[a]).computed)) drop(order[a]);
    }
    const std::vector<int> left = candidates(width);
    const auto suspects = std::ranges::count(copied, true) - (std::ssize(order) - std::ssize(left));
    if (may_whiten && (suspects > 0 || is_ill_conditioned(covariance(gram, candidates(design.dense))))) whiten(width);
  }

  /// A computed column, such as a power, can be told from a copy down to the rounding of its own size.
  void whiten(int width) {
    Design& design = survey_.design;
    Factorisation factor(design, rows_, candidates(design.dense), has_intercept_);
    for (std::size_t place = 0; place < factor.features().size();) {
      const int feature = factor.features()[place];
      const Survey::FeatureInfo& info = survey_.features[feature];
      if (factor.residual(place) > 1e-12 * std::hypot(info.sd, design.inputs[info.input].mean)) {
        ++place;
      } else {
        drop(feature);
        factor.remove(place);
      }
    }
    design.basis = factor.basis(design.dense);
    if (const std::vector<int> order = candidates(width); width > design.dense && order.size() > 1) {
      const std::vector<bool> copied =
          find_copies(covariance(rows_.reduce<GramScan>(1, design, width).gram, order), scan_.weight);
      for (std::size_t a = 0; a < order.size(); ++a) {
        if (copied[a]) drop(order[a]);
        if (copied[a] && order[a] < design.dense)
          factor.remove(std::ranges::find(factor.features(), order[a]) - factor.features().begin());
      }
      design.basis = factor.basis(design.dense);
    }
    for (const int feature : factor.features()) {
      Survey::FeatureInfo& info = survey_.features[feature];
      info.largest /= info.scale;
      info.sd = info.scale = 1;
    }
  }

  void drop(int feature) {
    const int i = survey_.features[feature].input;
    const Design::Input& input = survey_.design.inputs[i];
    survey_.features[feature].use = Use::zero;
    if (input.kind == Kind::number) {
      if (feature == input.first) findings_.insert({.what = What::copied_column, .column = i});
      return;
    }
    const int level = feature - input.feature_of(0);
    findings_.insert({.what = What::copied_level,
                      .column = i,
                      .level = level >= 0 ? level : static_cast<int>(layout_.inputs[i].levels.size())});
  }

  Survey& survey_;
  const PredictorLayout& layout_;
  const Rows& rows_;
  std::set<Finding>& findings_;
  InputScan scan_;
  bool has_prior_;
  bool has_intercept_;
  bool needs_baseline_ = true;  // without an intercept the first category keeps all its levels
};

}  // namespace

Survey::Survey(const PredictorLayout& layout, const Rows& rows, std::set<Finding>& findings) : design({}, {}) {
  Surveyor(*this, layout, rows, findings).run();
}

}  // namespace gdm::plugins
