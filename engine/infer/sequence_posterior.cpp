#include "infer/sequence_posterior.hpp"

#include <fmt/format.h>

#include <gdm/panel_store.hpp>

#include "dsl/suggest.hpp"

namespace gdm {
namespace {

constexpr double most_cells = 4e8;  // of one run's trellises

/// A normalised chain's are what it tabulates after each level.
std::vector<double> move_logs(const Factor& factor, int level, int states) {
  if (!factor.line->chain()->is_normalised()) {
    std::vector<double> logs = factor.values[1].numbers;
    logs.resize(logs.size() + states);
    return logs;
  }
  std::vector<double> logs;
  std::vector<double> row(states);
  for (std::int32_t from = 0; from <= states; ++from) {
    const std::int32_t before = from < states ? from : empty_code;
    const std::array<Cells, 2> cells = {
        {{.codes = &empty_code, .complete = false}, {.codes = &before, .complete = false}}};
    const Group group{.level = level, .size = 1};
    std::ranges::fill(row, 0.0);
    dynamic_cast<const Tabulated&>(*factor.distribution)
        .tabulate({.rows = 1, .columns = cells}, {&group, 1}, {.data = row.data(), .stride = 1});
    logs.insert(logs.end(), row.begin(), row.end());
  }
  return logs;
}

}  // namespace

SequencePosterior::SequencePosterior(const Model& model, const Frame& frame, const Question& question)
    : model_(model), frame_(frame), question_(question) {
  if (!model.ties_rows() || question.goal == Question::Goal::groups || !question.scores_chains) return;
  const auto is_open = [&](int id) { return frame.columns[id]->missing > 0 || question.asks_about(id); };
  for (int id = 0; id < std::ssize(model.variables); ++id) {
    const Variable& variable = model.variables[id];
    if (!variable.per_sequence || !(variable.parent || question.asks_about(id)) || !is_open(id)) continue;
    roots_.push_back(id);
    if (static_cast<double>(combinations_) * variable.levels() > 1e6)
      throw Error(fmt::format("summing over {} in each sequence is intractable; give them fewer levels",
                              dsl::list_names(model.names(roots_))));
    combinations_ *= variable.levels();
  }
  for (int f = 0; f < std::ssize(model.factors); ++f) {
    const Factor& factor = model.factors[f];
    const Chain* chain = factor.line->chain();
    if (chain == nullptr || !factor.distribution || (chain->is_normalised() && !is_open(factor.children[0]))) continue;
    if (chain_ >= 0) {
      throw Error(
          fmt::format("'{}' and '{}' are both chains with unknown cells, and summing over two is intractable; fill in "
                      "one, or make them one variable",
                      model.variables[roots_.back()].info.name, model.variables[factor.children[0]].info.name));
    }
    chain_ = f;
    roots_.push_back(factor.children[0]);
    states_ = model.variables[roots_.back()].levels();
    normalises_ = !chain->is_normalised();
  }
}

void SequencePosterior::reset(Range rows) {
  rows_ = rows;
  const std::int64_t size = rows.end - rows.begin;
  if (static_cast<double>(size) * combinations_ * states_ > most_cells) {
    throw Error(fmt::format(
        "{}: this sequence's rows times its {} combinations of states are more than {:.0f}; cut it into shorter ones",
        frame_.place(rows.begin), static_cast<std::int64_t>(combinations_) * states_, most_cells));
  }
  trellises_.resize(combinations_);
  for (Trellis& trellis : trellises_) trellis.reset(size, states_);
  if (normalises_) unobserved_.reset(size, states_);
  for (auto& [level, moves] : moves_) std::ranges::fill(moves.sums, 0.0);
  log_densities_.resize(size);
  states_on_path_.resize(question_.path != Question::Path::none ? size : 0);
  combinations_on_path_.resize(states_on_path_.size());
  culprits_.clear();
}

void SequencePosterior::store(std::int64_t first, int rows, Panel logs, const double* common) {
  for (std::ptrdiff_t c = 0; c < combinations_; ++c)
    trellises_[c].store(first - rows_.begin, rows, logs.from(c * states_), common);
}

void SequencePosterior::store_unobserved(std::int64_t first, int rows, Panel logs) {
  unobserved_.store(first - rows_.begin, rows, logs, nullptr);
}

const Moves& SequencePosterior::moves_at(int level) {
  if (const auto known = moves_.find(level); known != moves_.end()) return known->second;
  std::vector<double> logs = chain_ < 0 ? std::vector<double>(2) : move_logs(model_.factors[chain_], level, states_);
  for (double& log : logs) log /= frame_.temperature;
  return moves_.try_emplace(level, states_, std::move(logs)).first->second;
}

int SequencePosterior::level_in(int combination, int variable) const {
  for (auto root = roots_.rbegin() + (chain_ >= 0 ? 1 : 0); root != roots_.rend();
       combination /= model_.variables[*root++].levels()) {
    if (*root == variable) return combination % model_.variables[variable].levels();
  }
  return -1;
}

Trellis::Steps SequencePosterior::steps_of(int combination, Range rows) {
  const std::vector<int> none;
  const std::vector<int>& parents = chain_ >= 0 ? model_.factors[chain_].parents : none;
  const bool varies = std::ranges::any_of(parents, [&](int id) { return !model_.variables[id].per_sequence; });
  steps_.resize(varies ? rows.end : 1);
  for (std::int64_t row = rows.begin; row < (varies ? rows.end : rows.begin + 1); ++row) {
    int level = 0;
    for (const int parent : parents) {
      const int own = level_in(combination, parent) >= 0 ? level_in(combination, parent)
                                                         : frame_.columns[parent]->code(rows_.begin + row);
      if (own < 0) {
        throw Error(
            fmt::format("{}: '{}' is unknown, and a hidden chain needs its parents in each row; fill it in, or declare "
                        "it per sequence",
                        frame_.place(rows_.begin + row), model_.variables[parent].info.name));
      }
      level = level * model_.variables[parent].levels() + own;
    }
    steps_[varies ? row : 0] = &moves_at(level);
  }
  return {.moves = steps_.data(), .stride = varies ? 1 : 0};
}

void SequencePosterior::solve() {
  for (std::int64_t first = rows_.begin; first < rows_.end;) {
    const std::int64_t end = frame_.sequence_start(first + 1);
    solve({.begin = first - rows_.begin, .end = end - rows_.begin});
    first = end;
  }
}

void SequencePosterior::solve(Range rows) {
  using enum Question::Path;
  std::vector<std::vector<std::int32_t>> paths(question_.path == best && chain_ >= 0 ? combinations_ : 0);
  for (int c = 0; c < combinations_; ++c) {
    const Trellis::Steps steps = steps_of(c, rows);
    if (!paths.empty()) {
      trellises_[c].best_path(rows, steps, states_on_path_.data());
      paths[c].assign(&states_on_path_[rows.begin], states_on_path_.data() + rows.end);
    }
    trellises_[c].filter(rows, steps);
  }
  mix(rows);
  if (normalises_) {
    unobserved_.filter(rows, steps_of(0, rows));
    for (std::int64_t row = rows.begin; row < rows.end; ++row) log_densities_[row] -= unobserved_.log_steps[row];
  }
  if (log_densities_[rows.end - 1] == -infinity) {
    const auto first = log_densities_.begin() + rows.begin;
    culprits_[rows_.begin + rows.end] =
        rows_.begin + (std::find(first, log_densities_.end(), -infinity) - log_densities_.begin());
    if (question_.goal == Question::Goal::posterior && !frame_.filters)
      std::fill(first, first + (rows.end - rows.begin), -infinity);
  }

  const auto share_of = [&](int c) { return trellises_[c].log_steps[rows.end - 1]; };
  if (question_.path != none) {
    Random random(question_.seed, rows_.begin + rows.begin);
    int chosen = 0;
    double rest = random.uniform();
    for (int c = 0; c < combinations_ && (question_.path == best || rest > 0); ++c) {
      if (share_of(c) > (question_.path == best ? share_of(chosen) : 0)) chosen = c;
      rest -= share_of(c);
    }
    std::fill_n(&combinations_on_path_[rows.begin], rows.end - rows.begin, chosen);
    if (!paths.empty()) std::ranges::copy(paths[chosen], &states_on_path_[rows.begin]);
    if (question_.path == drawn)
      trellises_[chosen].draw_path(rows, steps_of(chosen, rows), random, states_on_path_.data());
  }
  if (question_.goal != Question::Goal::posterior || frame_.filters) return;
  for (int c = 0; c < combinations_; ++c) {
    const double share = share_of(c);
    std::fill_n(&trellises_[c].log_steps[rows.begin], rows.end - rows.begin, share);
    if (share > 0 && chain_ >= 0)
      trellises_[c].smooth(rows, steps_of(c, rows),
                           question_.weighted ? share * frame_.weight(rows_.begin + rows.begin) : 0);
  }
}

void SequencePosterior::mix(Range rows) {
  if (combinations_ == 1) {
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      double& step = trellises_[0].log_steps[row];
      log_densities_[row] = step;
      step = step > -infinity ? 1 : 0;
    }
    return;
  }
  std::vector<double> logs(combinations_);  // of their shares, which may be too small for a double to hold
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    for (int c = 0; c < combinations_; ++c) logs[c] += trellises_[c].log_steps[row];
    const double top = std::max(std::ranges::max(logs), -1e300);
    double total = 0;
    for (int c = 0; c < combinations_; ++c) total += trellises_[c].log_steps[row] = std::exp(logs[c] - top);
    log_densities_[row] = top + std::log(total);
    for (int c = 0; c < combinations_ && total > 0; ++c) {
      logs[c] -= log_densities_[row];
      trellises_[c].log_steps[row] /= total;
    }
  }
}

void SequencePosterior::load(std::int64_t first, int rows, const double* weights, double* log_density,
                             Panel posterior) const {
  first -= rows_.begin;
  std::copy_n(&log_densities_[first], rows, log_density);
  std::array<double, block_rows> factors{};
  for (std::ptrdiff_t c = 0; c < combinations_ && question_.goal == Question::Goal::posterior; ++c) {
    std::copy_n(&trellises_[c].log_steps[first], rows, factors.begin());
    for (int row = 0; row < rows && weights != nullptr; ++row) factors[row] *= weights[row];
    trellises_[c].load(first, rows, factors.data(), posterior.from(c * states_));
  }
}

std::int32_t SequencePosterior::level_on_path(int variable, std::int64_t row) const {
  row -= rows_.begin;
  return chain_ >= 0 && variable == roots_.back() ? states_on_path_[row]
                                                  : level_in(combinations_on_path_[row], variable);
}

std::int64_t SequencePosterior::culprit(std::int64_t row) const {
  const auto found = culprits_.upper_bound(row);
  return found != culprits_.end() ? found->second : row;
}

std::map<int, std::vector<double>> SequencePosterior::counts() const {
  std::map<int, std::vector<double>> all;
  for (const auto& [level, moves] : moves_) all[level] = moves.counts();
  return all;
}

}  // namespace gdm
