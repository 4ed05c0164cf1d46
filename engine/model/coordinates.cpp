#include "model/coordinates.hpp"

#include <Eigen/Cholesky>
#include <gdm/description.hpp>

namespace gdm {
namespace {

using Array = Eigen::Map<const Eigen::ArrayXd>;

Array array(std::span<const double> numbers) { return {numbers.data(), std::ssize(numbers)}; }

Eigen::Index side_of_square(std::size_t size) { return std::lround(std::sqrt(size)); }
Eigen::Index side_of_triangle(std::size_t size) { return static_cast<Eigen::Index>(std::sqrt(2 * size)); }

Eigen::MatrixXd cholesky_factor(std::span<const double> coordinates) {
  const Eigen::Index side = side_of_triangle(coordinates.size());
  Eigen::MatrixXd lower = Eigen::MatrixXd::Zero(side, side);
  for (Eigen::Index i = 0; i < side; ++i) {
    for (Eigen::Index j = 0; j < i; ++j) lower(i, j) = coordinates[triangle_index(i, j)];
    lower(i, i) = std::exp(coordinates[triangle_index(i, i)]);
  }
  return lower;
}

Eigen::ArrayXd log_shares(std::span<const double> logits) {
  const Eigen::ArrayXd lowered = array(logits) - array(logits).maxCoeff();
  return lowered - std::log(lowered.exp().sum());
}

}  // namespace

std::size_t coordinate_count(Domain domain, std::size_t size) {
  return domain == covariance ? triangle_size(side_of_square(size)) : size;
}

std::vector<double> to_coordinates(Domain domain, std::span<const double> numbers) {
  std::vector<double> coordinates;
  if (domain == covariance) {
    const Eigen::Index side = side_of_square(numbers.size());
    const Eigen::MatrixXd lower = Eigen::MatrixXd(array(numbers).reshaped(side, side)).llt().matrixL();
    for (Eigen::Index i = 0; i < side; ++i) {
      for (Eigen::Index j = 0; j <= i; ++j) coordinates.push_back(i == j ? std::log(lower(i, i)) : lower(i, j));
    }
    return coordinates;
  }
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    coordinates.push_back(domain != increasing ? to_coordinate(domain, numbers[i])
                          : i == 0             ? numbers[0]
                                               : std::log(numbers[i] - numbers[i - 1]));
  }
  return coordinates;
}

void from_coordinates(Domain domain, std::span<const double> coordinates, std::span<double> numbers) {
  if (domain == covariance) {
    const Eigen::MatrixXd lower = cholesky_factor(coordinates);
    Eigen::Map<Eigen::MatrixXd>(numbers.data(), lower.rows(), lower.rows()) =
        Eigen::MatrixXd(lower.lazyProduct(lower.transpose())).selfadjointView<Eigen::Lower>();
  } else if (domain == simplex) {
    Eigen::Map<Eigen::ArrayXd>(numbers.data(), std::ssize(numbers)) = log_shares(coordinates).exp().min(1);
  } else {
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      numbers[i] = domain == count        ? std::nearbyint(std::exp(coordinates[i]))
                   : domain != increasing ? from_coordinate(domain, coordinates[i])
                   : i == 0               ? coordinates[0]
                                          : numbers[i - 1] + std::exp(coordinates[i]);
    }
  }
}

std::vector<double> pull_back(Domain domain, std::span<const double> coordinates, std::span<const double> gradient) {
  std::vector<double> result(coordinates.size());
  if (domain == covariance) {
    const Eigen::MatrixXd lower = cholesky_factor(coordinates);
    const Eigen::MatrixXd square = array(gradient).reshaped(lower.rows(), lower.rows());
    const Eigen::MatrixXd by_lower = (square + square.transpose()).lazyProduct(lower);
    for (Eigen::Index i = 0; i < lower.rows(); ++i) {
      for (Eigen::Index j = 0; j <= i; ++j) result[triangle_index(i, j)] = by_lower(i, j) * (i == j ? lower(i, i) : 1);
    }
  } else if (domain == simplex) {
    const Eigen::ArrayXd p = log_shares(coordinates).exp();
    Eigen::Map<Eigen::ArrayXd>(result.data(), p.size()) = p * (array(gradient) - (p * array(gradient)).sum());
  } else {
    double later = 0;
    for (std::size_t i = result.size(); i-- > 0;) {
      later = gradient[i] + (domain == increasing ? later : 0);
      const double c = coordinates[i];
      const bool is_itself = domain == real || (domain == increasing && i == 0);
      result[i] = later * (is_itself        ? 1
                           : domain == unit ? from_coordinate(unit, c) * from_coordinate(unit, -c)
                                            : std::exp(c));
    }
  }
  return result;
}

double log_jacobian(Domain domain, std::span<const double> coordinates, std::span<double> gradient) {
  if (domain == simplex) {
    const Eigen::ArrayXd logs = log_shares(coordinates);
    Eigen::Map<Eigen::ArrayXd>(gradient.data(), logs.size()) = 1 - static_cast<double>(logs.size()) * logs.exp();
    return logs.sum();
  }
  if (domain == unit) {
    double sum = 0;
    for (std::size_t i = 0; i < coordinates.size(); ++i) {
      gradient[i] = -std::tanh(coordinates[i] / 2);
      sum -= std::abs(coordinates[i]) + 2 * std::log1p(std::exp(-std::abs(coordinates[i])));
    }
    return sum;
  }
  // The rest are linear in the coordinates.
  std::ranges::fill(gradient, domain == real || domain == covariance ? 0 : 1);
  if (domain == increasing && !gradient.empty()) gradient[0] = 0;
  const Eigen::Index side = domain == covariance ? side_of_triangle(coordinates.size()) : 0;
  for (Eigen::Index i = 0; i < side; ++i) gradient[triangle_index(i, i)] = static_cast<double>(side - i + 1);
  return (array(gradient) * array(coordinates)).sum();
}

}  // namespace gdm
