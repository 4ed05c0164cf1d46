#include "study/decisions.hpp"

#include <fmt/format.h>

#include "data/levels.hpp"
#include "dsl/suggest.hpp"

namespace gdm {
namespace {

int code_of(const ColumnInfo& target, const std::string& level, std::string_view place) {
  const int code = match_levels({level}, target.levels)[0];
  if (code >= 0) return code;
  throw Error(fmt::format("{}: '{}' has no level '{}'; {}", place, target.name, level,
                          dsl::suggest(level, target.levels, "levels")));
}

/// A regression has no marginal of its own, so its prior is that of its training rows.
std::vector<double> own_prior(const Model& model, int target) {
  if (!model.variables[target].shares.empty()) return model.variables[target].shares;
  if (model.factors[model.factors_of(target).at(0)].is_regression())
    throw Error("--prior needs the training shares, which only a fitted file has");
  Reporter silent;
  std::vector<double> prior;
  for (const ColumnPtr& p : classify_rows(model, blank_frame(model, 1), target, silent).by_level)
    prior.push_back(p->number(0));
  return prior;
}

}  // namespace

Costs::Costs(const ColumnInfo& target, Dataset* table) {
  if (table == nullptr) return;
  if (!table->has("actual") || !table->has("predicted") || !table->has("cost")) {
    throw Error(fmt::format("{}: a table of costs needs the columns actual, predicted and cost", table->name()));
  }
  table->load({{"actual", Kind::text}, {"predicted", Kind::text}, {"cost", Kind::number}});
  for (std::int64_t row = 0; row < table->rows(); ++row) {
    const auto code = [&](const char* column) {
      return code_of(target, std::string(table->column(column, Kind::text)->text(row)), table->place(row));
    };
    const double cost = table->column("cost", Kind::number)->number(row);
    if (std::isnan(cost)) throw Error(table->place(row) + ": the cost is missing; give a number");
    if (!listed_.try_emplace({code("actual"), code("predicted")}, cost).second)
      throw Error(table->place(row) + ": this pair already has a cost; remove one");
  }
}

double Costs::operator()(int actual, int predicted) const {
  const auto found = listed_.find({actual, predicted});
  return found != listed_.end() ? found->second : actual == predicted ? 0 : 1;
}

std::vector<double> prior_tilts(const Model& model, int target, const Decision& decision) {
  if (decision.prior.empty()) return {};
  const ColumnInfo& info = model.variables[target].info;
  const std::vector<double> own = own_prior(model, target);
  std::vector<double> tilts(own.size(), missing_number);
  double rest = 1;
  double own_rest = 1;
  for (const auto& [level, p] : decision.prior) {
    const int code = code_of(info, level, "--prior");
    if (!std::isnan(tilts[code])) throw Error(fmt::format("--prior: '{}' is given twice", level));
    if (p > 0 && own[code] == 0)
      throw Error(fmt::format("--prior: the model holds '{}' impossible, so it can have no other prior", level));
    tilts[code] = p > 0 ? std::log(p / own[code]) : -infinity;
    rest -= p;
    own_rest -= own[code];
  }
  if (rest < -1e-6 || (rest > 1e-6 && own_rest < 1e-12))
    throw Error(fmt::format("--prior: the probabilities must sum to 1, but sum to {:.7g}", 1 - rest));
  std::ranges::replace_if(
      tilts, [](double tilt) { return std::isnan(tilt); }, rest > 1e-12 ? std::log(rest / own_rest) : -infinity);
  return tilts;
}

ClassProbabilities decide(const Model& model, const Frame& frame, int target, const Decision& decision,
                          Reporter& reporter) {
  const Costs costs(model.variables[target].info, decision.costs);
  ClassProbabilities result = classify_rows(model, frame, target, reporter, prior_tilts(model, target, decision));
  if (decision.costs == nullptr && !decision.abstain) return result;
  const int levels = model.variables[target].levels();
  std::vector<double> table;
  for (int pair = 0; pair < levels * levels && decision.costs != nullptr; ++pair)
    table.push_back(costs(pair % levels, pair / levels));
  for_blocks(frame.blocks(), [&](Range range) {
    for (std::int64_t row = range.begin * block_rows; row < std::min(range.end * block_rows, frame.rows); ++row) {
      std::int32_t& label = result.label->codes(0)[row];
      if (label < 0) continue;
      double least = infinity;
      for (int predicted = 0; predicted < levels && !table.empty(); ++predicted) {
        double expected = 0;
        for (int actual = 0; actual < levels; ++actual)
          expected += table[predicted * levels + actual] * result.by_level[actual]->number(row);
        if (expected < least) least = expected, label = predicted;
      }
      const auto reaches = [&](const ColumnPtr& p) { return p->number(row) >= decision.abstain.value_or(0); };
      if (std::ranges::none_of(result.by_level, reaches)) label = empty_code;
    }
  });
  result.label->count_missing();
  return result;
}

}  // namespace gdm
