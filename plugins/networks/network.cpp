#include "network.hpp"

namespace gdm::plugins {
namespace {

constexpr float leak = 0.2F;

void add_multiple(float factor, const float* __restrict from, std::ptrdiff_t size, float* __restrict to) {
  for (std::ptrdiff_t i = 0; i < size; ++i) to[i] += factor * from[i];
}

/// Calls `visit` with each row's part, its place in that part, and the place of its first number among all.
template <class Visit>
void for_each_row(const Network& network, const Visit& visit) {
  std::size_t first = 0;
  for (std::size_t part = 0; part < network.parts.size(); ++part) {
    const Matrix& matrix = network.parts[part];
    for (int row = 0; row < matrix.rows(); ++row, first += matrix.columns()) visit(part, row, first);
  }
}

}  // namespace

Option hidden_option() {
  return {
      .name = "hidden", .type = Option::Type::list, .summary = "the units of each hidden layer; [64, 64] by default"};
}

std::vector<int> layer_sizes(int inputs, const Options& options, int outputs) {
  std::vector<int> sizes{inputs, 64, 64};
  if (const Constant* hidden = options.find("hidden")) {
    sizes.resize(1);
    for (const Constant& item : hidden->items) {
      if (item.type != Constant::Type::number || !contains(count, item.number) || item.number < 1 || item.number > 1e5)
        throw ArgumentError("hidden", "a layer needs a whole number of units, from 1 to 100000",
                            "write hidden = [64, 64] for two layers of 64");
      sizes.push_back(static_cast<int>(item.number));
    }
  }
  sizes.push_back(outputs);
  double weights = 0;
  for (std::size_t i = 1; i < sizes.size(); ++i) weights += static_cast<double>(sizes[i - 1]) * sizes[i];
  if (weights > 5e7)
    throw ArgumentError("hidden", "this network would have more than 50 million weights",
                        "take smaller layers, or leave out columns with many levels");
  return sizes;
}

Network::Network(const std::vector<int>& sizes) {
  for (std::size_t i = 1; i < sizes.size(); ++i) parts.emplace_back(sizes[i - 1], sizes[i]);
  for (std::size_t i = 1; i < sizes.size(); ++i) parts.emplace_back(1, sizes[i]);
}

void Network::randomise(int layer, double squares, Random& random) {
  const double reach = std::sqrt(3 / (squares + 1));
  for (Matrix* part : {&weights(layer), &biases(layer)}) {
    for (int row = 0; row < part->rows(); ++row)
      std::generate_n((*part)[row], part->columns(), [&] { return reach * (2 * random.uniform() - 1); });
  }
}

void Network::set_zero() {
  for (Matrix& part : parts) std::ranges::fill(part.all(), 0.0F);
}

std::size_t Network::size() const {
  std::size_t size = 0;
  for (const Matrix& part : parts) size += static_cast<std::size_t>(part.rows()) * part.columns();
  return size;
}

void Network::write(std::span<double> numbers) const {
  for_each_row(*this, [&](std::size_t part, int row, std::size_t first) {
    std::copy_n(parts[part][row], parts[part].columns(), &numbers[first]);
  });
}

void Network::read(std::span<const double> numbers) {
  for_each_row(*this, [&](std::size_t part, int row, std::size_t first) {
    std::copy_n(&numbers[first], parts[part].columns(), parts[part][row]);
  });
}

void Network::read(const Network& origin, std::span<const double> steps) {
  for_each_row(*this, [&](std::size_t part, int row, std::size_t first) {
    const float* start = origin.parts[part][row];
    std::transform(start, start + parts[part].columns(), &steps[first], parts[part][row], std::plus());
  });
}

bool are_weights(std::span<const double> numbers) {
  return std::ranges::all_of(numbers, [](double x) { return std::abs(x) <= std::numeric_limits<float>::max(); });
}

Matrix& Propagation::forward(const Network& network, const Inputs& inputs) {
  inputs_ = inputs;
  units_.resize(network.layers());
  for (int layer = 0; layer < network.layers(); ++layer) {
    Matrix& sums = units_[layer];
    sums.repeat(network.biases(layer), inputs.dense.rows);
    add_product(layer == 0 ? inputs.dense : units_[layer - 1].view(), network.weights(layer), sums);
    if (layer == 0) {
      for (const auto [row, input, value] : inputs.sparse)
        add_multiple(value, network.weights(0)[input], sums.stride(), sums[row]);
    }
    if (layer + 1 < network.layers()) activate(sums);
  }
  return outputs();
}

void Propagation::backward(const Network& network, Network* gradient, Matrix* by_inputs) {
  slopes_.resize(network.layers() - 1);
  const Matrix* above = &outputs();
  for (int layer = network.layers() - 1; layer >= 0; --layer) {
    if (gradient != nullptr) {
      add_product((layer == 0 ? inputs_.dense : units_[layer - 1].view()).transposed(), *above,
                  gradient->weights(layer));
      add_rows(*above, gradient->biases(layer));
    }
    if (gradient != nullptr && layer == 0) {
      for (const auto [row, input, value] : inputs_.sparse)
        add_multiple(value, (*above)[row], above->stride(), gradient->weights(0)[input]);
    }
    Matrix* below = layer == 0 ? by_inputs : &slopes_[layer - 1];
    if (below == nullptr) return;
    transposed_.set_transposed(network.weights(layer));
    below->reshape(above->rows(), transposed_.columns());
    std::ranges::fill(below->all(), 0.0F);
    add_product(above->view(), transposed_, *below);
    if (layer > 0) chain(units_[layer - 1], *below);
    above = below;
  }
}

void Propagation::activate(Matrix& sums) const {
  if (activation_ == Activation::tanh) return apply_tanh(sums);
  if (activation_ == Activation::logistic) return apply_logistic(sums);
  const float below = activation_ == Activation::leaky ? leak : 0;
  for (float& x : sums.all()) x = std::max(x, below * x);
}

/// From derivatives by the units to derivatives by their sums.
void Propagation::chain(const Matrix& units, Matrix& slopes) const {
  const auto times = [&](const auto& derivative) {
    std::transform(units.all().begin(), units.all().end(), slopes[0], slopes[0],
                   [=](float y, float slope) { return slope * derivative(y); });
  };
  if (activation_ == Activation::tanh) return times([](float y) { return 1 - y * y; });
  if (activation_ == Activation::logistic) return times([](float y) { return y * (1 - y); });
  times([below = activation_ == Activation::leaky ? leak : 0](float y) { return y > 0 ? 1 : below; });
}

}  // namespace gdm::plugins
