#include "infer/elimination.hpp"

#include <gdm/softmax.hpp>

namespace gdm {
namespace {

void add(const double* __restrict from, int rows, double* __restrict to) {
  for (int row = 0; row < rows; ++row) to[row] += from[row];
}

void clear(const Plan::Table& table, Panel cells) { std::fill_n(cells[table.first], table.cells * cells.stride, 0.0); }

/// Multiplies the probability of a cluster's last variable by the posterior of the others.
void weigh_cluster(const Plan::Table& cluster, const Plan::Table& message, Panel cells, int rows,
                   const double* weights) {
  for (int row = 0; row < rows && message.scope.empty(); ++row) {
    cells[message.first][row] = !(cells[0][row] > -infinity) ? 0 : weights != nullptr ? weights[row] : 1;
  }
  const std::int64_t levels = cluster.cells / message.cells;
  for (std::int64_t c = 0; c < cluster.cells; ++c) {
    const double* __restrict outer = cells[message.first + c / levels];
    double* __restrict inner = cells[cluster.first + c];
    for (int row = 0; row < rows; ++row) inner[row] *= outer[row];
  }
}

}  // namespace

void sum_out(const Plan& plan, Panel cells, int rows) {
  for (const Plan::Step& step : plan.steps) {
    const Plan::Table& cluster = plan.tables[step.cluster];
    if (!step.inputs.empty()) clear(cluster, cells);
    for (std::size_t i = 0; i < step.inputs.size(); ++i) {
      const Panel input = cells.from(plan.tables[step.inputs[i]].first);
      for (std::int64_t c = 0; c < cluster.cells; ++c)
        add(input[step.input_cells[i][c]], rows, cells[cluster.first + c]);
    }
    if (step.message < 0) return;
    const Plan::Table& message = plan.tables[step.message];
    const auto levels = static_cast<int>(cluster.cells / message.cells);
    for (std::int64_t m = 0; m < message.cells; ++m) {
      const Panel scores = cells.from(cluster.first + m * levels);
      softmax(scores, levels, rows, scores, cells[message.first + m]);
    }
    if (message.scope.empty()) add(cells[message.first], rows, cells[0]);
  }
}

void spread_posterior(const Plan& plan, Panel cells, int rows, const double* weights) {
  for (auto step = plan.steps.rbegin(); step != plan.steps.rend(); ++step) {
    const Plan::Table& cluster = plan.tables[step->cluster];
    if (step->message >= 0) weigh_cluster(cluster, plan.tables[step->message], cells, rows, weights);
    for (std::size_t i = 0; i < step->inputs.size(); ++i) {
      const Plan::Table& input = plan.tables[step->inputs[i]];
      clear(input, cells);
      for (std::int64_t c = 0; c < cluster.cells; ++c)
        add(cells[cluster.first + c], rows, cells[input.first + step->input_cells[i][c]]);
    }
  }
}

int draw_level(Panel probabilities, int levels, int row, Random& random) {
  double rest = random.uniform();
  int drawn = 0;
  for (int level = 0; level < levels && rest > 0; ++level) {
    if (probabilities[level][row] > 0) drawn = level;
    rest -= probabilities[level][row];
  }
  return drawn;
}

}  // namespace gdm
