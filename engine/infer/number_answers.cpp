#include "infer/number_answers.hpp"

#include <numeric>

#include "infer/hidden_inputs.hpp"
#include "infer/mixture.hpp"

namespace gdm {
namespace {

using Figures = std::array<double, 4>;  // as in `NumberPrediction`

constexpr Figures no_figures = {missing_number, missing_number, missing_number, missing_number};
constexpr double tail = 0.025;

class NumberPredictor {
 public:
  NumberPredictor(const Model& model, const Frame& frame, int target, Detail detail)
      : model_(model),
        frame_(frame),
        target_(target),
        detail_(detail),
        question_{.need = Need::relative, .wanted = {target}},
        support_(model.factors[model.factors_of(target).at(0)].density()->support()) {
    for (const int f : model.factors_of(target)) {
      if (!model.factors[f].ignored) distributions_[f] = completed_distribution(model, model.factors[f]);
      if (model.factors[f].density()->support() != support_) support_ = real;
    }
    const auto arena = std::make_shared<Arena>();
    for (const std::string& name : {model.variables[target].info.name, {"sd"}, {"lower"}, {"upper"}})
      columns_.push_back(std::make_shared<Column>(ColumnInfo{.name = name}, frame.rows, arena));
  }

  NumberPrediction run(Reporter& reporter) {
    const HiddenInputs inputs(model_, question_);
    if (distributions_.empty()) {
      const Extent seen = model_.variables[target_].extent;
      const double constant = seen.lowest == seen.highest ? seen.lowest : missing_number;
      for (std::int64_t row = 0; row < frame_.rows; ++row) write(row, {constant, 0 * constant, constant, constant});
    } else if (inputs.any(frame_)) {
      predict_over_inputs(inputs, reporter);
    } else {
      answer(model_, frame_, question_, reporter, [&](Inference& inference) {
        std::array<std::int64_t, block_rows> owners{};
        std::iota(owners.begin(), owners.end(), 0);
        std::array<double, block_rows> shares{};
        shares.fill(1);
        Mixtures mixtures(inference.rows(), support_);
        add_run(inference, owners.data(), shares.data(), mixtures);
        write(mixtures, [&](std::int64_t row) { return inference.row(static_cast<int>(row)); });
      });
    }
    for (const auto& column : columns_) column->count_missing();
    return {.mean = columns_[0], .sd = columns_[1], .lower = columns_[2], .upper = columns_[3]};
  }

 private:
  /// Where the target is itself a hidden input, its grid is the answer. The other rows are mixtures over their nodes.
  void predict_over_inputs(const HiddenInputs& inputs, Reporter& reporter) {
    const std::vector<std::int64_t> hiding = inputs.rows_hiding(frame_, target_);
    inputs.for_grids(frame_, target_, hiding,
                     [&](std::int64_t row, const NumberGrid& grid) { write(row, figures_of(grid)); });
    std::vector<std::int64_t> others;
    for (std::int64_t row = 0; row < frame_.rows; ++row) {
      if (!frame_.columns[target_]->is_missing(row)) write(row, no_figures);
      if (frame_.columns[target_]->is_missing(row) && !std::ranges::binary_search(hiding, row)) others.push_back(row);
    }
    const std::int64_t together = model_.record.draws > 0 ? 1 : 64;
    for_blocks((std::ssize(others) + together - 1) / together, [&](Range range) {
      for (std::int64_t first = range.begin * together; first < range.end * together; first += together) {
        const auto rows = std::span(others).subspan(first, std::min(together, std::ssize(others) - first));
        const HiddenInputs::Nodes nodes = inputs.expand(gather_rows(frame_, rows), detail_ != Detail::mean);
        Mixtures mixtures(std::ssize(rows), support_);
        Inference inference(model_, nodes.frame, question_);
        for (std::int64_t block = 0; block < nodes.frame.blocks(); ++block)
          inference.run(block, [&] {
            add_run(inference, &nodes.owners[inference.row(0)], &nodes.shares[inference.row(0)], mixtures);
          });
        write(mixtures, [&](std::int64_t row) { return rows[row]; });
      }
    });
    ImpossibleRows impossible;
    for (std::int64_t row = 0; row < frame_.rows; ++row) {
      if (frame_.columns[target_]->is_missing(row) && std::isnan(columns_[0]->number(row)))
        impossible.merge({.count = 1, .first = row});
    }
    impossible.note(frame_, reporter);
  }

  void add_run(Inference& inference, const std::int64_t* owners, const double* shares, Mixtures& mixtures) const {
    std::array<double, block_rows> possible{};
    for (int row = 0; row < inference.rows(); ++row)
      possible[row] = inference.log_density()[row] > -infinity ? shares[row] : 0;
    for (const auto& entry : distributions_) {
      const Factor& factor = model_.factors[entry.first];
      const auto place = static_cast<int>(std::ranges::find(factor.children, target_) - factor.children.begin());
      inference.feed(entry.first, [&](const Block& block, Groups groups) {
        for (const Group& group : groups)
          mixtures.add(factor, entry.second, place, block, group, owners, possible.data());
      });
    }
  }

  [[nodiscard]] bool takes_median(double mean) const {
    return !std::isfinite(mean) || (detail_ == Detail::typical_value && support_ == count);
  }

  [[nodiscard]] Figures figures_of(const NumberGrid& grid) const {
    if (grid.log_mass() == -infinity) return no_figures;
    const std::vector<NumberGrid::Node> nodes = grid.nodes(0);
    double mean = 0;
    double variance = 0;
    for (const auto [x, share] : nodes) mean += share * x;
    for (const auto [x, share] : nodes) variance += share * (x - mean) * (x - mean);
    return {takes_median(mean) ? grid.quantile(0.5) : mean, std::sqrt(variance), grid.quantile(tail),
            grid.quantile(1 - tail)};
  }

  void write(const Mixtures& mixtures, const std::function<std::int64_t(std::int64_t)>& row_of) {
    const Mixtures::Moments moments = mixtures.moments();
    const auto with_intervals = [&](std::int64_t /*row*/) { return detail_ == Detail::intervals; };
    const std::vector<double> medians =
        mixtures.quantiles(0.5, moments, [&](std::int64_t row) { return takes_median(moments.means[row]); });
    const std::vector<double> lower = mixtures.quantiles(tail, moments, with_intervals);
    const std::vector<double> upper = mixtures.quantiles(1 - tail, moments, with_intervals);
    for (std::int64_t row = 0; row < std::ssize(medians); ++row)
      write(row_of(row), {takes_median(moments.means[row]) ? medians[row] : moments.means[row], moments.sds[row],
                          lower[row], upper[row]});
  }

  void write(std::int64_t row, const Figures& figures) {
    for (std::size_t c = 0; c < figures.size(); ++c) columns_[c]->numbers(0)[row] = figures[c];
  }

  const Model& model_;
  const Frame& frame_;
  int target_;
  Detail detail_;
  Question question_;
  Domain support_;
  std::map<int, std::shared_ptr<const Distribution>> distributions_;  // by factor
  std::vector<std::shared_ptr<Column>> columns_;
};

}  // namespace

NumberPrediction predict_number(const Model& model, const Frame& frame, int target, Detail detail, Reporter& reporter) {
  return NumberPredictor(model, frame, target, detail).run(reporter);
}

}  // namespace gdm
