#include "infer/inference.hpp"

#include <fmt/format.h>

#include <numeric>

#include "dsl/suggest.hpp"
#include "infer/elimination.hpp"

namespace gdm {
namespace {

constexpr double cached_cells = 1 << 18;  // the most that the tables of a run may hold, unless it is a single row
constexpr std::size_t most_plans = 256;

}  // namespace

Inference::Inference(const Model& model, const Frame& frame, Question question)
    : model_(model),
      frame_(frame),
      question_(std::move(question)),
      sequences_(model, frame, question_),
      branch_of_(model.variables.size(), -1),
      cells_(model.variables.size()),
      codes_(model.variables.size()) {
  std::set<int> asked;
  for (const std::vector<int>& scope : question_.asked) asked.insert(scope.begin(), scope.end());
  asked.insert(sequences_.roots().begin(), sequences_.roots().end());
  for (const Factor& factor : model.factors) {
    const bool is_markov = factor.line->chain() != nullptr && !factor.line->is_field();
    met_hidden_ = met_hidden_ || (is_markov && frame.columns[factor.children[0]]->missing > 0);
  }
  for (auto next = model.order.rbegin(); next != model.order.rend(); ++next) {
    const int id = *next;
    if (!model.variables[id].parent && !asked.contains(id) && !question_.variable_tilts.contains(id)) continue;
    branch_of_[id] = static_cast<int>(branches_.size());
    Branch& branch = branches_.emplace_back();
    branch.variable = id;
    branch.asked = asked.contains(id);
    branch.needed = branch.asked || question_.variable_tilts.contains(id);
  }
  for (const Factor& factor : model.factors) {
    for (const int parent : factor.parents) {
      Branch& branch = branches_[branch_of_[parent]];
      std::ranges::copy_if(factor.children, std::back_inserter(branch.below), [&](int child) {
        return !factor.ignored && (branch_of_[child] >= 0 || frame.columns[child]->missing < frame.rows);
      });
      for (const int child : factor.children) branch.needed = branch.needed || question_.wanted.contains(child);
    }
  }
}

void Inference::run(std::int64_t block, const std::function<void()>& visit) {
  run(block, 0, rows_in_block(frame_.rows, block), visit);
}

void Inference::run(std::int64_t block, int offset, int rows, const std::function<void()>& visit) {
  const Range own{.begin = block * block_rows + offset, .end = block * block_rows + offset + rows};
  if (!sequences_.roots().empty())
    return run_sequences({.begin = frame_.sequence_start(own.begin), .end = frame_.sequence_start(own.end)}, visit);
  for_runs(own, [&] {
    if (question_.goal != Question::Goal::groups) {
      fill_tables();
      sum_out(*plan_, work_, rows_);
      if (question_.checks_scores) check_scores(work_[0]);
    }
    if (question_.goal == Question::Goal::posterior) spread_posterior(*plan_, work_, rows_, weights_);
    visit();
  });
}

void Inference::run_sequences(Range rows, const std::function<void()>& visit) {
  if (rows.begin == rows.end) return;
  sequences_.reset(rows);
  for_runs(rows, [&] {
    fill_tables();
    sum_out(*plan_, work_, rows_);
    const Panel roots = table(plan_->steps.back().cluster);
    const std::int64_t cells = plan_->tables[plan_->steps.back().cluster].cells;
    for (std::int64_t c = 0; c < cells; ++c) check_scores(roots[c]);
    check_scores(work_[0]);
    sequences_.store(row(0), rows_, roots, work_[0]);
    if (!sequences_.needs_unobserved()) return;
    std::fill_n(work_.data, cells * work_.stride, 0.0);
    add_factor(sequences_.chain(), work_);
    sequences_.store_unobserved(row(0), rows_, work_);
  });
  sequences_.solve();
  first_tied_row_ = rows.begin;
  for_runs(rows, [&] {
    const bool has_own = plan_->steps.size() > 1;  // categories that a row hides beside the roots
    has_own ? fill_tables() : size_tables();
    if (has_own) sum_out(*plan_, work_, rows_);
    sequences_.load(row(0), rows_, weights_, work_[0], table(plan_->steps.back().cluster));
    if (question_.goal == Question::Goal::posterior) spread_posterior(*plan_, work_, rows_, weights_);
    visit();
  });
}

void Inference::for_runs(Range rows, const std::function<void()>& work) {
  for (std::int64_t first = rows.begin; first < rows.end; first = (block_ + 1) * block_rows) {
    block_ = first / block_rows;
    const auto offset = static_cast<int>(first % block_rows);
    run_rows(offset, static_cast<int>(std::min<std::int64_t>(block_rows - offset, rows.end - first)), work);
  }
}

std::int32_t Inference::level_on_path(int variable, int index) const {
  return std::ranges::count(sequences_.roots(), variable) > 0 ? sequences_.level_on_path(variable, row(index)) : -1;
}

void Inference::run_rows(int offset, int rows, const std::function<void()>& work) {
  offset_ = offset;
  rows_ = rows;
  for (std::size_t id = 0; id < cells_.size(); ++id) cells_[id] = frame_.columns[id]->blocks[block_].from(offset);
  weights_ = question_.weighted && frame_.weights ? frame_.weights->blocks[block_].numbers + offset : nullptr;
  find_hidden();
  choose_plan();
  // Each of a posterior's draws takes a call of its own, which wants more rows than the cache holds.
  if (rows > 1 && plan_->cells * rows > cached_cells * (model_.record.draws > 0 ? 16 : 1)) {
    run_rows(offset, rows / 2, work);
    run_rows(offset + rows / 2, rows - rows / 2, work);
    return;
  }
  if (plan_->cells > Plan::most_cells) {
    throw Error(
        fmt::format("{}: summing over the unknown {} is intractable: it needs a table of more than {:.0f} cells; "
                    "fill in some of them, or give the variables fewer parents",
                    frame_.place(row(0)), dsl::list_names(model_.names(hidden_)), Plan::most_cells));
  }
  if (!plan_->indexed) plan_->index(model_);
  if (groupings_.size() < plan_->groupings.size()) groupings_.resize(plan_->groupings.size());
  for (std::size_t g = 0; g < plan_->groupings.size(); ++g) groupings_[g].divide(plan_->groupings[g], codes_, rows);
  work();
}

void Inference::find_hidden() {
  hidden_.clear();
  for (Branch& branch : branches_) {
    const Cells& cells = cells_[branch.variable];
    codes_[branch.variable] = cells.codes;
    branch.hidden = false;
    if (!cells.complete) mark_sought(branch);
    met_hidden_ = met_hidden_ || branch.hidden;
    if (question_.goal == Question::Goal::groups) continue;
    if (branch.hidden || branch.asked) {
      hidden_.push_back(branch.variable);
    } else if (!cells.complete) {
      std::transform(cells.codes, cells.codes + rows_, branch.codes.begin(),
                     [](std::int32_t code) { return std::max(code, 0); });
      codes_[branch.variable] = branch.codes.data();
    }
  }
  std::ranges::sort(hidden_);
}

void Inference::mark_sought(Branch& branch) {
  const bool always = branch.needed || std::ranges::any_of(branch.below, [&](int id) { return cells_[id].complete; });
  const std::int32_t* codes = cells_[branch.variable].codes;
  for (int row = 0; row < rows_; ++row) branch.sought[row] = codes[row] < 0;
  for (int row = 0; row < rows_ && !always; ++row) {
    branch.sought[row] =
        branch.sought[row] && std::ranges::any_of(branch.below, [&](int id) {
          return !cells_[id].missing(row) || (branch_of_[id] >= 0 && branches_[branch_of_[id]].sought[row]);
        });
  }
  branch.hidden = std::find(branch.sought.data(), branch.sought.data() + rows_, true) != branch.sought.data() + rows_;
}

void Inference::choose_plan() {
  if (plan_ != nullptr && plan_->hidden == hidden_) return;
  if (plans_.size() >= most_plans || (plan_ != nullptr && plan_->indexed && plan_->cells > cached_cells))
    plans_.clear();
  plan_ = &plans_.try_emplace(hidden_, model_, hidden_, question_.asked, sequences_.roots()).first->second;
}

void Inference::size_tables() {
  work_.stride = rows_ < 8 ? rows_ : (rows_ + 7) / 8 * 8 + 8;
  memory_.resize(std::max(memory_.size(), static_cast<std::size_t>(plan_->cells) * work_.stride + 8));
  work_.data = memory_.data() + (-reinterpret_cast<std::uintptr_t>(memory_.data()) / sizeof(double)) % 8;  // aligned
}

void Inference::fill_tables() {
  size_tables();
  std::fill_n(work_.data, plan_->factor_cells * work_.stride, 0.0);
  for (std::size_t h = 0; h < hidden_.size(); ++h) add_evidence(hidden_[h], table(plan_->own_tables[h]));
  for (int f = 0; f < std::ssize(model_.factors); ++f) add_factor(f, table(plan_->uses[f].table));
  if (frame_.temperature == 1) return;
  for (double& cell : std::span(work_.data, plan_->factor_cells * work_.stride)) cell /= frame_.temperature;
}

/// A row that shows the variable rules out its other levels. A parent without a line has its training shares.
void Inference::add_evidence(int variable, Panel table) const {
  const Variable& known = model_.variables[variable];
  const auto tilt = question_.variable_tilts.find(variable);
  const bool tilted = tilt != question_.variable_tilts.end();
  if (frame_.columns[variable]->missing == frame_.rows && known.modelled && !tilted) return;
  const std::int32_t* codes = cells_[variable].codes;
  for (int level = 0; level < known.levels(); ++level) {
    const double unknown = (known.modelled ? 0 : std::log(known.shares[level])) + (tilted ? tilt->second[level] : 0);
    for (int row = 0; row < rows_; ++row)
      table[level][row] = codes[row] < 0 ? unknown : codes[row] == level ? 0 : -infinity;
  }
}

void Inference::add_factor(int index, Panel scores) {
  const Factor& factor = model_.factors[index];
  const bool has_moves = index == sequences_.chain() ? !factor.line->is_field()
                                                     : factor.line->chain() != nullptr && !question_.scores_chains;
  if (!factor.distribution || has_moves) return;
  const Plan::Use& use = plan_->uses[index];
  const Groups groups = groups_of(index);
  if (const auto tilt = question_.factor_tilts.find(index); tilt != question_.factor_tilts.end()) {
    const Block block = columns_of(factor);
    for (const Group& group : groups) {
      for (int i = 0; i < group.size; ++i)
        scores[group.slot][group.row(i)] += tilt->second(block, group.level, group.row(i));
    }
  }
  if (use.child_hidden) {
    dynamic_cast<const Tabulated&>(*factor.distribution).tabulate(columns_of(factor), groups, scores);
  } else if (std::ranges::any_of(factor.children, [&](int id) { return frame_.columns[id]->missing < frame_.rows; })) {
    // A term that is common to this factor's levels is not common to those that another factor serves.
    naming_rows(factor, [&] {
      blaming(factor.density().name(), [&] {
        factor.distribution->score(columns_of(factor), groups, scores,
                                   factor.level_of.empty() ? question_.need : Need::absolute);
      });
    });
  }
}

/// A NaN or an infinite density can only come from a plugin, so each is tried alone to name it.
void Inference::check_scores(const double* scores) {
  const auto is_faulty = [](double score) { return !(score < infinity); };
  if (std::count_if(scores, scores + rows_, is_faulty) == 0) return;
  const auto bad = static_cast<int>(std::find_if(scores, scores + rows_, is_faulty) - scores);
  for (int f = 0; f < std::ssize(model_.factors); ++f) {
    const std::int64_t cells = plan_->tables[plan_->uses[f].table].cells;
    std::fill_n(work_.data, cells * work_.stride, 0.0);
    add_factor(f, work_);
    for (std::int64_t c = 0; c < cells; ++c) {
      if (!is_faulty(work_[c][bad])) continue;
      throw Error(fmt::format("{}: the density '{}' gave {} for {}; check this row for extreme values, or the plugin",
                              frame_.place(row(bad)), model_.factors[f].density().name(),
                              std::isnan(work_[c][bad]) ? "no number" : "infinity",
                              dsl::list_names(model_.names(model_.factors[f].children))));
    }
  }
  throw Error(fmt::format("{}: this row's density overflows; check it for extreme values", frame_.place(row(bad))));
}

void Inference::draw_hidden(std::span<Random> by_row, std::span<CellWriter> by_variable) const {
  for (auto step = plan_->steps.rbegin(); step != plan_->steps.rend(); ++step) {
    const std::vector<int>& scope = plan_->tables[step->cluster].scope;
    const int levels = model_.variables[scope.back()].levels();
    for (int row = 0; row < rows_; ++row) {
      std::int64_t given = 0;
      for (const int id : std::span(scope).first(scope.size() - 1))
        given = given * model_.variables[id].levels() + by_variable[id].codes[offset_ + row];
      by_variable[scope.back()].codes[offset_ + row] =
          draw_level(table(step->cluster).from(given * levels), levels, row, by_row[offset_ + row]);
    }
  }
}

Block Inference::columns_of(const Factor& factor) {
  gathered_.clear();
  for (const int id : factor.children) gathered_.push_back(cells_[id]);
  for (const int id : factor.inputs) gathered_.push_back(cells_[id]);
  if (factor.line->chain() == nullptr || factor.line->is_field()) return {.rows = rows_, .columns = gathered_};
  const Column& levels = *frame_.columns[factor.children[0]];
  for (int i = 0; i < rows_; ++i) {
    const std::int32_t before = i > 0 ? gathered_[0].codes[i - 1] : levels.code(std::max<std::int64_t>(row(0) - 1, 0));
    levels_before_[i] = before < 0 ? unseen_code : before;
  }
  for (std::int64_t start = frame_.sequence_start(row(0)); start < row(rows_); start = frame_.sequence_start(start + 1))
    levels_before_[start - row(0)] = empty_code;
  gathered_.push_back({.codes = levels_before_.data(), .complete = false});
  return {.rows = rows_, .columns = gathered_};
}

Groups Inference::groups_of(int index) {
  const Groups all = groupings_[plan_->uses[index].grouping].groups;
  if (!model_.factors[index].line->is_per_sequence()) return all;
  std::array<bool, block_rows> starts{};
  for (std::int64_t start = frame_.sequence_start(row(0)); start < row(rows_); start = frame_.sequence_start(start + 1))
    starts[start - row(0)] = true;
  starting_.clear();
  starting_rows_.clear();
  starting_rows_.reserve(
      std::transform_reduce(all.begin(), all.end(), std::size_t{0}, std::plus(), std::mem_fn(&Group::size)));
  for (Group group : all) {
    const std::size_t first = starting_rows_.size();
    for (int i = 0; i < group.size; ++i) {
      if (starts[group.row(i)]) starting_rows_.push_back(static_cast<std::uint16_t>(group.row(i)));
    }
    group.size = static_cast<int>(starting_rows_.size() - first);
    group.rows = starting_rows_.data() + first;
    if (group.size > 0) starting_.push_back(group);
  }
  return starting_;
}

void Inference::naming_rows(const Factor& factor, const std::function<void()>& work) const {
  try {
    work();
  } catch (const RowError& error) {
    throw Error(fmt::format("{}: {}: {}", frame_.place(row(std::clamp(error.row, 0, rows_ - 1))),
                            dsl::list_names(model_.names(factor.children), 3), error.what()));
  }
}

void Inference::feed(int index, const Consumer& consume) {
  const Factor& factor = model_.factors[index];
  if (index == sequences_.chain()) {
    if (row(0) == first_tied_row_ && !factor.line->is_field()) feed_moves(factor, sequences_.counts(), consume);
    return;
  }
  naming_rows(factor, [&] { feed_rows(index, consume); });
  // A guess at a latent chain must rule no move out, since EM could never bring it back.
  if (factor.line->chain() == nullptr || !factor.line->is_latent() || row(0) > 0) return;
  const int states = model_.variables[factor.children[0]].levels();
  std::map<int, std::vector<double>> counts;
  for (int level = 0; level < factor.layout.levels; ++level)
    counts[level].assign(static_cast<std::size_t>(states + 1) * states, 1);
  feed_moves(factor, counts, consume);
}

void Inference::feed_moves(const Factor& factor, const std::map<int, std::vector<double>>& counts,
                           const Consumer& consume) const {
  const int states = model_.variables[factor.children[0]].levels();
  std::array<std::int32_t, block_rows> after;
  std::array<std::int32_t, block_rows> before;
  const std::array<Cells, 2> cells = {{{.codes = after.data()}, {.codes = before.data(), .complete = false}}};
  for (const auto& [level, own] : counts) {
    for (int first = 0; first < std::ssize(own); first += block_rows) {
      const Group group{
          .level = level, .size = std::min(block_rows, static_cast<int>(own.size()) - first), .weights = &own[first]};
      for (int i = 0; i < group.size; ++i) {
        after[i] = (first + i) % states;
        before[i] = first + i < states * states ? (first + i) / states : empty_code;
      }
      consume({.rows = group.size, .columns = cells}, {&group, 1});
    }
  }
}

void Inference::feed_rows(int index, const Consumer& consume) {
  const Factor& factor = model_.factors[index];
  const Plan::Use& use = plan_->uses[index];
  const Block block = columns_of(factor);
  const Groups groups = groups_of(index);
  if (use.table == 0 && weights_ == nullptr) {
    consume(block, groups);
    return;
  }
  weighted_.assign(groups.begin(), groups.end());
  const Panel posterior = use.table == 0 ? Panel() : table(use.table);
  if (!use.child_hidden) {
    for (Group& group : weighted_) group.weights = use.table == 0 ? weights_ : posterior[group.slot];
    consume(block, weighted_);
    return;
  }
  const Cells actual = gathered_[0];
  const Branch& branch = branches_[branch_of_[factor.children[0]]];
  const int levels = model_.variables[branch.variable].levels();
  std::array<std::int32_t, block_rows> codes{};
  std::array<std::int32_t, block_rows> dropped{};  // `empty_code`, whose bits are all set, or 0
  for (int row = 0; row < rows_; ++row) dropped[row] = actual.codes[row] >= 0 || branch.sought[row] ? 0 : empty_code;
  gathered_[0] = {.codes = codes.data(), .complete = false};
  for (int level = 0; level < levels; ++level) {
    std::ranges::transform(dropped, codes.begin(), [level](std::int32_t mask) { return level | mask; });
    for (Group& group : weighted_) group.weights = posterior[group.slot * levels + level];
    consume(block, weighted_);
  }
}

}  // namespace gdm
