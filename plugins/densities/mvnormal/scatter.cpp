#include "scatter.hpp"

#include <gdm/kernels.hpp>
#include <gdm/moments.hpp>

namespace gdm::plugins {

void Scatter::add(std::span<const double* const> columns, const Group& group, Centroid& centroid) {
  const int size = group.size;
  if (size == 0) return;
  std::array<double, block_rows> weight_buffer;
  const double* weights = group.gather(group.weights, weight_buffer.data());
  batch_.weight = weights != nullptr ? weighted_sum(weights, nullptr, size) : size;
  if (!(batch_.weight > 0)) return;
  std::array<double, block_rows> roots;
  if (weights != nullptr)
    std::transform(weights, weights + size, roots.begin(), [](double weight) { return std::sqrt(weight); });

  make_room(size);
  batch_.mean.resize(size_);
  const Panel waiting = waiting_.panel();
  for (Eigen::Index j = 0; j < size_; ++j) {
    double* __restrict out = waiting[j] + filled_;
    const double pivot = columns[j][group.row(0)];
    if (group.rows != nullptr) {
      for (int i = 0; i < size; ++i) out[i] = columns[j][group.rows[i]] - pivot;
    } else {
      for (int i = 0; i < size; ++i) out[i] = columns[j][i] - pivot;
    }
    const double shift = weighted_sum(out, weights, size) / batch_.weight;
    if (weights != nullptr) {
      for (int i = 0; i < size; ++i) out[i] = (out[i] - shift) * roots[i];
    } else {
      for (int i = 0; i < size; ++i) out[i] -= shift;
    }
    batch_.mean[j] = pivot + shift;
  }
  if (size > 1) filled_ += size;
  join(centroid, batch_);
}

void Scatter::join(Centroid& into, const Centroid& from) {
  if (!(from.weight > 0)) return;
  if (into.weight == 0) {
    into = from;
    return;
  }
  make_room(1);
  const double share = from.weight / (into.weight + from.weight);
  const double root = std::sqrt(into.weight * share);
  const Panel waiting = waiting_.panel();
  for (Eigen::Index j = 0; j < size_; ++j) {
    const double step = from.mean[j] - into.mean[j];
    waiting[j][filled_] = root * step;
    into.mean[j] = share < 0.5 ? into.mean[j] + share * step : from.mean[j] - (1 - share) * step;
  }
  ++filled_;
  into.weight += from.weight;
}

void Scatter::merge(Scatter& later) {
  later.flush();
  if (later.sum_.size() == 0) return;
  if (sum_.size() == 0) {
    sum_ = std::move(later.sum_);
  } else {
    sum_ += later.sum_;
  }
}

Eigen::MatrixXd& Scatter::sum() {
  flush();
  if (sum_.size() == 0) sum_.setZero(size_, size_);
  sum_.triangularView<Eigen::StrictlyLower>() = sum_.transpose();
  return sum_;
}

void Scatter::make_room(int rows) {
  waiting_.reserve(size_);
  if (filled_ + rows > block_rows + 1) flush();
}

void Scatter::flush() {
  if (filled_ == 0) return;
  if (sum_.size() == 0) sum_.setZero(size_, size_);
  const Panel waiting = waiting_.panel();
  for (Eigen::Index j = 0; j < size_; ++j) std::fill_n(waiting[j] + filled_, lanes - 1, 0.0);
  add_dots(waiting, static_cast<int>(size_), waiting, static_cast<int>(size_), filled_, sum_.data(), size_,
           Part::lower);
  filled_ = 0;
}

}  // namespace gdm::plugins
