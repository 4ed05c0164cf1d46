// `mvnormal` with a fixed covariance. The posterior of the mean is normal.

#include <gdm/moments.hpp>

#include "../../densities/draws.hpp"
#include "../../densities/interval.hpp"
#include "../../densities/mvnormal/gaussian.hpp"
#include "families.hpp"
#include "tails.hpp"

namespace gdm::plugins::exact {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

Index columns_of(const Family& family) { return std::ssize(family.layout.columns); }
int means_of(const Family& family) { return is_by_level(family, 0) ? family.layout.levels : 1; }

MatrixXd square_of(const double* numbers, Index side) { return Eigen::Map<const MatrixXd>(numbers, side, side); }

MatrixXd inverse_of(const MatrixXd& matrix) {
  const MatrixXd inverse = Whitener(matrix).root.solve(MatrixXd::Identity(matrix.rows(), matrix.rows()));
  return (inverse + inverse.transpose()) / 2;
}

struct MeanPrior {
  VectorXd mean;
  MatrixXd precision;
};

MeanPrior prior_of(const Family& family) {
  const Index size = columns_of(family);
  const FixedPrior& prior = family.priors[0];
  if (prior.name.empty()) return {VectorXd::Zero(size), MatrixXd::Zero(size, size)};
  if (prior.name == "normal")
    return {VectorXd::Constant(size, number_of(prior, 0)),
            MatrixXd::Identity(size, size) / std::pow(number_of(prior, 1), 2)};
  return {Eigen::Map<const VectorXd>(prior.parameters[0].numbers.data(), size),
          inverse_of(square_of(prior.parameters[1].numbers.data(), size))};
}

class MeanSums final : public FamilySums {
 public:
  explicit MeanSums(const Family& family)
      : family_(family), size_(columns_of(family)), moments_(means_of(family) * size_) {}

  void add(const Block& block, Groups groups) override {
    for (const Group& group : groups) {
      const Index first = is_by_level(family_, 0) ? group.level * size_ : 0;
      for (Index j = 0; j < size_; ++j) moments_[first + j].add(block.columns[j], group);
    }
    if (!std::ranges::all_of(block.columns, &Cells::complete))
      for_each_row(groups, [&](const Group& group, int row) { (void)is_whole(family_, block, group, row); });
  }

  void merge(FamilySums& later) override {
    for (std::size_t i = 0; i < moments_.size(); ++i) moments_[i].merge(static_cast<MeanSums&>(later).moments_[i]);
  }

  [[nodiscard]] State finish() override {
    const MeanPrior prior = prior_of(family_);
    const MatrixXd of_row = inverse_of(square_of(family_.values[1].numbers.data(), size_));
    State state;
    for (Index first = 0; first < std::ssize(moments_); first += size_) {
      const double rows = moments_[first].weight();
      if (rows == 0 && family_.priors[0].name.empty()) throw improper(family_, 0, "there are no rows", "normal(0, 10)");
      const MatrixXd covariance = inverse_of(prior.precision + rows * of_row);
      VectorXd mean(size_);
      for (Index j = 0; j < size_; ++j) mean[j] = moments_[first + j].mean();
      mean += covariance * (prior.precision * (prior.mean - mean));
      std::copy_n(mean.data(), size_, std::back_inserter(state["means"]));
      std::copy_n(covariance.data(), covariance.size(), std::back_inserter(state["covariances"]));
    }
    return require_finite(std::move(state));
  }

 private:
  const Family& family_;
  Index size_;
  std::vector<Moments> moments_;  // by level, then by column
};

class SolvedMeans final : public SolvedFamily {
 public:
  SolvedMeans(const Family& family, const State& state)
      : size_(columns_of(family)), means_(array_of(state, "means", means_of(family) * size_)) {
    std::vector<double> covariances = array_of(state, "covariances", means_.size() * size_);
    const auto side = static_cast<std::size_t>(size_);
    for (std::size_t i = 0; i < covariances.size(); ++i) {
      if (i % (side * side) == 0) roots_.emplace_back(Whitener(square_of(&covariances[i], size_)).root.matrixL());
      covariances[i] += family.values[1].numbers[i % (side * side)];
    }
    const Role role = family.values[0].role;
    predictive_ =
        std::make_shared<Gaussian>(family.layout, Values{{role, side, means_}, {role, side * side, covariances}});
  }

  [[nodiscard]] std::shared_ptr<const Distribution> predictive() const override { return predictive_; }

  [[nodiscard]] std::vector<Marginal> marginals() const override {
    const double z = invert(normal_cdf, 1 - interval_tail, 2, 1);
    std::vector<Marginal> result;
    for (Index i = 0; i < std::ssize(means_); ++i) {
      const double sd = roots_[i / size_].row(i % size_).norm();
      result.push_back({.mean = means_[i], .sd = sd, .lower = means_[i] - z * sd, .upper = means_[i] + z * sd});
    }
    return result;
  }

  void draw(Random& random, std::span<double> unknowns) const override {
    VectorXd noise(size_);
    for (Index i = 0; i < std::ssize(means_); ++i) {
      if (i % size_ == 0) std::generate_n(noise.data(), size_, [&] { return draw_normal(random); });
      unknowns[i] = means_[i] + roots_[i / size_].row(i % size_).dot(noise);
    }
  }

 private:
  Index size_;
  std::vector<double> means_;
  std::vector<MatrixXd> roots_;  // of the means' covariances
  std::shared_ptr<const Distribution> predictive_;
};

class MvnormalFamily final : public Conjugate {
 public:
  [[nodiscard]] bool solves(const Family& family) const override {
    if (family.density != "mvnormal" || !is_unknown(family, 0)) return false;
    const std::string& prior = family.priors[0].name;
    return family.sources[1] == Family::Source::constant && is_known(family, 1) &&
           (prior.empty() || prior == "normal" || prior == "mvnormal");
  }

  [[nodiscard]] std::unique_ptr<FamilySums> sums(const Family& family) const override {
    return std::make_unique<MeanSums>(family);
  }

  [[nodiscard]] std::unique_ptr<SolvedFamily> bind(const Family& family, const State& state) const override {
    return std::make_unique<SolvedMeans>(family, state);
  }
};

}  // namespace

const Conjugate& mvnormal_family() {
  static const MvnormalFamily family;
  return family;
}

}  // namespace gdm::plugins::exact
