// From the statistics of a multivariate normal to its parameters, with the repairs where no estimate exists.

#include <gdm/copies.hpp>
#include <numeric>

#include "statistics.hpp"

namespace gdm::plugins {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using What = Finding::What;

class GaussianEstimator {
 public:
  GaussianEstimator(GaussianStatistics& statistics, Values& values, Estimate& result)
      : from_(statistics),
        values_(values),
        result_(result),
        size_(std::ssize(statistics.used_)),
        levels_(statistics.layout_.levels) {
    for (std::size_t s = 0; s < from_.scatters_.size(); ++s) {
      scatters_.push_back(std::move(from_.scatters_[s].sum()));
      if (from_.spreads_[s].size() > 0) scatters_[s] += from_.spreads_[s];
    }
    weights_.setZero(levels_);
    means_.setZero(size_, levels_);
    for (int level = 0; level < levels_; ++level) {
      weights_[level] = from_.centroids_[level].weight;
      if (weights_[level] > 0) means_.col(level) = from_.centroids_[level].mean;
    }
    kept_.resize(size_);
    std::iota(kept_.begin(), kept_.end(), 0);
  }

  void run() {
    recall_copies();
    summarise();
    const bool may_drop = values_[1].role != Role::fixed;
    if (from_.partial_.empty()) {
      if (may_drop || total_weight_ == 0) drop_constants_and_copies();
    } else {
      start_from_partial_rows(may_drop);
    }
    if (from_.had_gaps_) result_.status = Estimate::Status::iterate;
    if (total_weight_ == 0) return;
    fill_empty_levels();
    if (values_[0].role == Role::shared && values_[1].role == Role::learned && levels_ > 1) {
      alternate_for_shared_mean();
    } else {
      set_parameters(values_[0].role == Role::shared ? overall_mean_ : VectorXd());
    }
    if (from_.layout_.options.word("shrinkage") == "auto" && from_.current_ == nullptr && may_drop &&
        !from_.had_gaps_) {
      result_.status = Estimate::Status::another_pass;
    }
  }

 private:
  /// column = anchor[column] + weights . (the other columns - anchor)
  struct Copy {
    VectorXd weights;
    VectorXd anchor;
  };

  Eigen::Map<VectorXd> mean_at(int level) {
    return {values_[0].at(level).data(), static_cast<Eigen::Index>(values_[0].size)};
  }

  /// The columns that an earlier step left out were not gathered, and keep their relation to the others.
  void recall_copies() {
    for (int j = 0; j < std::ssize(from_.layout_.columns) && from_.current_ != nullptr; ++j) {
      if (covariance_at(0)(j, j) == 0) copies_[j] = {.weights = covariance_at(0).col(j), .anchor = mean_at(0)};
    }
  }

  void write_copies(const std::vector<int>& columns) {
    for (const auto& [j, copy] : copies_) {
      for (int level = 0; level < levels_; ++level) {
        covariance_at(level).col(j)(columns) = copy.weights(columns);
        covariance_at(level).row(j)(columns) = copy.weights(columns).transpose();
        if (values_[0].role != Role::fixed)
          mean_at(level)[j] = copy.anchor[j] + copy.weights.dot(mean_at(level) - copy.anchor);
      }
    }
  }

  void found(What what, int column, int level = Finding::all) {
    result_.findings.insert(
        {.what = what, .column = column == Finding::all ? column : from_.used_[column], .level = level});
  }

  /// The mean and covariance of all levels together.
  void summarise() {
    total_weight_ = weights_.sum();
    Eigen::Index heaviest = 0;
    weights_.maxCoeff(&heaviest);
    const VectorXd shares = weights_ / std::max(total_weight_, 1e-300);
    overall_mean_ = means_.col(heaviest) + (means_.colwise() - means_.col(heaviest)) * shares;
    within_ = std::accumulate(scatters_.begin(), scatters_.end(), MatrixXd::Zero(size_, size_).eval()) /
              std::max(total_weight_, 1e-300);
    const MatrixXd apart = means_.colwise() - overall_mean_;
    overall_ = within_ + apart * shares.asDiagonal() * apart.transpose();
    if (!overall_.allFinite()) throw ArgumentError({}, "their numbers are too large to square", "rescale them");
  }

  void drop_constants_and_copies() {
    std::erase_if(kept_, [&](int j) {
      if (total_weight_ > 0 && is_spread(overall_(j, j), overall_mean_[j])) return false;
      found(total_weight_ > 0 ? What::constant_column : What::empty_column, j);
      return true;
    });
    if (from_.current_ == nullptr || from_.had_gaps_) drop_copies();
  }

  /// A copy is one within the levels too; levels that are merely far apart make the overall covariance look singular.
  void drop_copies() {
    if (!is_singular(within_(kept_, kept_))) return;
    std::vector<int> order = kept_;
    std::ranges::stable_sort(order, {}, [&](int j) { return from_.layout_.columns[from_.used_[j]].precedence; });
    const std::vector<bool> copied = find_copies(overall_(order, order), total_weight_);
    for (std::size_t i = 0; i < order.size(); ++i) {
      if (!copied[i]) continue;
      found(What::copied_column, order[i]);
      std::erase(kept_, order[i]);
    }
    // Each copy's regression on the independent columns, on the scale of the correlations.
    std::vector<int> basis;
    std::ranges::copy_if(order, std::back_inserter(basis), [&](int j) { return std::ranges::count(kept_, j) > 0; });
    const VectorXd scale = overall_.diagonal()(basis).cwiseSqrt().cwiseInverse();
    const Eigen::LDLT<MatrixXd> correlations(scale.asDiagonal() * overall_(basis, basis) * scale.asDiagonal());
    for (std::size_t i = 0; i < order.size(); ++i) {
      if (!copied[i]) continue;
      VectorXd standardised = correlations.solve(scale.cwiseProduct(overall_.col(order[i])(basis)));
      standardised =
          (standardised.array().abs() > 1e-12 * std::sqrt(overall_(order[i], order[i]))).select(standardised, 0);
      VectorXd weights = VectorXd::Zero(size_);
      weights(basis) = scale.cwiseProduct(standardised);
      Copy& copy = copies_[from_.used_[order[i]]];
      copy.weights = copy.anchor = VectorXd::Zero(static_cast<Eigen::Index>(values_[0].size));
      copy.weights(from_.used_) = weights;
      copy.anchor(from_.used_) = overall_mean_;
    }
  }

  /// EM starts from independent columns, each with the moments of all its cells. Complete rows can still show a copy.
  void start_from_partial_rows(bool may_drop) {
    const bool shows_copies = total_weight_ > 2 * static_cast<double>(size_) + 10;
    std::vector<int> flat;
    if (may_drop && shows_copies) {
      std::erase_if(kept_,
                    [&](int j) { return !is_spread(overall_(j, j), overall_mean_[j]) && (flat.push_back(j), true); });
      drop_copies();
      kept_.insert(kept_.end(), flat.begin(), flat.end());
    }
    MatrixXd variances(size_, levels_);
    VectorXd weights = VectorXd::Zero(levels_);
    for (int j = 0; j < size_; ++j) {
      std::vector<Moments> by_level;
      Moments all;
      for (int level = 0; level < levels_; ++level) {
        const double weight = scatters_.size() == 1 ? total_weight_ : weights_[level];
        const double variance = weight > 0 ? scatters_[from_.scatter_of(level)](j, j) / weight : 0;
        by_level.emplace_back(weights_[level], means_(j, level), variance).merge(from_.partial_[level * size_ + j]);
        all.merge(by_level.back());
      }
      for (int level = 0; level < levels_; ++level) {
        const Moments& own = by_level[level];
        means_(j, level) = own.weight() > 0 ? own.mean() : all.mean();
        variances(j, level) = own.variance() > 0 ? own.variance() : all.variance();
        weights[level] = std::max(weights[level], own.weight());
      }
      if (all.variance() > 0 || !may_drop) continue;
      found(all.weight() > 0 ? What::constant_column : What::empty_column, j);
      std::erase(kept_, j);
    }
    weights_ = weights;
    for (MatrixXd& scatter : scatters_) scatter.setZero();
    for (int level = 0; level < levels_; ++level)
      scatters_[from_.scatter_of(level)].diagonal() += weights_[level] * variances.col(level);
    summarise();
  }

  void fill_empty_levels() {
    for (int level = 0; level < levels_; ++level) {
      if (weights_[level] > 0) continue;
      found(What::no_rows, Finding::all, level);
      means_.col(level) = overall_mean_;
    }
  }

  /// With a covariance for each level, the shared mean weighs each level's mean by its precision.
  void alternate_for_shared_mean() {
    VectorXd mean = overall_mean_;
    const VectorXd sd = overall_.diagonal()(kept_).cwiseSqrt();
    for (int round = 0; round < 10000; ++round) {
      set_parameters(mean);
      MatrixXd precision = MatrixXd::Zero(sd.size(), sd.size());
      VectorXd pull = VectorXd::Zero(sd.size());
      for (int level = 0; level < levels_; ++level) {
        const MatrixXd own = weights_[level] * MatrixXd(covariance_at(level)(from_.used_, from_.used_))(kept_, kept_)
                                                   .llt()
                                                   .solve(MatrixXd::Identity(sd.size(), sd.size()));
        precision += own;
        pull += own * (means_.col(level) - mean)(kept_);
      }
      const VectorXd step = precision.llt().solve(pull);
      if (step.cwiseQuotient(sd).norm() < 1e-12) return;
      mean(kept_) += step;
    }
  }

  Eigen::Map<MatrixXd> covariance_at(int level) {
    const auto columns = std::ssize(from_.layout_.columns);
    return {values_[1].at(level).data(), columns, columns};
  }

  /// `shared_mean` is empty unless the mean is shared.
  void set_parameters(const VectorXd& shared_mean) {
    std::vector<MatrixXd> about_mean = scatters_;
    for (int level = 0; level < levels_; ++level) {
      Eigen::Map<VectorXd> mean = mean_at(level);
      if (values_[0].role != Role::fixed) mean(from_.used_) = shared_mean.size() > 0 ? shared_mean : means_.col(level);
      if (values_[0].role == Role::learned) continue;
      const VectorXd apart = means_.col(level) - mean(from_.used_);
      about_mean[from_.scatter_of(level)] += weights_[level] * apart * apart.transpose();
    }
    if (values_[1].role == Role::fixed) return;
    std::vector<int> columns;
    for (const int j : kept_) columns.push_back(from_.used_[j]);
    const bool shared = values_[1].role == Role::shared;
    shrinkage_sum_ = 0;
    for (int s = 0; s < std::ssize(scatters_); ++s) {
      const double weight = shared ? total_weight_ : weights_[s];
      const MatrixXd covariance =
          weight > 0 ? MatrixXd(about_mean[s](kept_, kept_) / weight) : MatrixXd(overall_(kept_, kept_));
      covariance_at(s).setZero();
      covariance_at(s)(columns, columns) = repaired(shrunk(covariance, s, weight), shared ? Finding::all : s, weight);
    }
    write_copies(columns);
    if (from_.layout_.options.find("shrinkage") != nullptr)
      result_.settings["shrinkage"] = shrinkage_sum_ / total_weight_;
  }

  /// Shrinks the correlations towards 0, which unlike a shrinkage towards the identity does not depend on units.
  /// "auto" is the intensity of Ledoit and Wolf (2004) for the standardised columns.
  MatrixXd shrunk(const MatrixXd& covariance, int s, double weight) {
    double shrinkage = from_.layout_.options.number("shrinkage", 0);
    if (!from_.fourth_powers_.empty() && weight > 0 && covariance.size() > 0) {
      const VectorXd scale = covariance.diagonal().unaryExpr([](double v) { return v > 0 ? 1 / std::sqrt(v) : 0; });
      const MatrixXd correlation = scale.asDiagonal() * covariance * scale.asDiagonal();
      const double distance = correlation.squaredNorm() - correlation.trace();
      const double noise = (from_.fourth_powers_[s] / weight - correlation.squaredNorm()) / weight;
      shrinkage = distance > 0 ? std::clamp(noise / distance, 0.0, 1.0) : 0;
    }
    shrinkage_sum_ += weight * shrinkage;
    MatrixXd result = (1 - shrinkage) * covariance;
    result.diagonal() = covariance.diagonal();
    return result;
  }

  MatrixXd repaired(const MatrixXd& covariance, int level, double weight) {
    bool singular = result_.findings.contains({.what = What::singular, .level = level}) && from_.fourth_powers_.empty();
    for (int i = 0; i < std::ssize(kept_); ++i) {
      singular = singular || !is_spread(covariance(i, i),
                                        level == Finding::all ? overall_mean_[kept_[i]] : means_(kept_[i], level));
    }
    if (!singular && !is_singular(covariance)) {
      result_.findings.erase({.what = What::singular, .level = level});
      return covariance;
    }
    // Before "auto" has its intensity, the variances must stay as they are.
    const bool awaits_shrinkage = from_.layout_.options.word("shrinkage") == "auto" && from_.current_ == nullptr;
    if (awaits_shrinkage && covariance.diagonal().minCoeff() > 0) return covariance.diagonal().asDiagonal();
    found(What::singular, Finding::all, level);
    const MatrixXd extra_row = overall_.diagonal()(kept_).asDiagonal();
    return (weight * covariance + extra_row) / (weight + 1);
  }

  GaussianStatistics& from_;
  Values& values_;
  Estimate& result_;
  Eigen::Index size_;
  int levels_;
  std::vector<MatrixXd> scatters_;
  VectorXd weights_;
  MatrixXd means_;
  std::vector<int> kept_;       // among the columns gathered
  std::map<int, Copy> copies_;  // by column of the layout
  double total_weight_ = 0;
  VectorXd overall_mean_;
  MatrixXd within_;
  MatrixXd overall_;
  double shrinkage_sum_ = 0;
};

void GaussianStatistics::estimate(Values& values, Estimate& result) {
  settle_products();
  GaussianEstimator(*this, values, result).run();
}

}  // namespace gdm::plugins
