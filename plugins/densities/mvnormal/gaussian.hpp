#pragma once

#include <Eigen/Cholesky>
#include <gdm/density.hpp>
#include <gdm/kernels.hpp>
#include <mutex>

namespace gdm::plugins {

/// One covariance over the columns that it keeps, factorised.
class Whitener {
 public:
  /// Throws `ArgumentError` unless the covariance is positive definite.
  explicit Whitener(const Eigen::MatrixXd& covariance);

  /// Replaces each NaN in `residuals` by its mean given the rest of its row. Writes to `corrections` what turns the
  /// log-density of the completed row into that of the cells present. If `spread` is given, adds to it each row's
  /// conditional covariance times its weight.
  void complete(Panel residuals, int rows, double* corrections, const double* weights = nullptr,
                Eigen::MatrixXd* spread = nullptr) const;

  /// The inverse of the Cholesky factor: |inverse_root * r|^2 = r' covariance^-1 r.
  [[nodiscard]] const Triangular& inverse_root() const;
  /// The inverse of the covariance.
  [[nodiscard]] const Eigen::MatrixXd& precision() const;

  Eigen::LLT<Eigen::MatrixXd> root;
  double log_constant = 0;  // the log-density at the mean

 private:
  // Made on first use, which a fit in closed form never reaches.
  mutable std::once_flag has_inverse_root_;
  mutable Triangular inverse_root_;
  mutable std::once_flag has_precision_;
  mutable Eigen::MatrixXd precision_;
};

/// Neighbouring groups that have one covariance, and that fit in a block together. Their members lie side by side, so
/// that many small groups, such as a regression's, cost no more than one large one.
struct Batch {
  Batch(Groups own, int members) : groups(own), size(members) {}
  Batch(const Group& group) : Batch({&group, 1}, group.size) {}

  /// Calls `use(group, row, place)` for each member.
  template <class Use>
  void for_each(const Use& use) const {
    int place = 0;
    for (const Group& group : groups) {
      for (int i = 0; i < group.size; ++i) use(group, group.row(i), place++);
    }
  }

  Groups groups;
  int size;
};

/// Where the present cells of a batch's members lie, side by side. Their log-density is log_peak - square / 2.
struct Distances {
  alignas(64) std::array<double, block_rows> squares;  // of the Mahalanobis distance
  std::array<double, block_rows> log_peaks;
  std::array<int, block_rows> present;  // how many cells
};

/// A multivariate normal for each level. A column whose variance is 0 is left out of the density; the rest of its
/// row of the covariance holds its weights on the other columns, if it is a copy of them.
class Gaussian final : public Distribution {
 public:
  Gaussian(const Layout& layout, const Values& values);

  void score(const Block& block, Groups groups, Panel scores, Need need) const override;

  // These six are in conditional.cpp. A column that is left out follows the others, and tells nothing about them.
  bool probability(const Block& block, int column, Groups groups, const double* lower, const double* upper,
                   Panel out) const override;
  bool moments(const Block& block, int column, Groups groups, Panel means, Panel variances) const override;
  bool sample(const Block& block, Groups groups, std::span<Random> by_row,
              std::span<CellWriter> columns) const override;
  [[nodiscard]] Distances distances(const Block& block, const Batch& batch) const;
  /// Writes a missing column's mean and variance given the cells present, for the group's members side by side.
  void condition(const Block& block, int column, const Group& group, double* means, double* variances) const;
  /// Draws the group's missing cells. If `stretches` is given, each member's noise is multiplied by its own.
  void draw(const Block& block, const Group& group, const double* stretches, std::span<Random> by_row,
            std::span<CellWriter> columns) const;

  [[nodiscard]] std::vector<Batch> batches(Groups groups) const;
  /// Adds the derivatives by the mean and the covariance, the first two of `values`. If `precisions` is given, each
  /// member's squared distance is multiplied by its own. This is in slopes.cpp.
  void add_slopes(const Block& block, const Batch& batch, const double* precisions, const Values& values,
                  Values& slopes) const;

  [[nodiscard]] const std::vector<int>& kept() const { return kept_; }
  [[nodiscard]] const Whitener& whitener(int level) const { return *whiteners_[whiteners_.size() == 1 ? 0 : level]; }
  [[nodiscard]] auto mean(int level) const { return means_.col(level); }

  /// Whether these groups are best served by one product over the rows' terms: see products.hpp.
  [[nodiscard]] bool suits_products(const Block& block, Groups groups) const;
  void write_terms(const Block& block, int first, int rows, Panel terms) const;
  [[nodiscard]] const Eigen::VectorXd& centre() const { return centre_; }

 private:
  void prepare_discriminants();
  void prepare_quadratics();
  /// Writes the group's rows less `centre`, padded with zeros.
  void subtract(const Block& block, const Group& group, const double* centre, Panel out) const;
  /// The same for a batch, with each member less its level's mean.
  void subtract_means(const Block& block, const Batch& batch, Panel out) const;
  [[nodiscard]] bool is_complete(const Block& block) const;
  void score_by_discriminants(Panel centred, int rows, Groups groups, Panel scores, Need need, Panel scratch) const;
  void add_scores(Panel residuals, const double* bias, const double* corrections, const Batch& batch,
                  Panel scores) const;

  std::vector<int> kept_;
  Value all_means_;                          // also of the columns left out
  std::map<int, Eigen::VectorXd> left_out_;  // each with its weights on those kept
  Eigen::MatrixXd means_;                    // a column for each level
  std::vector<std::unique_ptr<Whitener>> whiteners_;
  Eigen::VectorXd centre_;  // of the means
  Eigen::MatrixXd biases_;  // each level's whitened centre
  Eigen::VectorXd zeros_;
  bool close_ = true;  // every mean is near enough to the centre for the levels to share one centred copy
  bool by_products_ = false;
  Eigen::MatrixXd slopes_;      // with one covariance, a score is slopes * (x - centre) + intercept + a common term
  Eigen::VectorXd intercepts_;  // with several, and `by_products_`, these two apply to all of a row's terms
};

}  // namespace gdm::plugins
