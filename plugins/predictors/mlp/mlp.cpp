#include <gdm/plugin.hpp>
#include <mutex>
#include <numeric>

#include "encoding.hpp"

namespace gdm::plugins {
namespace {

enum : std::uint8_t { weights_parameter, biases_parameter };

const std::vector<std::string> activations = {"relu", "leaky", "tanh", "logistic"};

Activation activation_of(const Options& options) {
  return static_cast<Activation>(std::ranges::find(activations, options.word("activation", "relu")) -
                                 activations.begin());
}

std::vector<int> sizes_of(const PredictorLayout& layout, const Encoding& encoding) {
  return layer_sizes(encoding.inputs, layout.options, static_cast<int>(layout.outputs.size()));
}

/// An output is its offset plus `scale` times the network's.
class Perceptron final : public Function {
 public:
  Perceptron(const PredictorLayout& layout, const State& state)
      : encoding_(Encoding::read(layout.inputs, state)),
        activation_(activation_of(layout.options)),
        network_(sizes_of(layout, encoding_)),
        offsets_(array_of(state, "offsets", layout.outputs.size())),
        scale_(array_of(state, "scale", 1)[0]) {
    const std::vector<double>& numbers = array_of(state, "network", network_.size());
    if (!are_weights(numbers)) throw Error("'network' holds a number that is too large for a weight");
    network_.read(numbers);
  }

  void evaluate(const Block& inputs, Panel outputs) const override {
    thread_local EncodedBlock block;
    Propagation pass(activation_);
    const Matrix& units = pass.forward(network_, block.load(encoding_, inputs, 0));
    for (int k = 0; k < units.columns(); ++k) {
      for (int row = 0; row < inputs.rows; ++row) {
        const double output = offsets_[k] + scale_ * units[row][k];
        outputs[k][row] = std::isfinite(output) ? output : offsets_[k];
      }
    }
  }

  /// "2:5>7" is the weight in layer 2 from input 5 to unit 7, and "2:7" that unit's bias.
  [[nodiscard]] std::vector<Term> terms() const override {
    std::vector<Term> terms;
    for (int part = 0; part < std::ssize(network_.parts); ++part) {
      const Matrix& matrix = network_.parts[part];
      const bool is_bias = part >= network_.layers();
      for (int from = 0; from < matrix.rows(); ++from) {
        const std::string stem =
            std::to_string(part % network_.layers() + 1) + ':' + (is_bias ? "" : std::to_string(from + 1) + '>');
        for (int to = 0; to < matrix.columns(); ++to)
          terms.push_back({.name = stem + std::to_string(to + 1),
                           .estimate = matrix[from][to],
                           .parameter = is_bias ? biases_parameter : weights_parameter});
      }
    }
    return terms;
  }

  [[nodiscard]] std::string text() const override {
    std::string sizes = std::to_string(encoding_.inputs);
    for (int layer = 0; layer < network_.layers(); ++layer)
      sizes += ", " + std::to_string(network_.biases(layer).columns());
    return "a network with layers of " + sizes + " units (" + activations[static_cast<int>(activation_)] +
           "): " + std::to_string(network_.size()) + " weights and biases\n";
  }

 private:
  Encoding encoding_;
  Activation activation_;
  Network network_;
  std::vector<double> offsets_;
  double scale_;
};

/// Theta is the network less its random start. Where the intercept is elsewhere, the outputs at inputs of 0 are
/// subtracted from all others.
class PerceptronTrainable final : public Trainable {
 public:
  PerceptronTrainable(const PredictorLayout& layout, Survey survey)
      : survey_(std::move(survey)),
        sizes_(sizes_of(layout, survey_.encoding)),
        activation_(activation_of(layout.options)),
        origin_(sizes_),
        has_intercept_(layout.intercept == PredictorLayout::Intercept::own),
        has_prior_(layout.settings[weights_parameter].has_prior),
        offsets_(has_intercept_ ? layout.start : std::vector<double>()),
        scale_(layout.scale),
        holdout_(layout.options.number("holdout", 0.1)) {
    offsets_.resize(layout.outputs.size());
    randomise(layout.seed);
    std::vector<double> origins(origin_.size());
    origin_.write(origins);
    const std::size_t biases = std::reduce(sizes_.begin() + 1, sizes_.end());
    weights_.reserve(origins.size());
    for (const double origin : origins)
      weights_.push_back({.parameter = weights_.size() + biases < origins.size() ? weights_parameter : biases_parameter,
                          .origin = origin});
    for (int k = 0; k < sizes_.back(); ++k) weights_[weights_.size() - sizes_.back() + k].output = k;
  }

  [[nodiscard]] const std::vector<Weight>& weights() const override { return weights_; }
  [[nodiscard]] double holdout() const override { return holdout_; }
  [[nodiscard]] std::vector<int> blocks(Order /*order*/) const override { return std::vector(weights_.size(), 1); }

  [[nodiscard]] std::unique_ptr<Tape> tape(std::span<const double> theta, Order order) const override {
    return std::make_unique<Backpropagation>(*this, theta, order);
  }

  [[nodiscard]] State state(std::span<const double> theta, const Completion& completion) const override {
    Network network(sizes_);
    network.read(origin_, theta);
    for (const Encoding::Column& column : survey_.encoding.columns) {
      if (column.kind == Kind::category && !has_prior_) fill_unseen(column, network.weights(0));
    }
    std::vector<double> offsets = offsets_;
    for (std::size_t k = 0; k < completion.extra_intercepts.size(); ++k) offsets[k] += completion.extra_intercepts[k];
    if (!has_intercept_) {
      Propagation pass(activation_);
      const Matrix& at_zero = pass.forward(network, {.dense = {.rows = 1}});
      for (int k = 0; k < sizes_.back(); ++k) offsets[k] -= scale_ * at_zero[0][k];
    }
    State state{{"offsets", offsets}, {"scale", {scale_}}, {"network", std::vector<double>(network.size())}};
    network.write(state["network"]);
    survey_.encoding.write(state);
    return state;
  }

  [[nodiscard]] std::vector<double> theta_for(const std::vector<Term>& terms) const override {
    if (terms.size() != weights_.size()) return {};
    std::vector<double> theta(terms.size());
    for (std::size_t i = 0; i < terms.size(); ++i) theta[i] = terms[i].estimate - weights_[i].origin;
    return theta;
  }

 private:
  /// A tape is made for each batch, so its memory is used again.
  struct Memory {
    Network network;
    Network gradient;
    Propagation pass;
    EncodedBlock block = {};
  };

  class Backpropagation final : public Tape {
   public:
    Backpropagation(const PerceptronTrainable& owner, std::span<const double> theta, Order order)
        : owner_(owner), order_(order), memory_(owner.borrow()) {
      memory_->network.read(owner.origin_, theta);
      if (order >= Order::gradient) memory_->gradient.set_zero();
    }
    ~Backpropagation() override {
      const std::scoped_lock lock(owner_.mutex_);
      owner_.spare_.push_back(std::move(memory_));
    }

    void forward(const Block& inputs, Panel outputs) override {
      rows_ = inputs.rows;
      const Matrix& units = memory_->pass.forward(
          memory_->network, memory_->block.load(owner_.survey_.encoding, inputs, owner_.has_intercept_ ? 0 : 1));
      for (int k = 0; k < units.columns(); ++k) {
        const double offset = owner_.has_intercept_ ? owner_.offsets_[k] : -owner_.scale_ * units[rows_][k];
        for (int row = 0; row < rows_; ++row) outputs[k][row] = offset + owner_.scale_ * units[row][k];
      }
    }

    void backward(Panel first, Panel second) override {
      Matrix& slopes = memory_->pass.outputs();
      for (int k = 0; k < slopes.columns(); ++k) {
        for (int row = 0; row < rows_; ++row) {
          const double slope = owner_.scale_ * first[k][row];
          slopes[row][k] = std::abs(slope) < 1e-30 ? 0 : static_cast<float>(slope);  // subnormal numbers are slow
        }
        if (!owner_.has_intercept_)
          slopes[rows_][k] = static_cast<float>(-owner_.scale_ * std::reduce(first[k], first[k] + rows_));
        for (int row = 0; row < rows_ && order_ == Order::diagonal; ++row)
          curvature_ += owner_.scale_ * owner_.scale_ * std::abs(second[k][row]) / slopes.columns();
      }
      memory_->pass.backward(memory_->network, &memory_->gradient);
    }

    void merge(Tape& later) override {
      const auto& other = static_cast<Backpropagation&>(later);
      curvature_ += other.curvature_;
      for (std::size_t part = 0; part < memory_->gradient.parts.size() && order_ >= Order::gradient; ++part) {
        const std::span<float> own = memory_->gradient.parts[part].all();
        std::ranges::transform(own, other.memory_->gradient.parts[part].all(), own.begin(), std::plus());
      }
    }

    /// The guess at every curvature is that of an output's bias.
    void collect(std::span<double> gradient, std::span<double> curvature) override {
      if (order_ >= Order::gradient) memory_->gradient.write(gradient);
      std::ranges::fill(curvature, curvature_);
    }

   private:
    const PerceptronTrainable& owner_;
    Order order_;
    std::unique_ptr<Memory> memory_;
    int rows_ = 0;
    double curvature_ = 0;
  };

  /// The last layer stays 0, and so do the weights of inputs that training never sees.
  void randomise(std::uint64_t seed) {
    Random random(seed, 0);
    const std::vector<double>& squares = survey_.mean_squares;
    for (int layer = 0; layer + 1 < origin_.layers(); ++layer)
      origin_.randomise(layer, layer == 0 ? std::reduce(squares.begin(), squares.end()) : sizes_[layer], random);
    for (int input = 0; input < sizes_[0]; ++input) {
      if (squares[input] == 0) std::fill_n(origin_.weights(0)[input], sizes_[1], 0.0F);
    }
  }

  /// A level that training never saw takes the mean of the others' weights. Under a prior it has learned the prior's.
  void fill_unseen(const Encoding::Column& column, Matrix& weights) const {
    std::vector<double> mean(weights.columns());
    for (int input = column.first; input < column.first + column.size; ++input) {
      for (int k = 0; k < weights.columns(); ++k) mean[k] += survey_.mean_squares[input] * weights[input][k];
    }
    for (int input = column.first; input < column.first + column.size; ++input) {
      if (survey_.mean_squares[input] == 0) std::ranges::copy(mean, weights[input]);
    }
  }

  [[nodiscard]] std::unique_ptr<Memory> borrow() const {
    const std::scoped_lock lock(mutex_);
    if (spare_.empty())
      return std::make_unique<Memory>(Memory{Network(sizes_), Network(sizes_), Propagation(activation_)});
    std::unique_ptr<Memory> memory = std::move(spare_.back());
    spare_.pop_back();
    return memory;
  }

  Survey survey_;
  std::vector<int> sizes_;
  Activation activation_;
  Network origin_;
  bool has_intercept_;
  bool has_prior_;
  std::vector<double> offsets_;
  double scale_;
  double holdout_;
  std::vector<Weight> weights_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Memory>> spare_;
};

class Mlp final : public Predictor, public Training {
 public:
  [[nodiscard]] Description describe() const override {
    return {.name = "mlp",
            .summary = "a multilayer perceptron on standardised inputs, with early stopping",
            .parameters = {{"weights", real, Shape::per_column}, {"biases", real}},
            .options = {hidden_option(),
                        {.name = "activation",
                         .type = Option::Type::word,
                         .summary = "of the hidden units; relu by default",
                         .words = activations},
                        {.name = "holdout",
                         .summary = "the share of the rows that decide when to stop; 0.1 by default, and 0 for none",
                         .highest = 0.5}}};
  }

  void check(const PredictorLayout& layout) const override {
    for (const int parameter : {weights_parameter, biases_parameter}) {
      const std::string name = describe().parameters[parameter].name;
      if (layout.settings[parameter].fixed)
        throw ArgumentError(name, "a network's " + name + " cannot be fixed",
                            "give them a prior, as in " + name + " ~ normal(0, 1)");
    }
    sizes_of(layout, Encoding(layout.inputs, std::vector<Encoding::Column>(layout.inputs.size())));
  }

  [[nodiscard]] std::unique_ptr<Function> bind(const PredictorLayout& layout, const State& state) const override {
    return std::make_unique<Perceptron>(layout, state);
  }

  [[nodiscard]] std::unique_ptr<Trainable> prepare(const PredictorLayout& layout, const Rows& rows,
                                                   std::set<Finding>& findings) const override {
    return std::make_unique<PerceptronTrainable>(layout, survey(layout.inputs, rows, findings));
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Mlp)
