#include "machine.hpp"

#include <gdm/domain.hpp>
#include <gdm/vector_math.hpp>
#include <numeric>

#include "../running_sums.hpp"
#include "networks/matrix.hpp"

namespace gdm::plugins {
namespace {

constexpr Effort for_a_row{.exact_terms = 1.1e6, .chains = 30, .temperatures = 1000};
constexpr Effort for_a_draw{.exact_terms = 7e4, .chains = 12, .temperatures = 200};

/// The sum of log(1 + exp(x)), which sums out a layer.
double softplus_sum(std::span<const double> x) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t i = 0; i < x.size(); ++i) sum += std::max(x[i], 0.0) + std::log1p(exp_nonpositive(-std::abs(x[i])));
  return sum;
}

/// Replaces logarithms by their numbers' shares of the total, and returns the logarithm of that.
double normalise(std::vector<double>& logs) {
  const double top = std::ranges::max(logs);
  for (double& x : logs) x = exp_nonpositive(x - top);
  const double total = std::reduce(logs.begin(), logs.end());
  for (double& x : logs) x /= total;
  return top + std::log(total);
}

bool can_enumerate(const Machine& machine, const Effort& effort) {
  const auto [smaller, larger] = std::minmax({machine.visible(), machine.hidden()});
  return smaller == 0 || std::ldexp(larger, smaller) <= effort.exact_terms;
}

/// Goes through the states of the smaller layer in Gray's order, which changes one unit at a time. Calls `visit` with
/// the logarithm of each one's sum over the larger layer, its bits, and the larger layer's log-odds.
template <class Visit>
void enumerate(const Machine& machine, const Visit& visit) {
  const bool over_hidden = machine.hidden() < machine.visible();
  const std::vector<double>& biases = over_hidden ? machine.hidden_biases : machine.visible_biases;
  std::vector<double> odds = over_hidden ? machine.visible_biases : machine.hidden_biases;
  const std::size_t unit_stride = over_hidden ? 1 : machine.hidden();
  const std::size_t other_stride = over_hidden ? machine.hidden() : 1;
  double own = machine.constant;
  for (std::uint64_t count = 1, state = 0;; ++count) {
    visit(own + softplus_sum(odds), state, odds);
    const std::size_t unit = std::countr_zero(count);
    if (unit == biases.size()) return;
    state ^= std::uint64_t{1} << unit;
    const double sign = (state >> unit & 1) != 0 ? 1 : -1;
    own += sign * biases[unit];
    for (std::size_t i = 0; i < odds.size(); ++i)
      odds[i] += sign * machine.weights[unit * unit_stride + i * other_stride];
  }
}

Matrix matrix_of(const std::vector<double>& numbers, int rows) {
  Matrix matrix(rows, static_cast<int>(numbers.size() / rows));
  for (int row = 0; row < rows; ++row)
    std::copy_n(&numbers[static_cast<std::size_t>(row) * matrix.columns()], matrix.columns(), matrix[row]);
  return matrix;
}

float dot(const float* a, const float* b, int size) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < size; ++i) sum += a[i] * b[i];
  return sum;
}

/// Annealed importance sampling (Neal 2001; Salakhutdinov and Murray 2008). Gibbs chains pass from independent units
/// at the base biases to the machine, through the geometric means between the two. They cross between modes while
/// those are shallow, and their weights correct the shares in which they end there.
struct Annealed {
  Annealed(const Machine& machine, const Effort& effort, Random& random) : shares(effort.chains) {
    const Matrix weights = matrix_of(machine.weights, machine.visible());
    const Matrix hidden_biases = matrix_of(machine.hidden_biases, 1);
    const Matrix base = matrix_of(machine.base_biases, 1);
    Matrix excess = matrix_of(machine.visible_biases, 1);
    std::ranges::transform(excess.all(), base.all(), excess[0], std::minus());
    Matrix transposed;
    transposed.set_transposed(weights);
    Matrix odds;
    hidden.reshape(effort.chains, machine.hidden());
    for (int step = 0; step <= effort.temperatures; ++step) {
      const float heat = static_cast<float>(step) / static_cast<float>(effort.temperatures);
      visible.repeat(excess, effort.chains);
      add_product(hidden.view(), transposed, visible);
      for (int chain = 0; chain < effort.chains; ++chain)
        std::transform(base[0], base[1], visible[chain], visible[chain],
                       [=](float a, float x) { return a + heat * x; });
      apply_logistic(visible);
      draw_bits(visible, random);
      odds.repeat(hidden_biases, effort.chains);
      add_product(visible.view(), weights, odds);
      std::ranges::transform(odds.all(), hidden[0], [=](float x) { return heat * x; });
      apply_logistic(hidden);
      if (step == effort.temperatures) break;
      draw_bits(hidden, random);
      for (int chain = 0; chain < effort.chains; ++chain) {
        const double gap =
            dot(visible[chain], excess[0], machine.visible()) + dot(hidden[chain], odds[chain], machine.hidden());
        shares[chain] += gap / effort.temperatures;
      }
    }
    log_partition = machine.constant + softplus_sum(machine.base_biases) + machine.hidden() * std::log(2.0) +
                    normalise(shares) - std::log(effort.chains);
  }

  Matrix visible;              // a draw in each chain
  Matrix hidden;               // the probabilities given that draw
  std::vector<double> shares;  // of the chains' total weight
  double log_partition;
};

}  // namespace

Machine Machine::given(std::span<const Bit> cells) const {
  Machine rest(0, hidden());
  rest.constant = constant;
  rest.hidden_biases = hidden_biases;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] < 0) {
      rest.visible_biases.push_back(visible_biases[i]);
      rest.base_biases.push_back(base_biases[i]);
      rest.weights.insert(rest.weights.end(), weights_of(i), weights_of(i) + hidden());
    } else if (cells[i] > 0) {
      rest.constant += visible_biases[i];
      std::transform(rest.hidden_biases.begin(), rest.hidden_biases.end(), weights_of(i), rest.hidden_biases.begin(),
                     std::plus());
    }
  }
  return rest;
}

LogSum Machine::log_partition(const Effort& effort, Random& random) const {
  if (can_enumerate(*this, effort)) {
    std::vector<double> logs;
    enumerate(*this, [&](double log, auto&&...) { logs.push_back(log); });
    return {.value = normalise(logs)};
  }
  const Annealed annealed(*this, effort, random);
  double squares = 0;
  for (const double share : annealed.shares) squares += std::pow(share * effort.chains - 1, 2);
  return {.value = annealed.log_partition, .error = std::sqrt(squares / (effort.chains - 1) / effort.chains)};
}

double Machine::log_sum(std::span<const Bit> cells) const {
  Random random(0, 0);
  return given(cells).log_partition(for_a_row, random).value;
}

std::vector<Bit> Machine::draw(Random& random) const {
  std::vector<Bit> bits(visible());
  if (bits.empty()) return bits;
  if (can_enumerate(*this, for_a_draw)) {
    double best = -HUGE_VAL;  // with Gumbel's noise, the largest logarithm is a draw
    enumerate(*this, [&](double log, std::uint64_t state, const std::vector<double>& odds) {
      const double noisy = log - std::log(-std::log(random.uniform()));
      if (noisy <= best) return;
      best = noisy;
      for (int i = 0; i < visible(); ++i)
        bits[i] = static_cast<Bit>(hidden() < visible() ? random.uniform() < from_coordinate(unit, odds[i])
                                                        : (state >> i & 1) != 0);
    });
    return bits;
  }
  Annealed annealed(*this, for_a_draw, random);
  std::partial_sum(annealed.shares.begin(), annealed.shares.end(), annealed.shares.begin());
  std::copy_n(annealed.visible[draw_index(annealed.shares, random)], visible(), bits.begin());
  return bits;
}

std::vector<double> Machine::hidden_means() const {
  Random random(0, 0);
  std::vector<double> means(hidden());
  if (can_enumerate(*this, for_a_row)) {
    const double total = log_partition(for_a_row, random).value;
    enumerate(*this, [&](double log, std::uint64_t state, const std::vector<double>& odds) {
      const double share = std::exp(log - total);
      for (int j = 0; j < hidden(); ++j)
        means[j] +=
            share * (hidden() < visible() ? static_cast<double>(state >> j & 1) : from_coordinate(unit, odds[j]));
    });
    return means;
  }
  const Annealed annealed(*this, for_a_row, random);
  for (int chain = 0; chain < for_a_row.chains; ++chain) {
    for (int j = 0; j < hidden(); ++j) means[j] += annealed.shares[chain] * annealed.hidden[chain][j];
  }
  return means;
}

}  // namespace gdm::plugins
