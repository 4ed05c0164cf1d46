#include "gaussian.hpp"

#include <numbers>

#include "products.hpp"

namespace gdm::plugins {
namespace {

const double half_log_two_pi = std::log(2 * std::numbers::pi) / 2;

/// Whether every row is in every group, as under a hidden parent.
bool hold_all_rows(const Block& block, Groups groups) {
  return std::ranges::all_of(groups,
                             [&](const Group& group) { return group.rows == nullptr && group.size == block.rows; });
}

}  // namespace

Whitener::Whitener(const Eigen::MatrixXd& covariance) : root(covariance) {
  if (root.info() != Eigen::Success || !covariance.isApprox(covariance.transpose())) {
    throw ArgumentError("cov", "'cov' must be symmetric and positive definite");
  }
  log_constant = -root.matrixLLT().diagonal().array().log().sum() - half_log_two_pi * static_cast<double>(root.rows());
}

const Triangular& Whitener::inverse_root() const {
  std::call_once(has_inverse_root_, [&] {
    inverse_root_ = Triangular(root.matrixL().solve(Eigen::MatrixXd::Identity(root.rows(), root.rows())));
  });
  return inverse_root_;
}

const Eigen::MatrixXd& Whitener::precision() const {
  std::call_once(has_precision_, [&] { precision_ = root.solve(Eigen::MatrixXd::Identity(root.rows(), root.rows())); });
  return precision_;
}

// With the precision P, the missing part m of a residual has the covariance inverse(P_mm) and the mean
// -inverse(P_mm) P_mo r_o given the part o that is present.
void Whitener::complete(Panel residuals, int rows, double* corrections, const double* weights,
                        Eigen::MatrixXd* spread) const {
  const Eigen::Index size = precision().rows();
  Eigen::VectorXd present(size);
  std::vector<int> gaps;
  std::vector<int> factored;
  Eigen::LLT<Eigen::MatrixXd> factor;
  Eigen::MatrixXd conditional;
  Eigen::VectorXd filled;
  double correction = 0;
  for (int row = 0; row < rows; ++row) {
    gaps.clear();
    for (int j = 0; j < size; ++j) {
      if (std::isnan(residuals[j][row])) gaps.push_back(j);
      present[j] = std::isnan(residuals[j][row]) ? 0 : residuals[j][row];
    }
    corrections[row] = 0;
    if (gaps.empty()) continue;
    const auto missing = std::ssize(gaps);
    if (gaps != factored) {
      factor.compute(precision_(gaps, gaps));
      correction = missing == size ? -log_constant
                                   : half_log_two_pi * static_cast<double>(missing) -
                                         factor.matrixLLT().diagonal().array().log().sum();
      if (spread != nullptr) conditional = factor.solve(Eigen::MatrixXd::Identity(missing, missing));
      factored = gaps;
    }
    filled.resize(missing);
    for (int m = 0; m < missing; ++m) filled[m] = -precision_.col(gaps[m]).dot(present);
    factor.solveInPlace(filled);
    for (int m = 0; m < missing; ++m) residuals[gaps[m]][row] = filled[m];
    corrections[row] = correction;
    if (spread != nullptr) (*spread)(gaps, gaps) += (weights != nullptr ? weights[row] : 1) * conditional;
  }
}

Gaussian::Gaussian(const Layout& layout, const Values& values) : all_means_(values[0]) {
  const auto columns = std::ssize(layout.columns);
  const auto covariance = [&](int level) {
    return Eigen::Map<const Eigen::MatrixXd>(values[1].at(level).data(), columns, columns);
  };
  for (int j = 0; j < columns; ++j) {
    if (covariance(0)(j, j) != 0) kept_.push_back(j);
  }
  for (int j = 0; j < columns; ++j) {
    if (covariance(0)(j, j) != 0) continue;
    left_out_[j] = covariance(0).col(j)(kept_);
    if ((left_out_[j].array() != 0).count() != (covariance(0).col(j).array() != 0).count()) {
      throw ArgumentError("cov", "'cov' must be symmetric and positive definite");
    }
  }
  means_.resize(std::ssize(kept_), layout.levels);
  for (int level = 0; level < layout.levels; ++level) {
    for (int j = 0; j < std::ssize(kept_); ++j) means_(j, level) = values[0].at(level)[kept_[j]];
    if (level == 0 || values[1].role == Role::learned)
      whiteners_.push_back(std::make_unique<Whitener>(covariance(level)(kept_, kept_)));
  }
  centre_ = means_.rowwise().mean();
  zeros_.setZero(means_.rows());
  biases_ = (-means_).colwise() + centre_;
  const Eigen::Index sharing = whiteners_.size() == 1 ? layout.levels : 1;  // levels for each covariance
  for (int level = 0; level < std::ssize(whiteners_); ++level)
    whitener(level).root.matrixL().solveInPlace(biases_.middleCols(level, sharing));
  close_ = biases_.colwise().norm().maxCoeff() < 1e3;
  if (close_ && whiteners_.size() == 1 && layout.levels > 1) prepare_discriminants();
  // Within 30 sd of the centre, the squares about it cost three digits at most.
  by_products_ = layout.levels >= 6 && kept_.size() <= 24 && biases_.colwise().norm().maxCoeff() < 30;
  if (by_products_ && whiteners_.size() > 1) prepare_quadratics();
}

// With the precision P and m = mean - centre, the score of z = x - centre is constant + (P m)' z - z' P z / 2.
void Gaussian::prepare_quadratics() {
  const auto size = static_cast<int>(kept_.size());
  slopes_.resize(means_.cols(), term_count(size));
  intercepts_.resize(means_.cols());
  for (int level = 0; level < means_.cols(); ++level) {
    const Eigen::MatrixXd& precision = whitener(level).precision();
    intercepts_[level] = whitener(level).log_constant - biases_.col(level).squaredNorm() / 2;
    slopes_.row(level).head(size) = precision * (mean(level) - centre_);
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j <= i; ++j) slopes_(level, size + triangle_index(i, j)) = -precision(i, j) / (i == j ? 2 : 1);
    }
  }
}

bool Gaussian::suits_products(const Block& block, Groups groups) const {
  return by_products_ && std::ssize(groups) == means_.cols() && hold_all_rows(block, groups) && is_complete(block);
}

bool Gaussian::is_complete(const Block& block) const {
  return std::ranges::all_of(kept_, [&](int j) { return block.columns[j].complete; });
}

std::vector<Batch> Gaussian::batches(Groups groups) const {
  std::vector<Batch> all;
  for (const Group& group : groups) {
    if (all.empty() || whiteners_.size() > 1 || all.back().size + group.size > block_rows) {
      all.emplace_back(group);
    } else {
      all.back() = {{all.back().groups.data(), &group + 1}, all.back().size + group.size};
    }
  }
  return all;
}

void Gaussian::write_terms(const Block& block, int first, int rows, Panel terms) const {
  for (int j = 0; j < std::ssize(kept_); ++j)
    subtract_column(block.columns[kept_[j]].numbers + first, {.size = rows}, centre_[j], terms[j]);
  append_products(terms, static_cast<int>(kept_.size()), rows);
}

void Gaussian::prepare_discriminants() {
  slopes_ = -whitener(0).root.matrixU().solve(biases_).transpose();
  intercepts_ = whitener(0).log_constant - biases_.colwise().squaredNorm().array() / 2;
}

void Gaussian::subtract(const Block& block, const Group& group, const double* centre, Panel out) const {
  for (int j = 0; j < std::ssize(kept_); ++j)
    subtract_column(block.columns[kept_[j]].numbers, group, centre[j], out[j]);
}

void Gaussian::subtract_means(const Block& block, const Batch& batch, Panel out) const {
  if (batch.groups.size() == 1) {
    subtract(block, batch.groups[0], mean(batch.groups[0].level).data(), out);
    return;
  }
  for (int j = 0; j < std::ssize(kept_); ++j) {
    const double* x = block.columns[kept_[j]].numbers;
    double* __restrict own = out[j];
    batch.for_each([&](const Group& group, int row, int place) { own[place] = x[row] - means_(j, group.level); });
    std::fill(own + batch.size, own + padded(batch.size), 0.0);
  }
}

void Gaussian::score(const Block& block, Groups groups, Panel scores, Need need) const {
  if (groups.empty()) return;
  thread_local PanelStore store;
  const Panel residuals = store.reserve(std::max(means_.rows(), slopes_.cols()) + slopes_.rows() + 1);
  if (whiteners_.size() > 1 && suits_products(block, groups)) {
    const Panel terms{.data = residuals.data, .stride = padded(1)};  // few rows at a time, to stay in the first cache
    for (int first = 0; first < block.rows; first += padded(1)) {
      const int rows = std::min(padded(1), block.rows - first);
      write_terms(block, first, rows, terms);
      // There is no common term, so a relative score is the whole of it.
      score_by_discriminants(terms, rows, groups, {.data = scores.data + first, .stride = scores.stride},
                             Need::relative, terms.from(slopes_.cols()));
    }
    return;
  }
  const bool complete = is_complete(block);
  if (complete && close_ && groups.size() > 1 && hold_all_rows(block, groups)) {
    subtract(block, groups[0], centre_.data(), residuals);
    if (whiteners_.size() == 1 && slopes_.size() > 0) {
      score_by_discriminants(residuals, block.rows, groups, scores, need, residuals.from(means_.rows()));
      return;
    }
    for (const Group& group : groups) add_scores(residuals, biases_.col(group.level).data(), nullptr, group, scores);
    return;
  }
  std::array<double, block_rows> corrections{};
  for (const Batch& batch : batches(groups)) {
    subtract_means(block, batch, residuals);
    if (!complete) whitener(batch.groups[0].level).complete(residuals, batch.size, corrections.data());
    add_scores(residuals, zeros_.data(), corrections.data(), batch, scores);
  }
}

void Gaussian::add_scores(Panel residuals, const double* bias, const double* corrections, const Batch& batch,
                          Panel scores) const {
  const Whitener& own = whitener(batch.groups[0].level);
  alignas(64) std::array<double, block_rows> values;
  own.inverse_root().squares(residuals, batch.size, bias, values.data());
  // A row so far out that its whitened terms overflow with both signs is as impossible as any other overflow.
  for (int i = 0; i < batch.size; ++i) values[i] = std::isnan(values[i]) ? -infinity : own.log_constant - values[i] / 2;
  for (int i = 0; i < batch.size && corrections != nullptr; ++i) values[i] += corrections[i];
  const double* next = values.data();
  for (const Group& group : batch.groups) {
    group.add_to(next, scores[group.slot]);
    next += group.size;
  }
}

void Gaussian::score_by_discriminants(Panel centred, int rows, Groups groups, Panel scores, Need need,
                                      Panel scratch) const {
  const auto size = static_cast<int>(slopes_.cols());
  const auto levels = static_cast<int>(means_.cols());
  multiply(centred, size, rows, slopes_.data(), intercepts_.data(), levels, scratch);
  double* squares = scratch[levels];
  std::fill_n(squares, rows, 0.0);
  if (need == Need::absolute) whitener(0).inverse_root().squares(centred, rows, zeros_.data(), squares);
  for (const Group& group : groups) {
    const double* linear = scratch[group.level];
    double* __restrict out = scores[group.slot];
    for (int row = 0; row < rows; ++row) {
      const double value = linear[row] - squares[row] / 2;
      out[row] += value < infinity ? value : -infinity;
    }
  }
}

}  // namespace gdm::plugins
