#include "prior.hpp"

#include "gaussian.hpp"

namespace gdm::plugins {
namespace {

std::unique_ptr<Whitener> whitener_if_valid(const Value& matrix, Eigen::Index size) {
  if (std::ssize(matrix.numbers) != size * size) return nullptr;
  try {
    return std::make_unique<Whitener>(Eigen::Map<const Eigen::MatrixXd>(matrix.numbers.data(), size, size));
  } catch (const ArgumentError&) {
    return nullptr;
  }
}

}  // namespace

// With the precision P and u = P (x - centre), the squared distance has the derivative 2 u by x and -u u' by the
// matrix.
double elliptical_prior(const Values& parameters, std::span<const double> x, std::size_t size, Prior::Slopes out,
                        const std::function<Falloff(double)>& falloff) {
  const auto k = static_cast<Eigen::Index>(size);
  const std::unique_ptr<Whitener> whitener = whitener_if_valid(parameters[1], k);
  if (!whitener || parameters[0].size != size) return -infinity;
  const Eigen::MatrixXd& precision = whitener->precision();
  Eigen::VectorXd residual(k);
  Eigen::VectorXd u(k);
  double sum = 0;
  for (std::size_t start = 0; start < x.size(); start += size) {
    for (Eigen::Index j = 0; j < k; ++j) residual[j] = x[start + j] - parameters[0].numbers[j];
    for (Eigen::Index j = 0; j < k; ++j) u[j] = precision.col(j).dot(residual);
    const auto [value, first, second] = falloff(residual.dot(u));
    sum += whitener->log_constant + value;
    for (Eigen::Index j = 0; j < k; ++j) {
      out.first[start + j] += 2 * first * u[j];
      out.second[start + j] += 2 * first * precision(j, j) + 4 * second * u[j] * u[j];
      if (parameters[0].role != Role::fixed) out.parameters[0].numbers[j] -= 2 * first * u[j];
      for (Eigen::Index i = 0; i < k && parameters[1].role != Role::fixed; ++i)
        out.parameters[1].numbers[j * k + i] -= first * u[i] * u[j] + precision(i, j) / 2;
    }
  }
  return std::isnan(sum) ? -infinity : sum;  // an overflow
}

}  // namespace gdm::plugins
