#include "contest.hpp"

#include <numeric>
#include <utility>

#include "regions.hpp"

namespace gdm::plugins {
namespace {

constexpr int batch_rows = 96;
constexpr float first_blur = 1;
constexpr float last_blur = 0.1F;

std::vector<int> critic_sizes(std::vector<int> sizes) {
  sizes.front() = std::exchange(sizes.back(), 1) + Generator::regions;
  return sizes;
}

}  // namespace

Contest::Player::Player(const std::vector<int>& sizes, Random& random) : network(sizes), gradient(sizes) {
  for (int layer = 0; layer < network.layers(); ++layer) network.randomise(layer, sizes[layer], random);
  for (const Matrix& part : network.parts) moments.emplace_back(part, 0.5F);
}

Matrix& Contest::Player::forward(const View& rows, const std::vector<int>& regions_of_batch) {
  regions.clear();
  for (int row = 0; row < rows.rows; ++row)
    regions.push_back(Generator::region_input(network, row, regions_of_batch[row % batch_rows]));
  return pass.forward(network, {rows, regions});
}

void Contest::Player::descend(float rate) {
  for (std::size_t i = 0; i < moments.size(); ++i) moments[i].descend(network.parts[i], gradient.parts[i], rate);
}

Contest::Contest(const RowSet<double>& rows, Generator untrained, const Options& options, Random random)
    : steps(static_cast<std::int64_t>(options.number("steps", 5000))),
      rows_(rows),
      mean_(std::move(untrained)),
      random_(random),
      rate_(static_cast<float>(options.number("rate", 0.002))),
      maker_(mean_.sizes, random_),
      critic_(critic_sizes(mean_.sizes), random_),
      regions_(find_regions(rows, mean_, random_)),
      batch_(batch_rows),
      batch_regions_(batch_rows),
      noise_(batch_rows, mean_.sizes.front() - Generator::regions),
      shown_(2 * batch_rows, mean_.sizes.back()) {
  mean_.network = maker_.network;
  auto& weights = mean_.running_weights;
  for (int row = 0; row < rows.size(); ++row) weights[regions_[row]] += rows.weights[row];
  std::partial_sum(weights.begin(), weights.end(), weights.begin());
}

void Contest::step(float done) {
  deal(last_blur + (first_blur - last_blur) * std::max(1 - 2 * done, 0.0F));
  const float rate = rate_ * std::min(1.0F, 2 * (1 - done));
  train_critic(2 * rate);
  train_maker(rate / 2);
  const float renewed = std::min(1.0F, 30 / static_cast<float>(steps));
  for (std::size_t i = 0; i < mean_.network.parts.size(); ++i) {
    const std::span<float> mean = mean_.network.parts[i].all();
    std::ranges::transform(mean, maker_.network.parts[i].all(), mean.begin(),
                           [=](float old, float now) { return old + renewed * (now - old); });
  }
}

/// Leaves each category's probabilities in the maker's outputs.
void Contest::deal(float blur) {
  std::ranges::fill(noise_.all(), 0.0F);
  add_noise(noise_, 1, random_);
  for (int row = 0; row < batch_rows; ++row) batch_regions_[row] = regions_[batch_[row] = rows_.draw(random_)];
  Matrix& outputs = maker_.forward(noise_.view(), batch_regions_);
  std::ranges::fill(shown_.all(), 0.0F);
  for (int row = 0; row < batch_rows; ++row) {
    const std::span<const double> cells = rows_[batch_[row]];
    mean_.encode(cells, shown_[batch_rows + row]);
    for (std::size_t c = 0; c < cells.size(); ++c) {
      const Generator::Column& column = mean_.columns[c];
      if (std::isnan(cells[c])) continue;
      float* output = outputs[row] + column.first;
      if (column.is_number) {
        shown_[row][column.first] = *output;
      } else {
        shown_[row][column.first + draw_level({output, output + column.size}, random_)] = 1;
      }
    }
  }
  add_noise(shown_, blur, random_);
}

void Contest::train_critic(float rate) {
  Matrix& verdicts = critic_.forward(shown_.view(), batch_regions_);
  apply_logistic(verdicts);
  loss_ = 0;
  for (int row = 0; row < 2 * batch_rows; ++row) {
    const float error = verdicts[row][0] - (row < batch_rows ? 0.0F : 1.0F);
    loss_ -= std::log(std::max(1 - std::abs(error), 1e-7F)) / batch_rows;
    std::fill_n(verdicts[row], verdicts.stride(), 0.0F);
    verdicts[row][0] = error / batch_rows;
  }
  critic_.pass.backward(critic_.network, &critic_.gradient);
  critic_.descend(rate);
}

/// The derivative by a drawn level passes straight through to its probabilities.
void Contest::train_maker(float rate) {
  View made = shown_.view();
  made.rows = batch_rows;
  Matrix& verdicts = critic_.forward(made, batch_regions_);
  apply_logistic(verdicts);
  for (int row = 0; row < batch_rows; ++row) verdicts[row][0] = (verdicts[row][0] - 1) / batch_rows;
  critic_.pass.backward(critic_.network, nullptr, &slopes_);

  Matrix& outputs = maker_.pass.outputs();
  for (int row = 0; row < batch_rows; ++row) {
    const std::span<const double> cells = rows_[batch_[row]];
    for (std::size_t c = 0; c < cells.size(); ++c) {
      const Generator::Column& column = mean_.columns[c];
      float* output = outputs[row] + column.first;
      const float* slope = slopes_[row] + column.first;
      if (std::isnan(cells[c])) {
        std::fill_n(output, column.size, 0.0F);
      } else if (column.is_number) {
        *output = *slope;
      } else {
        const float mean = std::inner_product(output, output + column.size, slope, 0.0F);
        for (int k = 0; k < column.size; ++k) output[k] *= slope[k] - mean;
      }
    }
    std::fill(outputs[row] + outputs.columns(), outputs[row + 1], 0.0F);
  }
  maker_.pass.backward(maker_.network, &maker_.gradient);
  maker_.descend(rate);
}

}  // namespace gdm::plugins
