#include "train/separation.hpp"

#include <gdm/block_cholesky.hpp>

namespace gdm {
namespace {

constexpr std::int64_t largest_exact_block = 2000;
constexpr double short_step = 0.2;         // in an output
constexpr double negligible_gain = 1e-11;  // for each row

Eigen::VectorXd newton_step(const Smooth& objective, Order order, const std::vector<double>& gradient,
                            std::vector<double> curvature) {
  Eigen::VectorXd step = -Eigen::Map<const Eigen::VectorXd>(gradient.data(), std::ssize(gradient));
  BlockCholesky(objective.blocks(order), std::move(curvature)).solve_in_place(step);
  return step;
}

/// The most that the step moves an output through each input, and under -1 through the rest.
std::map<int, double> moves_of(const Eigen::VectorXd& step, const std::vector<Weight>& weights) {
  std::map<int, double> moves;
  for (Eigen::Index i = 0; i < std::ssize(weights); ++i) {
    if (weights[i].reach == 0) continue;
    double& move = moves[weights[i].input];
    move = std::isnan(step[i]) ? infinity : std::max(move, std::abs(step[i]) * weights[i].reach);
  }
  return moves;
}

bool is_short(const std::map<int, double>& moves) {
  double total = 0;
  for (const auto& [input, move] : moves) total += move;
  return total < short_step;
}

}  // namespace

std::optional<std::vector<std::size_t>> find_separation(Smooth& objective, const std::vector<Weight>& weights,
                                                        const Evaluation* known) {
  const Job job = objective.job();
  const Order order = known != nullptr || (job.largest_block <= largest_exact_block && job.cheap_hessian)
                          ? Order::hessian
                          : Order::diagonal;
  Eigen::VectorXd theta = Eigen::Map<Eigen::VectorXd>(objective.theta().data(), job.parameters);
  const auto evaluate = [&](const Eigen::VectorXd& at, Order wanted, int every) {
    Evaluation evaluation;
    objective.evaluate({at.data(), static_cast<std::size_t>(at.size())}, wanted, every, evaluation);
    return evaluation;
  };

  // A direction that is flat on all rows is flat on a sample too, so a short step on its curvature settles the matter.
  if (const int every = sampling_interval(job.rows, job.largest_block); every > 1 && known == nullptr) {
    const auto step = newton_step(objective, order, evaluate(theta, Order::gradient, 1).gradient,
                                  evaluate(theta, order, every).curvature);
    if (is_short(moves_of(step, weights))) return std::nullopt;
  }

  Eigen::VectorXd step;
  for (int round = 0; round < (order == Order::hessian ? 40 : 1); ++round) {
    Evaluation here = round == 0 && known != nullptr ? *known : evaluate(theta, order, 1);
    step = newton_step(objective, order, here.gradient, std::move(here.curvature));
    if (here.value == infinity || is_short(moves_of(step, weights))) return std::nullopt;
    const double gain = -step.dot(Eigen::Map<Eigen::VectorXd>(here.gradient.data(), step.size()));
    if (!(gain > negligible_gain * objective.row_weight() * static_cast<double>(job.rows))) break;
    double length = 1;
    while (length > 1e-6 && !(evaluate(theta + length * step, Order::value, 1).value < here.value)) length /= 4;
    theta += length * step;
  }

  std::map<int, double> moves = moves_of(step, weights);
  moves.erase(-1);
  double longest = 0;
  for (const auto& [input, move] : moves) longest = std::max(longest, move);
  std::vector<std::size_t> diverging;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const double move = std::abs(step[static_cast<Eigen::Index>(i)]) * weights[i].reach;
    if (weights[i].input >= 0 && !(move < std::min(longest / 10, short_step))) diverging.push_back(i);
  }
  return diverging;
}

}  // namespace gdm
