#pragma once

#include "../spread.hpp"

namespace gdm::plugins {

/// A better metric, in the coordinates of the present one.
struct Correction {
  VectorXd mean;
  BlockMatrix precision;
  double factor = 1;  // the most by which it widens or narrows any direction
};

/// The coordinates z in which the chains move, with unit mass. The closer the posterior is to a standard normal in
/// them, the longer the steps can be.
struct Metric {
  [[nodiscard]] VectorXd theta_at(VectorXd z) const {
    spread.stretch(z);
    z += centre;
    return z;
  }
  [[nodiscard]] VectorXd z_at(const VectorXd& theta) const { return spread.standardised(theta - centre); }
  void apply(Correction correction);

  VectorXd centre;
  Spread spread;
};

/// Sums over positions z and the gradients there, from which to improve a metric.
class Scatter {
 public:
  explicit Scatter(const Metric& metric);

  void add(const VectorXd& z, const VectorXd& gradient);
  void merge(const Scatter& other);
  [[nodiscard]] Correction correction() const;

 private:
  double count_ = 0;
  VectorXd sum_;
  BlockMatrix positions_;
  BlockMatrix gradients_;
};

}  // namespace gdm::plugins
