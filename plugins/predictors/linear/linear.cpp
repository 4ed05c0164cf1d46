#include <gdm/plugin.hpp>

#include "trainable.hpp"

namespace gdm::plugins {
namespace {

constexpr double most_weights = 2e8;

Design saved_design(const PredictorLayout& layout, const State& state) {
  std::vector<Design::Input> inputs(layout.inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    inputs[i].centre = array_of(state, "centres", inputs.size())[i];
    inputs[i].mean = array_of(state, "means", inputs.size())[i];
    inputs[i].gaps = array_of(state, "gaps", inputs.size())[i] != 0;
  }
  return {layout.inputs, inputs};
}

class LinearFunction final : public Function {
 public:
  LinearFunction(const PredictorLayout& layout, const State& state)
      : inputs_(layout.inputs),
        design_(saved_design(layout, state)),
        outputs_(static_cast<int>(layout.outputs.size())),
        weights_(array_of(state, "weights", design_.features * layout.outputs.size())),
        first_shown_output_(array_of(state, "first_shown_output", 1)[0] != 0 ? 1 : 0) {
    const std::vector<double>& shown = array_of(state, "shown", design_.features);
    if (shown[0] != 0) shown_.push_back(0);
    for (const Design::Input& input : design_.inputs) {
      for (int f = input.first; f < input.first + input.size; ++f) {
        if (shown[f] != 0) shown_.push_back(f);
      }
    }
  }

  void evaluate(const Block& inputs, Panel outputs) const override {
    thread_local DesignBlock block;
    block.load(design_, inputs);
    block.multiply(design_, weights_.data(), outputs_, outputs);
  }

  [[nodiscard]] std::vector<Term> terms() const override {
    const std::vector<std::string> names = design_.names(inputs_);
    std::vector<Term> terms;
    for (int k = first_shown_output_; k < outputs_; ++k) {
      for (const std::size_t f : shown_) {
        terms.push_back(
            {.output = k,
             .name = names[f],
             .estimate = f == 0 ? intercept_at_zero(design_, weights_, outputs_, k) : weights_[f * outputs_ + k],
             .parameter = f == 0 ? intercept_parameter : weights_parameter});
      }
    }
    return terms;
  }

  bool features(const Block& inputs, Panel out) const override {
    thread_local DesignBlock block;
    Design uncentred = design_;
    for (Design::Input& input : uncentred.inputs) input.centre = 0;
    block.load(uncentred, inputs);
    std::vector<int> columns(design_.features, -1);
    for (int t = 0; t < std::ssize(shown_); ++t) columns[shown_[t]] = t;
    block.expand(design_, columns, out);
    return outputs_ == 1;
  }

  /// Without training rows a missing number counts as 0, so its flag's weight takes in the effect of the mean.
  [[nodiscard]] std::vector<Constant> written() const override {
    const auto by_output = [&](std::string key, const std::function<double(int)>& weight) {
      Constant list{.type = Constant::Type::list};
      for (int k = 0; k < outputs_; ++k) list.items.push_back({.number = weight(k)});
      Constant value = outputs_ == 1 ? list.items[0] : list;
      value.key = std::move(key);
      return value;
    };
    const auto at = [&](std::size_t feature, int k) { return weights_[feature * outputs_ + k]; };
    const std::vector<std::string> names = design_.names(inputs_);
    Constant weights{.type = Constant::Type::map};
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const Design::Input& input = design_.inputs[i];
      for (int f = input.first; f < input.first + (input.kind == Kind::number ? 1 : input.size); ++f) {
        weights.items.push_back(by_output(names[f], [&](int k) { return at(f, k); }));
      }
      if (input.kind != Kind::number) continue;
      weights.items.push_back(by_output(missing_term(inputs_[i]), [&](int k) {
        return input.mean * at(input.first, k) + (input.gaps ? at(input.first + 1, k) : 0);
      }));
    }
    return {weights, by_output({}, [&](int k) { return intercept_at_zero(design_, weights_, outputs_, k); })};
  }

 private:
  std::vector<ColumnInfo> inputs_;
  Design design_;
  int outputs_;
  std::vector<double> weights_;
  std::vector<int> shown_;  // the features that have a term
  int first_shown_output_;
};

class Linear final : public Predictor, public Training {
 public:
  [[nodiscard]] Description describe() const override {
    return {.name = "linear",
            .summary = "an intercept plus a weight for each number and each level",
            .parameters = {{"weights", real, Shape::per_column}, {"intercept", real}}};
  }

  void check(const PredictorLayout& layout) const override {
    const Design design(layout.inputs, std::vector<Design::Input>(layout.inputs.size(), {.gaps = true}));
    if (static_cast<double>(design.features) * static_cast<double>(layout.outputs.size()) > most_weights) {
      throw ArgumentError({}, "this predictor would have more than 200 million weights",
                          "leave out columns with many levels");
    }
    fixed_weights(layout, design);
  }

  [[nodiscard]] std::unique_ptr<Function> bind(const PredictorLayout& layout, const State& state) const override {
    return std::make_unique<LinearFunction>(layout, state);
  }

  [[nodiscard]] std::unique_ptr<Trainable> prepare(const PredictorLayout& layout, const Rows& rows,
                                                   std::set<Finding>& findings) const override {
    return std::make_unique<LinearTrainable>(layout, Survey(layout, rows, findings));
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Linear)
