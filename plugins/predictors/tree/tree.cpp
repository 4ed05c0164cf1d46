#include <charconv>
#include <gdm/plugin.hpp>

#include "../shared/forest.hpp"
#include "growers.hpp"

namespace gdm::plugins {
namespace {

std::string digits(double x, int count) {
  std::array<char, 32> buffer;
  return {buffer.data(), std::to_chars(buffer.begin(), buffer.end(), x, std::chars_format::general, count).ptr};
}

class TreeFunction final : public Function {
 public:
  TreeFunction(const PredictorLayout& layout, const State& state)
      : forest_(layout, state, static_cast<int>(layout.outputs.size())),
        outputs_(layout.outputs),
        has_logits_(array_of(state, "logits", 1)[0] != 0) {
    if (forest_.trees.size() > 1) throw Error("'nodes' should hold one tree");
    if (forest_.trees.empty()) forest_.trees.emplace_back().add_leaf(std::vector<double>(outputs_.size()));
  }

  void evaluate(const Block& inputs, Panel outputs) const override { forest_.evaluate(inputs, outputs); }

  [[nodiscard]] std::vector<Term> terms() const override {
    std::vector<Term> terms;
    visit([&](const std::vector<std::string>& path, const std::vector<double>& values) {
      std::string name = path.empty() ? "all rows" : "";
      for (const std::string& step : path) name += (name.empty() ? "" : " & ") + step;
      for (int k = 0; k < std::ssize(values); ++k) terms.push_back({.output = k, .name = name, .estimate = values[k]});
    });
    std::ranges::stable_sort(terms, {}, &Term::output);
    return terms;
  }

  [[nodiscard]] std::string text() const override {
    std::string text;
    visit([&](const std::vector<std::string>& path, const std::vector<double>& values) {
      if (path.empty() && values.empty()) return;
      text += path.empty() ? "all rows" : std::string(2 * (path.size() - 1), ' ') + path.back();
      for (std::size_t k = 0; k < values.size(); ++k) {
        text += (k == 0 ? ": " : ", ") + (outputs_[k].empty() ? "" : outputs_[k] + ' ');
        text += digits(values[k], has_logits_ ? 3 : 7);
      }
      text += '\n';
    });
    return text;
  }

 private:
  /// Takes the conditions that lead to a node, and its values if it is a leaf.
  using Visitor = std::function<void(const std::vector<std::string>&, const std::vector<double>&)>;

  void visit(const Visitor& visitor, const std::vector<std::string>& path = {}, int node = 0) const {
    const Tree& tree = forest_.trees[0];
    const int place = tree.nodes[node];
    visitor(path, place < 0 ? shown_values(~place) : std::vector<double>());
    for (int side = 0; side < 2 && place >= 0; ++side) {
      std::vector<std::string> longer = path;
      longer.push_back(condition(tree.splits[place], side == 1));
      visit(visitor, longer, 2 * place + 1 + side);
    }
  }

  /// Probabilities, where the outputs are known to be logits.
  [[nodiscard]] std::vector<double> shown_values(int leaf) const {
    std::vector<double> values = forest_.start;
    for (std::size_t k = 0; k < values.size(); ++k) values[k] += forest_.trees[0].values[leaf * values.size() + k];
    if (!has_logits_) return values;
    if (outputs_[0].empty() && values.size() == 1) return {from_coordinate(unit, values[0])};
    const double top = std::ranges::max(values);
    double total = 0;
    for (double& value : values) total += value = std::exp(value - top);
    for (double& value : values) value /= total;
    return values;
  }

  [[nodiscard]] std::string condition(const Split& split, bool right) const {
    const Attribute& attribute = forest_.attributes[split.attribute];
    const std::string name = name_of(attribute, forest_.columns);
    const bool has_gaps = split.gap_right == right && attribute.kind != Kind::counts;
    const std::string gaps = has_gaps ? " or missing" : "";
    if (attribute.kind == Kind::category ? split.levels.empty()
                                         : split.threshold == std::numeric_limits<double>::max()) {
      return name + (has_gaps ? " is missing" : " is present");
    }
    if (attribute.kind != Kind::category) return name + (right ? " > " : " <= ") + digits(split.threshold, 12) + gaps;
    std::string levels;
    for (const int level : split.levels) {
      levels += (level == split.levels[0] ? "" : ", ") + forest_.columns[attribute.input].levels[level];
    }
    return name + (split.others_right == right ? " not in {" : " in {") + levels + '}' + gaps;
  }

  Forest forest_;
  std::vector<std::string> outputs_;
  bool has_logits_;
};

class DecisionTree final : public Predictor, public Growing {
 public:
  [[nodiscard]] Description describe() const override {
    using enum Option::Type;
    return {.name = "tree",
            .summary = "a decision tree that splits by the response's likelihood",
            .options = {{"depth", whole, "the most splits from the root to a leaf (4)", 1, greatest_depth},
                        {"min_rows", number, "the least weight of a leaf's rows (1 for classes, otherwise 5)", 1e-9},
                        {"min_gain", number, "the rise in log-likelihood that a split must exceed (0)"},
                        {"smoothing", number, "how hard a leaf is drawn towards the whole table (1)", 0, 1e12}}};
  }

  [[nodiscard]] Domain range() const override { return any_domain; }

  void check(const PredictorLayout& layout) const override { attributes_of(layout.inputs); }

  [[nodiscard]] std::unique_ptr<Function> bind(const PredictorLayout& layout, const State& state) const override {
    return std::make_unique<TreeFunction>(layout, state);
  }

  [[nodiscard]] Schedule schedule(const Options& options) const override { return {.rounds = rounds_of(options)}; }

  [[nodiscard]] std::unique_ptr<Grower> start(const PredictorLayout& layout, const Lesson& lesson,
                                              Workshop& workshop) const override {
    return tree_grower(layout, lesson, workshop);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::DecisionTree)
