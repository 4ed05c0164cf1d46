#include "scatter.hpp"

#include <gdm/kernels.hpp>
#include <gdm/moments.hpp>

namespace gdm::plugins {

constexpr int few_rows = 12;  // fewer are joined one by one

namespace {

/// The weighted sum of x - pivot, in several running sums so that the additions overlap.
double deviations_from(double pivot, const double* x, const double* weights, int size) {
  if (weights == nullptr) return (Eigen::Map<const Eigen::ArrayXd>(x, size) - pivot).sum();
  using Run = Eigen::Array<double, 4 * lanes, 1>;
  Run sums = Run::Zero();
  int i = 0;
  for (; i + Run::SizeAtCompileTime <= size; i += Run::SizeAtCompileTime)
    sums += (Run::Map(x + i) - pivot) * Run::Map(weights + i);
  for (; i < size; ++i) sums[0] += (x[i] - pivot) * weights[i];
  return sums.sum();
}

}  // namespace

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

  batch_.mean.resize(size_);
  batch_.rest.setZero(size_);
  if (size < few_rows) {
    for (int i = 0; i < size; ++i) {
      for (Eigen::Index j = 0; j < size_; ++j) batch_.mean[j] = columns[j][group.row(i)];
      batch_.weight = group.weight(group.row(i));
      join(centroid, batch_);
    }
    return;
  }
  make_room(size);
  const Panel waiting = this->waiting();
  for (Eigen::Index j = 0; j < size_; ++j) {
    double* out = waiting[j] + filled_;
    const double* x = group.gather(columns[j], out);
    const double pivot = x[0];
    const double shift = deviations_from(pivot, x, weights, size) / batch_.weight;
    if (weights != nullptr) {
#pragma omp simd
      for (int i = 0; i < size; ++i) out[i] = (x[i] - pivot - shift) * roots[i];
    } else {
#pragma omp simd
      for (int i = 0; i < size; ++i) out[i] = x[i] - pivot - shift;
    }
    batch_.mean[j] = pivot + shift;
    batch_.rest[j] = shift - (batch_.mean[j] - pivot);
  }
  filled_ += size;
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
  if (into.rest.size() == 0) into.rest.setZero(size_);
  step_ = from.mean - into.mean - into.rest;
  if (from.rest.size() > 0) step_ += from.rest;
  waiting_.row(filled_++) = root * step_;
  // Moving from the heavier mean keeps the digits when the lighter one is far away.
  if (share > 0.5) {
    into.mean = from.mean;
    from.rest.size() > 0 ? void(into.rest = from.rest) : void(into.rest.setZero());
  }
  step_ = into.rest + (share > 0.5 ? share - 1 : share) * step_;
  into.rest = step_ - ((into.mean + step_) - into.mean);
  into.mean += step_;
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
  if (filled_ + rows + lanes - 1 <= waiting_.rows()) return;
  flush();
  const int wanted = std::clamp(4 * rows / 16 * 16, 48, block_rows) + 8;
  if (wanted > waiting_.rows()) waiting_.resize(wanted, size_);
}

void Scatter::flush() {
  if (filled_ == 0) return;
  if (sum_.size() == 0) sum_.setZero(size_, size_);
  const Panel waiting = this->waiting();
  for (Eigen::Index j = 0; j < size_; ++j) std::fill_n(waiting[j] + filled_, lanes - 1, 0.0);
  add_dots(waiting, static_cast<int>(size_), waiting, static_cast<int>(size_), filled_, sum_.data(), size_,
           Part::lower);
  filled_ = 0;
}

}  // namespace gdm::plugins
