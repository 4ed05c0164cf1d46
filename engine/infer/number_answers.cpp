#include "infer/number_answers.hpp"

#include <fmt/format.h>

#include "infer/inversion.hpp"
#include "infer/row_measure.hpp"

namespace gdm {
namespace {

/// One row's number as a mixture over the levels of its parents.
class Mixture {
 public:
  void add(double weight, int column, RowMeasure measure) {
    const auto [mean, variance] = measure.moments(column);
    parts_.push_back(
        {.weight = weight, .mean = mean, .variance = variance, .column = column, .measure = std::move(measure)});
  }
  [[nodiscard]] bool empty() const { return parts_.empty(); }

  [[nodiscard]] double mean() const {
    return average([](const Part& part) { return part.mean; });
  }
  [[nodiscard]] double sd() const {
    return std::sqrt(
        average([centre = mean()](const Part& part) { return part.variance + std::pow(part.mean - centre, 2); }));
  }
  [[nodiscard]] double quantile(double share, bool whole_numbers) const {
    const auto below = [&](double x) {
      return average([&](const Part& part) { return part.measure.probability(part.column, Interval{.upper = x}); });
    };
    const double spread = sd();
    if (spread == 0) return mean();
    const double step = std::isfinite(spread) ? spread : 1;
    double x = 0;
    return invert_probability(below, share, std::isfinite(mean()) ? mean() + 4 * (share - 0.5) * step : 0, step,
                              whole_numbers, x)
               ? x
               : missing_number;
  }

 private:
  struct Part {
    double weight, mean, variance;
    int column;
    RowMeasure measure;
  };

  template <class Figure>
  [[nodiscard]] double average(const Figure& figure) const {
    double sum = 0;
    double total = 0;
    for (const Part& part : parts_) {
      sum += part.weight * figure(part);
      total += part.weight;
    }
    return sum / total;
  }

  std::vector<Part> parts_;
};

}  // namespace

NumberPrediction predict_number(const Model& model, const Frame& frame, int target, Detail detail, Reporter& reporter) {
  const Variable& variable = model.variables[target];
  if (variable.info.kind != Kind::number)
    throw Error(
        fmt::format("'{}' is a set of counts, which cannot be predicted; choose another --target", variable.info.name));
  std::map<int, std::shared_ptr<const Distribution>> distributions;
  bool whole_numbers = true;
  for (const int f : model.factors_of(target)) {
    if (!model.factors[f].ignored) distributions[f] = completed_distribution(model, model.factors[f]);
    whole_numbers = whole_numbers && model.factors[f].density()->support() == count;
  }
  const auto arena = std::make_shared<Arena>();
  const auto column = [&](const std::string& name) {
    return std::make_shared<Column>(ColumnInfo{.name = name}, frame.rows, arena);
  };
  const std::array columns = {column(variable.info.name), column("sd"), column("lower"), column("upper")};
  const double constant = variable.extent.lowest == variable.extent.highest ? variable.extent.lowest : missing_number;

  const auto figures_of = [&](const Mixture& mixture) -> std::array<double, 4> {
    if (distributions.empty()) return {constant, 0 * constant, constant, constant};
    if (mixture.empty()) return {missing_number, missing_number, missing_number, missing_number};
    const bool takes_median = !std::isfinite(mixture.mean()) || (detail == Detail::typical_value && whole_numbers);
    const double centre = takes_median ? mixture.quantile(0.5, whole_numbers) : mixture.mean();
    if (detail != Detail::intervals) return {centre, missing_number, missing_number, missing_number};
    return {centre, mixture.sd(), mixture.quantile(0.025, whole_numbers), mixture.quantile(0.975, whole_numbers)};
  };
  answer(model, frame, {.need = Need::relative, .wanted = {target}}, reporter, [&](Inference& inference) {
    std::vector<Mixture> mixtures(inference.rows());
    for (const auto& [f, distribution] : distributions) {
      const Factor& factor = model.factors[f];
      const auto place = static_cast<int>(std::ranges::find(factor.children, target) - factor.children.begin());
      inference.feed(f, [&, &measured = *distribution](const Block& block, Groups groups) {
        for (const Group& group : groups) {
          for (int i = 0; i < group.size; ++i) {
            const int row = group.row(i);
            if (!block.columns[place].missing(row) || group.weight(row) < 1e-17 ||
                inference.log_density()[row] == -infinity)
              continue;
            std::vector<double> cells;
            for (const Cells& each : block.columns) cells.push_back(each.numbers[row]);
            mixtures[row].add(group.weight(row), place, RowMeasure(factor, measured, group.level, std::move(cells)));
          }
        }
      });
    }
    for (int row = 0; row < inference.rows(); ++row) {
      const std::array figures = figures_of(mixtures[row]);
      for (std::size_t c = 0; c < columns.size(); ++c)
        columns[c]->numbers(inference.block())[inference.offset() + row] = figures[c];
    }
  });
  for (const auto& each : columns) each->count_missing();
  return {.mean = columns[0], .sd = columns[1], .lower = columns[2], .upper = columns[3]};
}

}  // namespace gdm
