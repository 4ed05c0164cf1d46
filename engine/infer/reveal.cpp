#include "infer/reveal.hpp"

#include <gdm/insight.hpp>

#include "infer/answers.hpp"

namespace gdm {

std::vector<int> revealing_factors(const Model& model) {
  std::vector<int> factors;
  for (int f = 0; f < std::ssize(model.factors); ++f) {
    if (dynamic_cast<const Revealing*>(model.factors[f].distribution.get()) != nullptr) factors.push_back(f);
  }
  return factors;
}

std::vector<ColumnPtr> reveal_rows(const Model& model, Frame frame) {
  Reporter silent;
  std::vector<ColumnPtr> all;
  const std::vector<int> factors = revealing_factors(model);
  for (const int f : factors) {
    const Factor& factor = model.factors[f];
    for (const int parent : factor.parents) {
      if (frame.columns[parent]->missing > 0) frame.columns[parent] = classify_rows(model, frame, parent, silent).label;
    }
    const auto& revealing = dynamic_cast<const Revealing&>(*factor.distribution);
    std::vector<std::shared_ptr<Column>> columns;
    for (ColumnInfo info : revealing.hidden_columns()) {
      if (factors.size() > 1) info.name = model.variables[factor.children[0]].info.name + '.' + info.name;
      columns.push_back(std::make_shared<Column>(std::move(info), frame.rows));
    }
    const auto map = [&](Range range) {
      Inference inference(model, frame, {.goal = Question::Goal::groups});
      std::vector<CellWriter> writers(columns.size());
      for (std::int64_t block = range.begin; block < range.end; ++block) {
        for (std::size_t c = 0; c < columns.size(); ++c) columns[c]->prepare(writers[c], block);
        inference.run(block, [&] {
          inference.feed(f, [&](const Block& own, Groups groups) { revealing.reveal(own, groups, writers); });
        });
        for (std::size_t c = 0; c < columns.size(); ++c) columns[c]->store(writers[c], block);
      }
      return true;
    };
    reduce_blocks({.begin = 0, .end = frame.blocks()}, map, [](bool, bool) {}, {.fewest_blocks = 1});
    for (const auto& column : columns) column->count_missing();
    all.insert(all.end(), columns.begin(), columns.end());
  }
  return all;
}

}  // namespace gdm
