#include <gdm/plugin.hpp>

#include "shared/epochs.hpp"
#include "shared/plain_epochs.hpp"

namespace gdm::plugins {
namespace {

/// Divides each element's step by the root of its gradient's running mean square (Kingma and Ba 2015).
class AdamScaling final : public Scaling {
 public:
  explicit AdamScaling(Eigen::Index size) : now_{.squares = VectorXd::Zero(size)}, epsilon_(size) {}

  [[nodiscard]] double first_rate() const override { return 0.02; }

  /// As a learned sd shrinks, the weights' curvature outgrows their gradients. Left alone, they would hold the rate
  /// down.
  void begin_epoch(const std::optional<VectorXd>& curvature) override {
    saved_ = now_;
    curvature ? epsilon_ = 0.1 * *curvature : epsilon_.setConstant(1e-8);
  }
  void undo_epoch() override { now_ = saved_; }

  const VectorXd& steps(const VectorXd& gradient) override {
    constexpr double renewed = 0.001;
    now_.squares += renewed * (gradient.cwiseAbs2() - now_.squares);
    now_.filled += renewed * (1 - now_.filled);
    steps_ = ((now_.squares.array() / now_.filled).sqrt() + epsilon_.array()).inverse();
    return steps_;
  }

 private:
  struct Moments {
    VectorXd squares;
    double filled = 0;  // the total weight of the gradients in `squares`
  };

  Moments now_;
  Moments saved_;
  VectorXd epsilon_;
  VectorXd steps_;
};

struct Adam final : Optimiser {
  [[nodiscard]] Description describe() const override {
    return {.name = "adam",
            .summary =
                "stochastic gradient descent with steps scaled by the size of past gradients; the default for networks",
            .options = epoch_options()};
  }

  [[nodiscard]] int suitability(const Job& job) const override { return job.hidden ? 0 : job.rugged ? 10 : 1; }

  Termination minimise(Objective& objective, const Options& options, Monitor& monitor) const override {
    auto& smooth = dynamic_cast<Smooth&>(objective);
    if (smooth.job().rugged) return run_plain_epochs(smooth, Plain::adam, options, monitor);
    AdamScaling scaling(objective.job().parameters);
    return run_epochs(smooth, scaling, options, monitor);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Adam)
