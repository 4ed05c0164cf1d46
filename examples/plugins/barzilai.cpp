// An optimiser: gradient descent with the step of Barzilai and Borwein, halved until the objective falls.

#include <gdm/plugin.hpp>
#include <numeric>

namespace {

using Vector = std::vector<double>;

constexpr double most_iterations = 5000;
constexpr double tolerance = 1e-12;

double dot(const Vector& a, const Vector& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

struct Barzilai final : gdm::Optimiser {
  [[nodiscard]] gdm::Description describe() const override {
    return {.name = "barzilai",
            .summary = "gradient descent with secant steps",
            .options = gdm::stopping_options(most_iterations, tolerance)};
  }

  // The lowest score, so that it never displaces a default.
  [[nodiscard]] int suitability(const gdm::Job& job) const override { return job.hidden || job.kinked ? 0 : 1; }

  gdm::Termination minimise(gdm::Objective& objective, const gdm::Options& options,
                            gdm::Monitor& monitor) const override {
    auto& smooth = dynamic_cast<gdm::Smooth&>(objective);
    const double weight = static_cast<double>(smooth.job().rows) * smooth.row_weight();
    double step = 1 / weight;
    for (int iteration = 0; iteration < options.number("iterations", most_iterations); ++iteration) {
      gdm::Evaluation here;  // a hook may have moved theta
      smooth.evaluate(smooth.theta(), gdm::Order::gradient, 1, here);
      // Theta is well scaled, so the curvature is about the rows' weight, and the gain in reach about slope / weight.
      const double slope = dot(here.gradient, here.gradient);
      if (here.value == gdm::infinity) return gdm::Termination::stalled;
      if (slope / weight < options.number("tolerance", tolerance) * weight) return gdm::Termination::converged;

      Vector theta(here.gradient.size());
      gdm::Evaluation next;
      for (;; step /= 2) {
        if (step * weight < 1e-20) return gdm::Termination::stalled;
        for (std::size_t i = 0; i < theta.size(); ++i) theta[i] = smooth.theta()[i] - step * here.gradient[i];
        smooth.evaluate(theta, gdm::Order::gradient, 1, next);
        if (next.value <= here.value - 1e-4 * step * slope) break;
      }
      const double bend = slope - dot(here.gradient, next.gradient);
      step *= bend > 0 ? slope / bend : 2;
      std::ranges::copy(theta, smooth.theta().begin());
      if (!monitor.proceed(next.value)) return gdm::Termination::stopped;
    }
    return gdm::Termination::iteration_limit;
  }
};

}  // namespace

GDM_PLUGIN(Barzilai)
