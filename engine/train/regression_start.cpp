#include "train/regression_start.hpp"

#include <fmt/format.h>

#include "dsl/suggest.hpp"
#include "train/learner.hpp"

namespace gdm {
namespace {

struct LevelsSeen final : Accumulator {
  explicit LevelsSeen(int levels) : seen(levels - unseen_code) {}
  void add(const Block& block, const Group& rows) override {
    for (int i = 0; i < rows.size; ++i) seen[block.columns[0].codes[rows.row(i)] - unseen_code] = 1;
  }
  void merge(Accumulator& later) override {
    std::ranges::transform(seen, static_cast<LevelsSeen&>(later).seen, seen.begin(), std::bit_or());
  }
  std::vector<int> seen;
};

struct Gathered final : Accumulator {
  Gathered(const Estimating& density, const Layout& layout, const Values& values)
      : statistics(density.statistics(layout, values, nullptr)) {}
  void add(const Block& block, const Group& rows) override {
    if (rows.size > 0) statistics->add(block, {&rows, 1});
  }
  void merge(Accumulator& later) override { statistics->merge(*static_cast<Gathered&>(later).statistics); }
  std::unique_ptr<Statistics> statistics;
};

double highest(const Frame& frame, int variable) {
  Extent extent;
  for (std::int64_t block = 0; block < frame.blocks(); ++block)
    extent.add(frame.columns[variable]->blocks[block].numbers, rows_in_block(frame.rows, block));
  return extent.highest;
}

std::map<int, std::vector<std::string>> absent_levels(const Model& model, const Frame& frame, const Factor& factor) {
  const Variable& response = model.variables[factor.children[0]];
  std::map<int, std::vector<std::string>> absent;
  if (response.info.kind != Kind::category || response.origin == Variable::Origin::latent) return absent;
  for (int level = 0; level < factor.layout.levels; ++level) {
    const FrameRows rows(frame, factor.children, rows_of(model, frame, factor, level));
    const std::vector<int> seen = rows.reduce<LevelsSeen>(1, response.levels()).seen;
    for (int code = 0; code < response.levels(); ++code) {
      if (seen[code - unseen_code] == 0) absent[level].push_back(response.info.levels[code]);
    }
  }
  return absent;
}

/// A parameter that a column gives is held at a typical value, or a count at one that allows every row.
Values marginal_values(const Frame& frame, const Factor& factor) {
  Values values = factor.values;
  for (Value& value : values) {
    if (value.role != Role::fixed)
      value = {.role = Role::learned, .size = value.size, .numbers = std::vector<double>(value.size, missing_number)};
  }
  for (std::size_t o = 0; o < factor.offset_means.size(); ++o) {
    const int p = factor.line->offsets[o].parameter;
    if (!factor.line->formulas[p]->direct) continue;
    const bool is_count = factor.line->parameters()[p].domain == count;
    values[p].role = Role::fixed;
    std::ranges::fill(values[p].numbers,
                      is_count ? std::max(highest(frame, factor.offsets()[o]), highest(frame, factor.children[0]))
                               : factor.offset_means[o]);
  }
  return values;
}

}  // namespace

FrameRows::Filter rows_of(const Model& model, const Frame& frame, const Factor& factor, int level) {
  std::vector<int> required;
  if (factor.children.size() == 1 && !model.variables[factor.children[0]].parent) required = factor.children;
  std::ranges::copy_if(factor.inputs, std::back_inserter(required), [&](int input) {
    return std::ranges::any_of(model.origins(input), [&](int id) { return model.variables[id].modelled; });
  });
  std::erase_if(required, [&](int id) { return frame.columns[id]->missing == 0; });
  const std::vector<int> levels = level < 0 && factor.layout.levels > 1
                                      ? std::vector<int>()
                                      : model.parent_levels(factor, factor.combination(std::max(level, 0)));
  if (required.empty() && levels.empty()) return {};
  return [&frame, &factor, required, levels](std::int64_t block, std::span<bool> counts) {
    for (const int id : required) {
      for (int row = 0; row < std::ssize(counts); ++row)
        counts[row] = counts[row] && !frame.columns[id]->blocks[block].missing(row);
    }
    for (std::size_t p = 0; p < levels.size(); ++p) {
      const std::int32_t* codes = frame.columns[factor.parents[p]]->blocks[block].codes;
      for (int row = 0; row < std::ssize(counts); ++row)
        counts[row] = counts[row] && (codes[row] < 0 || codes[row] == levels[p]);
    }
  };
}

RegressionStart start_regression(const Model& model, const Frame& frame, Factor& factor) {
  const Variable& response = model.variables[factor.children[0]];
  factor.offset_means.clear();
  for (const int offset : factor.offsets()) {
    if (frame.rows > 0) factor.offset_means.push_back(moments_of(frame, offset).mean());
  }
  RegressionStart start{
      .values = marginal_values(frame, factor), .scales = column_scales(frame, factor), .absent_levels = {}};
  if (frame.rows > 0) start.absent_levels = absent_levels(model, frame, factor);
  const bool has_priors = !factor.line->written_priors().empty();
  const bool needs_all = factor.parents.empty() && factor.line->learns() && !has_priors && !start.absent_levels.empty();
  const auto seen = response.levels() - (needs_all ? std::ssize(start.absent_levels[0]) : 0);
  if (response.info.kind == Kind::category && seen < 2) {
    model.spec->fail(response.span, fmt::format("'{}' has only one level in the training rows", response.info.name),
                     "a classifier needs rows of at least two levels");
  }
  const auto* estimating = factor.density().as<Estimating>();
  const auto is_fixed = [](const Value& value) { return value.role == Role::fixed; };
  if (estimating == nullptr || frame.rows == 0 || std::ranges::all_of(start.values, is_fixed)) return start;

  Layout layout = factor.layout;
  layout.levels = 1;
  Estimate estimate;
  const std::string names = dsl::list_names(model.names(factor.children), 6);
  pointing_at(
      model.spec->program.source, factor.line->density,
      [&] {
        const FrameRows rows(frame, factor.children, rows_of(model, frame, factor, -1));
        const Values before = start.values;
        rows.reduce<Gathered>(1, *estimating, layout, before).statistics->estimate(start.values, estimate);
      },
      fmt::format("cannot fit {}: ", names));
  if (estimate.status == Estimate::Status::start && start.scales.size() == 1 && factor.density()->support() == real)
    start.scales = {estimate.scale};
  for (const Finding& finding : estimate.findings) {
    const bool is_empty = finding.what == Finding::What::empty_column;
    if (response.info.kind != Kind::number || has_priors ||
        !(is_empty || finding.what == Finding::What::constant_column))
      continue;
    model.spec->fail(response.span,
                     fmt::format("'{}' is {} in the training rows, so there is nothing to regress",
                                 model.variables[factor.children[std::max(finding.column, 0)]].info.name,
                                 is_empty ? "empty" : "constant"),
                     "check the column, or give the parameters priors");
  }
  return start;
}

}  // namespace gdm
