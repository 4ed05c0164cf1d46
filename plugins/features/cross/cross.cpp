#include <gdm/plugin.hpp>
#include <unordered_set>

#include "combinations.hpp"

namespace gdm::plugins {
namespace {

std::vector<int> inputs_of(Kind kind, const FeatureLayout& layout) {
  std::vector<int> found;
  for (int j = 0; j < std::ssize(layout.inputs); ++j) {
    if (layout.inputs[j].kind == kind) found.push_back(j);
  }
  return found;
}

/// Levels joined by colons. Where the levels' own colons make two names equal, the later gains a prime.
std::vector<std::string> names_of(std::span<const Combination> all, std::span<const int> categories,
                                  const FeatureLayout& layout) {
  std::vector<std::string> names;
  std::unordered_set<std::string> taken;
  for (const Combination& combination : all) {
    std::string& name = names.emplace_back();
    for (std::size_t c = 0; c < categories.size(); ++c)
      name += (c > 0 ? ":" : "") + layout.inputs[categories[c]].levels[combination[c]];
    while (!taken.insert(name).second) name += '\'';
  }
  return names;
}

Combinations saved_combinations(const FeatureLayout& layout, const State& state) {
  Combinations known(inputs_of(Kind::category, layout));
  const std::vector<int>& categories = known.categories();
  if (categories.empty()) return known;
  const ColumnInfo& output = layout.outputs[0];
  if (state.empty())
    throw Error("'" + output.name + "' learns its levels from training rows; fit this model to a table first");
  // As a parent with gaps in training, the column has gained a last, empty level.
  const auto levels = std::ranges::count_if(output.levels, [](const std::string& level) { return !level.empty(); });
  Combination combination;
  for (const double code : array_of(state, "combinations", levels * categories.size())) {
    if (!contains(count, code) || code >= std::ssize(layout.inputs[categories[combination.size()]].levels)) break;
    combination.push_back(static_cast<std::int32_t>(code));
    if (combination.size() < categories.size()) continue;
    known.insert(combination);
    combination.clear();
  }
  if (known.size() != levels)
    throw Error("'" + output.name + "' should have different combinations of its inputs' levels");
  return known;
}

class Crosser final : public Transform {
 public:
  Crosser(const FeatureLayout& layout, const State& state)
      : name_(layout.outputs[0].name),
        kind_(layout.outputs[0].kind),
        numbers_(inputs_of(Kind::number, layout)),
        known_(saved_combinations(layout, state)) {}

  void apply(const Block& inputs, std::span<CellWriter> outputs) const override {
    if (kind_ == Kind::number) {
      multiply(inputs, outputs[0].numbers.data());
    } else if (kind_ == Kind::category) {
      known_.find(inputs, outputs[0].codes.data());
    } else {
      write_entries(inputs, outputs[0]);
    }
  }

 private:
  void multiply(const Block& inputs, double* products) const {
    std::fill_n(products, inputs.rows, 1.0);
    for (const int j : numbers_)
      std::transform(products, products + inputs.rows, inputs.columns[j].numbers, products, std::multiplies());
  }

  /// A row's one entry is its product, at its combination.
  void write_entries(const Block& inputs, CellWriter& out) const {
    std::array<double, block_rows> products;
    std::array<std::int32_t, block_rows> codes;
    multiply(inputs, products.data());
    known_.find(inputs, codes.data());
    out.starts.assign(1, 0);
    for (int row = 0; row < inputs.rows; ++row) {
      if (std::isinf(products[row]))
        throw Error("a product in '" + name_ + "' is too large to compute; divide its columns by a constant first");
      const bool present = codes[row] >= 0 && !std::isnan(products[row]);
      if (present && products[row] != 0) {
        out.codes.push_back(codes[row]);
        out.numbers.push_back(products[row]);
      }
      out.absent.push_back(present ? 0 : 1);
      out.starts.push_back(static_cast<std::uint32_t>(out.codes.size()));
    }
  }

  std::string name_;
  Kind kind_;
  std::vector<int> numbers_;
  Combinations known_;
};

struct Cross final : Feature {
  [[nodiscard]] Description describe() const override {
    return {
        .name = "cross",
        .summary = "an interaction: the combinations of categories, the product of numbers, or a slope for each level"};
  }

  [[nodiscard]] std::optional<Kind> reads() const override { return std::nullopt; }
  [[nodiscard]] bool joint() const override { return true; }

  [[nodiscard]] std::vector<ColumnInfo> outputs(const FeatureLayout& layout,
                                                std::optional<Kind> /*wanted*/) const override {
    if (layout.inputs.size() < 2)
      throw ArgumentError("", "'cross' needs two or more different columns", "for a square, write x ^ 2");
    std::string list;
    for (const ColumnInfo& input : layout.inputs) {
      if (input.kind != Kind::number && input.kind != Kind::category)
        throw ArgumentError("", "'cross' takes numbers and categories, but '" + input.name + "' is neither");
      list += (list.empty() ? "" : ", ") + input.name;
    }
    const std::size_t numbers = inputs_of(Kind::number, layout).size();
    const Kind kind = numbers == 0 ? Kind::category : numbers == layout.inputs.size() ? Kind::number : Kind::counts;
    return {{.name = "cross(" + list + ")", .kind = kind, .computed = numbers > 1}};
  }

  State learn(FeatureLayout& layout, const Rows* rows) const override {
    const std::vector<int> categories = inputs_of(Kind::category, layout);
    if (categories.empty()) return {};
    if (rows == nullptr)
      throw ArgumentError("", "'cross' learns its levels from training rows", "fit this model to a table first");
    const auto seen = rows->reduce<Combinations>(1, categories);
    std::vector<Combination> all;
    for (std::int32_t code = 0; code < seen.size(); ++code) all.push_back(seen[code]);
    std::ranges::sort(all);
    layout.outputs[0].levels = names_of(all, categories, layout);
    std::vector<double> codes;
    for (const Combination& combination : all) codes.insert(codes.end(), combination.begin(), combination.end());
    return {{"combinations", codes}};
  }

  [[nodiscard]] std::unique_ptr<Transform> bind(const FeatureLayout& layout, const State& state) const override {
    return std::make_unique<Crosser>(layout, state);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Cross)
