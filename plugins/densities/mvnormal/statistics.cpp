#include "statistics.hpp"

#include <gdm/kernels.hpp>
#include <numeric>

#include "products.hpp"

namespace gdm::plugins {
namespace {

/// The members of a group that `keep` accepts.
struct Subgroup : Group {
  template <class Keep>
  Subgroup(const Group& whole, const Keep& keep) : Group(whole) {
    size = 0;
    for (int i = 0; i < whole.size; ++i) {
      members[size] = static_cast<std::uint16_t>(whole.row(i));
      size += keep(whole.row(i)) ? 1 : 0;
    }
    if (size < whole.size) rows = members.data();
  }
  Subgroup(const Subgroup&) = delete;
  Subgroup& operator=(const Subgroup&) = delete;

  std::array<std::uint16_t, block_rows> members;
};

}  // namespace

GaussianStatistics::GaussianStatistics(const Layout& layout, const Values& values, const Gaussian* current)
    : layout_(layout), values_(values), current_(current), used_(layout.columns.size()), centroids_(layout.levels) {
  std::iota(used_.begin(), used_.end(), 0);
  if (current != nullptr) used_ = current->kept();
  const std::size_t covariances = values[1].role == Role::learned ? layout.levels : 1;
  scatters_.assign(covariances, Scatter(std::ssize(used_)));
  spreads_.resize(covariances);
  if (current != nullptr && layout.options.word("shrinkage") == "auto") fourth_powers_.resize(covariances);
}

void GaussianStatistics::add(const Block& block, Groups groups) {
  if (current_ != nullptr && fourth_powers_.empty() && current_->suits_products(block, groups)) {
    add_products(block, groups);
    return;
  }
  columns_.clear();
  std::array<std::int32_t, block_rows> gaps{};
  bool complete = true;
  for (const int j : used_) {
    const Cells& cells = block.columns[j];
    columns_.push_back(cells.numbers);
    complete = complete && cells.complete;
    for (int row = 0; row < block.rows && !cells.complete; ++row) gaps[row] += std::isnan(cells.numbers[row]) ? 1 : 0;
  }
  for (const Group& group : groups) {
    if (complete) {
      add_complete_rows(group);
      continue;
    }
    add_complete_rows(Subgroup(group, [&](int row) { return gaps[row] == 0; }));
    const Subgroup partial(
        group, [&](int row) { return gaps[row] > 0 && gaps[row] < std::ssize(used_) && group.weight(row) > 0; });
    if (partial.size == 0) continue;
    had_gaps_ = true;
    if (current_ != nullptr) {
      add_completed(partial);
      continue;
    }
    partial_.resize(layout_.levels * used_.size());
    for (std::size_t j = 0; j < used_.size(); ++j)
      partial_[group.level * used_.size() + j].add(block.columns[j], partial);
  }
}

void GaussianStatistics::add_products(const Block& block, Groups groups) {
  const int terms = 1 + term_count(static_cast<int>(used_.size()));
  thread_local PanelStore store;
  constexpr int strip = block_rows / 2;  // rows at a time, to stay in the second cache
  const Panel panel{.data = store.reserve(terms + layout_.levels).data, .stride = strip + 8};
  const Panel weights = panel.from(terms);
  std::fill_n(panel[0], strip, 1.0);
  if (products_.size() == 0) products_.setZero(layout_.levels, terms);
  for (int first = 0; first < block.rows; first += strip) {
    const int rows = std::min(strip, block.rows - first);
    current_->write_terms(block, first, rows, panel.from(1));
    for (const Group& group : groups) {
      subtract_column(group.weights != nullptr ? group.weights + first : panel[0], {.size = rows}, 0,
                      weights[group.level]);
    }
    add_dots(panel, terms, weights, layout_.levels, rows, products_.data(), layout_.levels);
  }
}

void GaussianStatistics::settle_products() {
  const auto size = static_cast<int>(used_.size());
  for (int level = 0; level < products_.rows(); ++level) {
    const double weight = products_(level, 0);
    if (!(weight > 0)) continue;
    const Eigen::VectorXd shift = products_.row(level).segment(1, size) / weight;
    Scatter& scatter = scatters_[scatter_of(level)];
    scatter.sum() += Eigen::MatrixXd::NullaryExpr(size, size, [&](Eigen::Index i, Eigen::Index j) {
      return products_(level, 1 + size + triangle_index(std::max(i, j), std::min(i, j))) -
             weight * (shift[i] * shift[j]);
    });
    scatter.join(centroids_[level], {.weight = weight, .mean = current_->centre() + shift});
  }
  products_.resize(0, 0);
}

void GaussianStatistics::add_with_precisions(const Block& block, const Group& group, const double* precisions) {
  std::array<double, block_rows> weights;
  for (int i = 0; i < group.size; ++i) weights[group.row(i)] = group.weight(group.row(i)) * precisions[group.row(i)];
  Group weighted = group;
  weighted.weights = weights.data();
  precisions_ = precisions;
  add(block, {&weighted, 1});
  precisions_ = nullptr;
}

void GaussianStatistics::add_complete_rows(const Group& group) {
  scatters_[scatter_of(group.level)].add(columns_, group, centroids_[group.level]);
  add_fourth_powers(columns_, group);
}

void GaussianStatistics::add_completed(const Group& group) {
  const auto size = std::ssize(used_);
  const Panel rows = completed_.reserve(size);
  const auto mean = current_->mean(group.level);
  for (int j = 0; j < size; ++j) subtract_column(columns_[j], group, mean[j], rows[j]);
  std::array<double, block_rows> weights;
  std::array<double, block_rows> corrections;
  const Group packed{.level = group.level, .size = group.size, .weights = group.gather(group.weights, weights.data())};
  Eigen::MatrixXd& spread = spreads_[scatter_of(group.level)];
  if (spread.size() == 0) spread.setZero(size, size);
  std::array<double, block_rows> spread_weights;
  for (int i = 0; i < group.size; ++i)
    spread_weights[i] = packed.weight(i) / (precisions_ != nullptr ? precisions_[group.row(i)] : 1);
  current_->whitener(group.level).complete(rows, group.size, corrections.data(), spread_weights.data(), &spread);
  std::vector<const double*> columns;
  for (int j = 0; j < size; ++j) {
    for (int i = 0; i < group.size; ++i) rows[j][i] += mean[j];
    columns.push_back(rows[j]);
  }
  scatters_[scatter_of(group.level)].add(columns, packed, centroids_[group.level]);
  add_fourth_powers(columns, packed);
}

void GaussianStatistics::add_fourth_powers(std::span<const double* const> columns, const Group& group) {
  if (fourth_powers_.empty()) return;
  std::array<double, block_rows> squares{};
  for (int j = 0; j < std::ssize(used_); ++j) {
    const double mean = current_->mean(group.level)[j];
    const double precision = 1 / values_[1].at(group.level)[used_[j] * (layout_.columns.size() + 1)];
    for (int i = 0; i < group.size; ++i) squares[i] += std::pow(columns[j][group.row(i)] - mean, 2) * precision;
  }
  for (int i = 0; i < group.size; ++i)
    fourth_powers_[scatter_of(group.level)] += group.weight(group.row(i)) * squares[i] * squares[i];
}

void GaussianStatistics::merge(Statistics& later) {
  auto& other = static_cast<GaussianStatistics&>(later);
  for (std::size_t s = 0; s < scatters_.size(); ++s) {
    scatters_[s].merge(other.scatters_[s]);
    if (spreads_[s].size() == 0) spreads_[s].swap(other.spreads_[s]);
    if (other.spreads_[s].size() > 0) spreads_[s] += other.spreads_[s];
    if (!fourth_powers_.empty()) fourth_powers_[s] += other.fourth_powers_[s];
  }
  for (int level = 0; level < layout_.levels; ++level)
    scatters_[scatter_of(level)].join(centroids_[level], other.centroids_[level]);
  if (products_.size() == 0) products_.swap(other.products_);
  if (other.products_.size() > 0) products_ += other.products_;
  partial_.resize(std::max(partial_.size(), other.partial_.size()));
  for (std::size_t i = 0; i < other.partial_.size(); ++i) partial_[i].merge(other.partial_[i]);
  had_gaps_ = had_gaps_ || other.had_gaps_;
}

}  // namespace gdm::plugins
