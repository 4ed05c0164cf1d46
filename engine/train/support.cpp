#include "train/support.hpp"

#include <fmt/format.h>

#include <gdm/moments.hpp>

#include "data/text.hpp"
#include "dsl/suggest.hpp"
#include "infer/inference.hpp"

namespace gdm {
namespace {

[[noreturn]] void fail(const Model& model, const Frame& frame, const Factor& factor, int child, std::int64_t row,
                       std::string_view rule) {
  const Column& column = *frame.columns[child];
  const std::string cell = column.info.kind == Kind::number     ? fmt::format("{}", column.number(row))
                           : column.info.kind == Kind::category ? quote(column.info.levels[column.code(row)])
                                                                : "this cell";
  throw Error(
      fmt::format("{}: column '{}': {} is outside the support of '{}', {}; correct the cell, or choose another density",
                  frame.place(row), model.variables[child].info.name, cell, factor.density().name(), rule));
}

bool is_bounded(const Model& model, const Factor& factor) {
  return model.variables[factor.children[0]].info.kind == Kind::number && factor.density()->support() != real &&
         factor.density()->support() != any_domain;
}

/// Whatever its parents, a cell must be inside the support of one of its column's densities.
void check_any_density(const Model& model, const Frame& frame, int child, const std::vector<const Factor*>& factors,
                       std::int64_t block) {
  const double* x = frame.columns[child]->blocks[block].numbers;
  const int rows = rows_in_block(frame.rows, block);
  const Domain first = factors[0]->density()->support();
  if (all_inside(first, x, rows)) return;
  for (int row = 0; row < rows; ++row) {
    const auto holds = [&](const Factor* factor) { return contains(factor->density()->support(), x[row]); };
    if (std::isnan(x[row]) || std::ranges::any_of(factors, holds)) continue;
    fail(model, frame, *factors[0], child, block * block_rows + row,
         fmt::format("which needs a value that is {}", describe(first)));
  }
}

/// Where its parents are observed, a cell must be possible under the density that they select.
void check_own_density(const Model& model, const Inference& inference, const Frame& frame, const Factor& factor,
                       const Block& block, Groups groups) {
  std::array<double, block_rows> scores{};
  if (factor.distribution) {
    blaming(factor.density().name(),
            [&] { factor.distribution->score(block, groups, {.data = scores.data()}, Need::absolute); });
  }
  const Domain support = is_bounded(model, factor) ? factor.density()->support() : real;
  for (const Group& group : groups) {
    for (int i = 0; i < group.size; ++i) {
      const int row = group.row(i);
      if (support != real && !block.columns[0].missing(row) && !contains(support, block.columns[0].numbers[row])) {
        fail(model, frame, factor, factor.children[0], inference.row(row),
             fmt::format("which needs a value that is {}", describe(support)));
      }
      if (scores[row] == -infinity)
        fail(model, frame, factor, factor.children[0], inference.row(row), "with the values that the model fixes");
    }
  }
}

}  // namespace

void check_support(const Model& model, const Frame& frame) {
  std::map<int, std::vector<const Factor*>> densities;
  std::vector<int> selected;
  for (int f = 0; f < std::ssize(model.factors); ++f) {
    const Factor& factor = model.factors[f];
    for (const int child : factor.children) densities[child].push_back(&factor);
    if ((factor.distribution && !factor.line->is_field()) ||
        (is_bounded(model, factor) && !factor.combinations.empty()))
      selected.push_back(f);
  }
  std::erase_if(densities, [&](const auto& entry) {
    // An interval holds a column if it holds both ends, which the reader has noted.
    const Extent extent = frame.columns[entry.first]->extent;
    const Domain support = entry.second[0]->density()->support();
    if (support != count && contains(support, extent.lowest) && contains(support, extent.highest)) return true;
    return !std::ranges::all_of(entry.second, [&](const Factor* factor) { return is_bounded(model, *factor); });
  });
  if (densities.empty() && selected.empty()) return;
  for_blocks(frame.blocks(), [&](Range range) {
    Inference inference(model, frame, {.goal = Question::Goal::groups});
    for (std::int64_t block = range.begin; block < range.end; ++block) {
      for (const auto& [child, factors] : densities) check_any_density(model, frame, child, factors, block);
      inference.run(block, [&] {
        for (const int f : selected) {
          inference.feed(f, [&](const Block& columns, Groups groups) {
            check_own_density(model, inference, frame, model.factors[f], columns, groups);
          });
        }
      });
    }
  });
}

}  // namespace gdm
