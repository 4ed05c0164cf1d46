#pragma once

#include "../gaussian_draws.hpp"

namespace gdm::plugins {

/// Minus the evidence lower bound of a Gaussian, up to a constant: the mean of the posterior's objective over one fixed
/// sample of standard points z, less the entropy. With the sample fixed it is an ordinary smooth function, whose
/// minimum can be found and recognised (Giordano, Ingram and Broderick 2024).
///
/// A point's theta is mode + first.stretch(m) + shape.stretch(T z). The coordinates are m, and then by columns the
/// lower triangle of each block of T, with logarithms on the diagonal. So zeros stand for the first guess.
class FreeEnergy final : public Smooth {
 public:
  /// Unless `correlated`, the Gaussian's covariance is diagonal.
  FreeEnergy(Sampled& posterior, Spread first, bool correlated);

  /// Of the Gaussian that the coordinates now stand for.
  [[nodiscard]] Placement placement() const;
  [[nodiscard]] const BlockMatrix& pattern() const { return shape_.factor(); }

  [[nodiscard]] Job job() const override;
  std::span<double> theta() override { return coordinates_; }
  [[nodiscard]] std::vector<int> blocks(Order order) const override;
  void evaluate(std::span<const double> coordinates, Order order, int every, Evaluation& out) override;
  void evaluate_batch(std::span<const double> coordinates, std::int64_t first, std::int64_t count,
                      Evaluation& out) override;
  /// It is one row, whose weight makes a tolerance the gain for each parameter of the posterior.
  [[nodiscard]] double row_weight() const override { return static_cast<double>(mode_.size()); }

 private:
  struct Gaussian {
    VectorXd mean;
    BlockMatrix triangle;
  };

  [[nodiscard]] Gaussian unpack(std::span<const double> coordinates) const;
  void place(const Gaussian& gaussian, Eigen::Ref<MatrixXd> points) const;
  void differentiate(const Gaussian& gaussian, MatrixXd gradients, Evaluation& out) const;
  void narrow_until_finite();

  Sampled& posterior_;
  VectorXd mode_;
  Spread first_;
  Spread shape_;
  MatrixXd sample_;
  std::vector<double> coordinates_;
};

}  // namespace gdm::plugins
