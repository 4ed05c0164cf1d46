#include "infer/novelty.hpp"

#include "infer/answers.hpp"
#include "infer/draws.hpp"

namespace gdm {
namespace {

constexpr std::int64_t draws_in_all = 20'000'000;
constexpr std::int64_t fewest_draws = 256;
constexpr std::int64_t most_draws = 20'000;

/// Rows that can share their draws have the same key.
std::string key_of(const Frame& frame, const std::vector<int>& used, const std::set<int>& held, std::int64_t row) {
  std::string key;
  for (const int id : used) {
    const Column& column = *frame.columns[id];
    key += column.is_missing(row) ? '0' : '1';
    if (!held.contains(id)) continue;
    if (column.info.kind == Kind::counts) throw Error("--novelty cannot hold a set of counts fixed; score without it");
    const double value = column.info.kind == Kind::number ? column.number(row) : column.code(row);
    key.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  return key;
}

}  // namespace

ColumnPtr score_given(const Model& model, const Frame& frame, const std::set<int>& given, Reporter& reporter) {
  ColumnPtr joint = score_rows(model, frame, reporter);
  if (given.empty()) return joint;
  std::set<int> rest;
  for (const int id : model.used()) {
    if (model.variables[id].modelled && !given.contains(id)) rest.insert(id);
  }
  Reporter silent;
  const ColumnPtr marginal = score_rows(model, without(frame, rest), silent);
  const auto conditional = std::make_shared<Column>(joint->info, frame.rows);
  for (std::int64_t row = 0; row < frame.rows; ++row) {
    conditional->numbers(0)[row] =
        joint->number(row) == -infinity ? -infinity : joint->number(row) - marginal->number(row);
  }
  return conditional;
}

ColumnPtr novelty_of(const Model& model, const Frame& frame, const std::set<int>& given, const Column& scores,
                     std::uint64_t seed) {
  if (model.ties_rows())
    throw Error("--novelty compares rows with draws one by one, which a sequence's rows are not; score without it");
  const std::vector<int> used = model.used();
  std::set<int> held = given;
  for (const int id : model.inputs()) held.insert(id);
  const auto novelty = std::make_shared<Column>(ColumnInfo{.name = "novelty"}, frame.rows);
  std::map<std::string, std::vector<std::int64_t>> alike;
  for (std::int64_t row = 0; row < frame.rows; ++row) {
    novelty->numbers(0)[row] = 1;
    if (scores.number(row) > -infinity) alike[key_of(frame, used, held, row)].push_back(row);
  }

  const std::int64_t draws =
      std::clamp(draws_in_all / std::max<std::int64_t>(std::ssize(alike), 1), fewest_draws, most_draws);
  const dsl::Source no_conditions;
  Reporter silent;
  for (const auto& [key, rows] : alike) {
    Frame drawn = blank_frame(model, draws);
    std::set<int> absent;
    for (const int id : used) {
      const Column& column = *frame.columns[id];
      if (column.is_missing(rows[0]) && model.variables[id].modelled) absent.insert(id);
      if (!held.contains(id)) continue;
      drawn.columns[id] = constant_column(
          column.info, draws, column.info.kind == Kind::number ? column.number(rows[0]) : column.code(rows[0]));
    }
    const ColumnPtr own = score_given(
        model, without(draw_rows(model, drawn, Evidence(model, no_conditions), seed, silent), absent), given, silent);
    std::vector<double> sorted(own->blocks[0].numbers, own->blocks[0].numbers + draws);
    std::ranges::sort(sorted);
    for (const std::int64_t row : rows) {
      const double score = scores.number(row);
      const auto higher =
          sorted.end() - std::ranges::upper_bound(sorted, score + 1e-10 * (1 + std::abs(score)));  // not by rounding
      novelty->numbers(0)[row] = static_cast<double>(higher) / static_cast<double>(draws);
    }
  }
  return novelty;
}

}  // namespace gdm
