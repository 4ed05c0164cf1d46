#include "curvature.hpp"

#include <gdm/block_cholesky.hpp>

namespace gdm::plugins {

Curvature::Curvature(std::vector<int> sides, std::vector<double> blocks)
    : sides_(std::move(sides)), blocks_(std::move(blocks)) {
  Eigen::Index start = 0;
  for (const int side : sides_) {
    const auto top = static_cast<int>(columns_.size());
    for (int i = 0; i < side; ++i, start += side) columns_.push_back({.start = start, .top = top, .side = side});
  }
}

Curvature::Curvature(const VectorXd& diagonal)
    : Curvature(std::vector<int>(diagonal.size(), 1), {diagonal.begin(), diagonal.end()}) {}

VectorXd Curvature::diagonal_sizes() const {
  VectorXd sizes(columns_.size());
  for (Eigen::Index i = 0; i < sizes.size(); ++i) {
    const double size = std::abs(blocks_[diagonal_at(i)]);
    sizes[i] = std::isfinite(size) ? std::max(size, 1e-100) : 1e100;
  }
  return sizes;
}

int Curvature::largest_side() const { return sides_.empty() ? 0 : std::ranges::max(sides_); }

Curvature Curvature::restricted(const Subset& subset) const {
  std::vector<int> sides;
  std::vector<double> blocks;
  for (auto first = subset.begin(); first != subset.end(); first += sides.back()) {
    const int top = columns_[*first].top;
    const std::span kept(first, std::find_if(first, subset.end(), [&](auto i) { return columns_[i].top != top; }));
    sides.push_back(static_cast<int>(kept.size()));
    std::size_t next = blocks.size();
    blocks.resize(next + kept.size() * kept.size());
    for (const Eigen::Index column : kept) {
      for (const Eigen::Index row : kept) blocks[next++] = blocks_[columns_[column].start + row - top];
    }
  }
  return {std::move(sides), std::move(blocks)};
}

VectorXd Curvature::times(const VectorXd& vector) const {
  VectorXd product = VectorXd::Zero(vector.size());
  for (Eigen::Index i = 0; i < vector.size(); ++i) {
    if (vector[i] != 0) add_column(i, vector[i], product);
  }
  return product;
}

void Curvature::scale(double factor) {
  for (double& element : blocks_) element *= factor;
}

void Curvature::set_diagonal(const VectorXd& diagonal) {
  for (Eigen::Index i = 0; i < diagonal.size(); ++i) blocks_[diagonal_at(i)] = diagonal[i];
}

void Curvature::add_to_diagonal(double amount) {
  for (Eigen::Index i = 0; i < std::ssize(columns_); ++i) blocks_[diagonal_at(i)] += amount;
}

Inverse::Inverse(Curvature curvature)
    : factors_(std::make_shared<BlockCholesky>(std::move(curvature.sides_), std::move(curvature.blocks_))) {}

VectorXd Inverse::times(VectorXd vector) const {
  factors_->solve_in_place(vector);
  return vector;
}

}  // namespace gdm::plugins
