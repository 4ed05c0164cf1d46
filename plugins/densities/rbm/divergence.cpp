#include "divergence.hpp"

#include <numeric>

namespace gdm::plugins {
namespace {

constexpr int batch_rows = 48;
constexpr std::size_t widest_jump = 48;  // among more units, hardly any is accepted
constexpr float hidden_centre = 0.5F;

std::int64_t steps_for(double weight, const Options& options) {
  return static_cast<std::int64_t>(options.number("steps", std::clamp(5 * weight / batch_rows, 2000.0, 20000.0)));
}

void subtract(const std::vector<float>& centres, Matrix& units) {
  for (int row = 0; row < units.rows(); ++row)
    std::transform(units[row], units[row] + centres.size(), centres.begin(), units[row], std::minus());
}

void draw_hidden(Matrix& hidden, Random& random) {
  for (float& x : hidden.all()) x += hidden_centre;
  draw_bits(hidden, random);
  for (float& x : hidden.all()) x -= hidden_centre;
}

}  // namespace

Divergence::Divergence(const RowSet<Bit>& rows, int hidden, const Machine* start, const Options& options, Random random)
    : steps(steps_for(rows.weight(), options)),
      rows_(rows),
      random_(random),
      rate_(static_cast<float>(options.number("rate", 0.02))),
      decay_(static_cast<float>(options.number("decay", 1) / std::max(rows.weight(), 1.0))),
      batch_(batch_rows),
      weights_(static_cast<int>(rows.width), hidden),
      visible_biases_(1, static_cast<int>(rows.width)),
      hidden_biases_(1, hidden),
      data_(batch_rows, static_cast<int>(rows.width)) {
  survey();
  if (start != nullptr) {
    start_from(*start);
  } else {
    add_noise(weights_.values, 0.05F, random_);
    std::ranges::transform(centres_, visible_biases_.values[0], [](float p) { return to_coordinate(unit, p); });
  }
  load_batch();
  chains_ = data_;
}

/// Each centre counts half a row more of each value, which keeps it from 0 and 1.
void Divergence::survey() {
  std::vector<double> ones(rows_.width, 0.5);
  std::vector<double> present(rows_.width, 1);
  first_guess_.push_back(0);
  for (int row = 0; row < rows_.size(); ++row) {
    const std::span<const Bit> cells = rows_[row];
    const double weight = rows_.weights[row];
    for (std::size_t i = 0; i < cells.size(); ++i) {
      ones[i] += weight * (cells[i] > 0);
      present[i] += weight * (cells[i] >= 0);
    }
    first_guess_.push_back(first_guess_.back() + std::ranges::count_if(cells, [](Bit cell) { return cell < 0; }));
  }
  guesses_.resize(first_guess_.back());
  for (std::size_t i = 0; i < rows_.width; ++i)
    centres_.push_back(static_cast<float>(std::clamp(ones[i] / present[i], 1e-7, 1 - 1e-7)));
}

void Divergence::start_from(const Machine& start) {
  steps = (steps + 3) / 4;
  std::ranges::copy(start.hidden_biases, hidden_biases_.values[0]);
  std::ranges::copy(start.visible_biases, visible_biases_.values[0]);
  for (int i = 0; i < start.visible(); ++i) {
    for (int j = 0; j < start.hidden(); ++j) {
      const float weight = weights_.values[i][j] = static_cast<float>(start.weights_of(i)[j]);
      visible_biases_.values[0][i] += hidden_centre * weight;
      hidden_biases_.values[0][j] += centres_[i] * weight;
    }
  }
}

Machine Divergence::machine() const {
  Machine machine(weights_.values.rows(), weights_.values.columns());
  std::copy_n(hidden_biases_.values[0], machine.hidden(), machine.hidden_biases.begin());
  std::copy_n(visible_biases_.values[0], machine.visible(), machine.visible_biases.begin());
  auto next = machine.weights.begin();
  for (int i = 0; i < machine.visible(); ++i) {
    machine.base_biases[i] = to_coordinate(unit, centres_[i]);
    for (int j = 0; j < machine.hidden(); ++j) {
      const double weight = *next++ = weights_.values[i][j];
      machine.visible_biases[i] -= hidden_centre * weight;
      machine.hidden_biases[j] -= centres_[i] * weight;
    }
  }
  return machine;
}

void Divergence::step(float done) {
  transposed_.set_transposed(weights_.values);
  load_batch();
  if (!guesses_.empty()) redraw_gaps();
  std::ranges::transform(weights_.values.all(), weights_.slopes[0], [decay = decay_](float w) { return decay * w; });
  infer_hidden(data_, hidden_);
  add_statistics(data_, hidden_, -1.0F / batch_rows);
  infer_hidden(chains_, hidden_);
  add_statistics(chains_, hidden_, 1.0F / batch_rows);

  draw_hidden(hidden_, random_);
  infer_visible(hidden_, chains_);
  draw_bits(chains_, random_);
  subtract(centres_, chains_);
  if (rows_.width <= widest_jump) jump();
  for (Part* part : {&weights_, &visible_biases_, &hidden_biases_})
    part->moments.descend(part->values, part->slopes, rate_ * (1 - done));
}

/// Gibbs steps do not cross between far modes, whose shares would then go unlearned. So each chain proposes to flip the
/// units in which two random rows differ. That undoes itself, and so Metropolis's rule applies.
void Divergence::jump() {
  Matrix proposed = chains_;
  for (int row = 0; row < batch_rows; ++row) {
    const std::span<const Bit> from = rows_[rows_.draw(random_)];
    const std::span<const Bit> to = rows_[rows_.draw(random_)];
    for (std::size_t i = 0; i < rows_.width; ++i) {
      if (from[i] + to[i] == 1) proposed[row][i] = (chains_[row][i] + centres_[i] > 0.5F ? 0.0F : 1.0F) - centres_[i];
    }
  }
  const std::vector<double> here = log_masses(chains_);
  const std::vector<double> there = log_masses(proposed);
  for (int row = 0; row < batch_rows; ++row) {
    if (std::log(random_.uniform()) < there[row] - here[row]) std::copy_n(proposed[row], rows_.width, chains_[row]);
  }
}

/// log p(v) up to a constant: a.v, and for each hidden unit's input x, log(exp(x / 2) + exp(-x / 2)).
std::vector<double> Divergence::log_masses(const Matrix& visible) {
  hidden_.repeat(hidden_biases_.values, batch_rows);
  add_product(visible.view(), weights_.values, hidden_);
  std::vector<double> logs(batch_rows);
  for (int row = 0; row < batch_rows; ++row) {
    logs[row] = std::inner_product(visible[row], visible[row] + rows_.width, visible_biases_.values[0], 0.0);
    for (const float x : std::span(hidden_[row], weights_.values.columns()))
      logs[row] += std::abs(x) / 2 + std::log(1 + std::exp(-std::abs(x)));
  }
  return logs;
}

double Divergence::loss() {
  transposed_.set_transposed(weights_.values);
  infer_hidden(data_, hidden_);
  infer_visible(hidden_, spare_);
  double squares = 0;
  for (int row = 0; row < batch_rows; ++row) {
    for (int i = 0; i < data_.columns(); ++i) squares += std::pow(spare_[row][i] - centres_[i] - data_[row][i], 2);
  }
  return squares * rows_.weight() / batch_rows;
}

void Divergence::load_batch() {
  for (int row = 0; row < batch_rows; ++row) {
    const int index = batch_[row] = rows_.draw(random_);
    const std::span<const Bit> cells = rows_[index];
    std::transform(cells.begin(), cells.end(), centres_.begin(), data_[row], std::minus());
    for (std::size_t i = 0, guess = first_guess_[index]; guess < first_guess_[index + 1]; ++i) {
      if (cells[i] < 0) data_[row][i] = guesses_[guess++];
    }
  }
}

/// A row's missing cells are a chain of their own, which takes a Gibbs step whenever the row is drawn.
void Divergence::redraw_gaps() {
  infer_hidden(data_, hidden_);
  draw_hidden(hidden_, random_);
  infer_visible(hidden_, spare_);
  draw_bits(spare_, random_);
  for (int row = 0; row < batch_rows; ++row) {
    const int index = batch_[row];
    for (std::size_t i = 0, guess = first_guess_[index]; guess < first_guess_[index + 1]; ++i) {
      if (rows_[index][i] < 0) data_[row][i] = guesses_[guess++] = spare_[row][i] - centres_[i];
    }
  }
}

/// Writes centred probabilities.
void Divergence::infer_hidden(const Matrix& visible, Matrix& hidden) const {
  hidden.repeat(hidden_biases_.values, batch_rows);
  add_product(visible.view(), weights_.values, hidden);
  apply_logistic(hidden);
  for (float& x : hidden.all()) x -= hidden_centre;
}

/// Writes probabilities.
void Divergence::infer_visible(const Matrix& hidden, Matrix& visible) const {
  visible.repeat(visible_biases_.values, batch_rows);
  add_product(hidden.view(), transposed_, visible);
  apply_logistic(visible);
}

void Divergence::add_statistics(const Matrix& visible, const Matrix& hidden, float factor) {
  spare_.reshape(batch_rows, hidden.columns());
  std::ranges::transform(hidden.all(), spare_[0], [=](float x) { return factor * x; });
  add_product(visible.view().transposed(), spare_, weights_.slopes);
  add_rows(spare_, hidden_biases_.slopes);
  add_rows(visible, visible_biases_.slopes, factor);
}

}  // namespace gdm::plugins
