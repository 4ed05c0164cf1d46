#include "secants.hpp"

#include <algorithm>

namespace gdm::plugins {

VectorXd CorrectedCurvature::times(const VectorXd& vector) const {
  return base.times(vector) + terms.transpose() * signs.cwiseProduct(terms * vector);
}

void Secants::add(VectorXd moved, VectorXd turned) {
  constexpr std::size_t memory = 12;
  const double product = moved.dot(turned);
  if (!(product > 1e-12 * moved.norm() * turned.norm())) return;
  if (pairs_.size() == memory) pairs_.pop_front();
  pairs_.push_back({.moved = std::move(moved), .turned = std::move(turned), .product = product});
}

bool Secants::have_moved(Eigen::Index i) const {
  return std::ranges::any_of(pairs_, [i](const Pair& pair) { return pair.moved[i] != 0; });
}

Secants Secants::restricted(const Subset& subset) const {
  Secants part;
  for (const Pair& pair : pairs_) part.add(pair.moved(subset), pair.turned(subset));
  return part;
}

double Secants::scale(const Inverse& inverse) const {
  return empty() ? 1 : inverse.times(pairs_.back().turned).dot(pairs_.back().turned) / pairs_.back().product;
}

double Secants::scale(const Curvature& curvature) const {
  if (empty()) return 1;
  if (curvature.largest_side() <= 128) return scale(Inverse(curvature));
  // A large block is close to the truth, and not worth factorising for this.
  const double expected = curvature.times(pairs_.back().moved).dot(pairs_.back().moved);
  return expected > 0 ? pairs_.back().product / expected : 1;
}

VectorXd Secants::solve(const Inverse& inverse, double scale, VectorXd vector) const {
  std::vector<double> shares(pairs_.size());
  for (std::size_t i = pairs_.size(); i-- > 0;) {
    shares[i] = pairs_[i].moved.dot(vector) / pairs_[i].product;
    vector -= shares[i] * pairs_[i].turned;
  }
  vector = inverse.times(std::move(vector)) / scale;
  for (std::size_t i = 0; i < pairs_.size(); ++i)
    vector += (shares[i] - pairs_[i].turned.dot(vector) / pairs_[i].product) * pairs_[i].moved;
  return vector;
}

CorrectedCurvature Secants::correct(Curvature base) const {
  std::vector<VectorXd> terms;
  const auto sign = [](std::size_t term) { return term % 2 == 0 ? 1.0 : -1.0; };
  for (const Pair& pair : pairs_) {
    VectorXd expected = base.times(pair.moved);
    for (std::size_t t = 0; t < terms.size(); ++t) expected += sign(t) * terms[t].dot(pair.moved) * terms[t];
    const double product = expected.dot(pair.moved);
    if (!(product > 0)) continue;
    terms.emplace_back(pair.turned / std::sqrt(pair.product));
    terms.emplace_back(expected / std::sqrt(product));
  }
  const Eigen::Index size = base.size();
  CorrectedCurvature sum{
      .base = std::move(base), .terms = Eigen::MatrixXd(terms.size(), size), .signs = VectorXd(terms.size())};
  for (Eigen::Index t = 0; t < sum.signs.size(); ++t) {
    sum.terms.row(t) = terms[t];
    sum.signs[t] = sign(t);
  }
  return sum;
}

}  // namespace gdm::plugins
