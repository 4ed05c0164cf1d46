#include <gdm/plugin.hpp>

#include "shared/epochs.hpp"
#include "shared/plain_epochs.hpp"

namespace gdm::plugins {
namespace {

class CurvatureScaling final : public Scaling {
 public:
  explicit CurvatureScaling(Eigen::Index size) : steps_(size) {}

  [[nodiscard]] double first_rate() const override { return 0.05; }
  void begin_epoch(const std::optional<VectorXd>& curvature) override {
    curvature ? steps_ = curvature->cwiseInverse() : steps_.setOnes();
  }
  const VectorXd& steps(const VectorXd& /*gradient*/) override { return steps_; }

 private:
  VectorXd steps_;
};

struct Sgd final : Optimiser {
  [[nodiscard]] Description describe() const override {
    return {.name = "sgd", .summary = "stochastic gradient descent with momentum", .options = epoch_options()};
  }

  [[nodiscard]] int suitability(const Job& job) const override { return job.hidden ? 0 : 1; }

  Termination minimise(Objective& objective, const Options& options, Monitor& monitor) const override {
    auto& smooth = dynamic_cast<Smooth&>(objective);
    if (smooth.job().rugged) return run_plain_epochs(smooth, Plain::sgd, options, monitor);
    CurvatureScaling scaling(objective.job().parameters);
    return run_epochs(smooth, scaling, options, monitor);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Sgd)
