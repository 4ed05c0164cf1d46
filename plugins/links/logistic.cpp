#include <gdm/plugin.hpp>

namespace {

/// The canonical link of a probability: the predictor gives the log-odds.
struct Logistic final : gdm::Link {
  [[nodiscard]] gdm::Description describe() const override {
    return {.name = "logistic", .summary = "1 / (1 + exp(-x))"};
  }
  [[nodiscard]] gdm::Domain range() const override { return gdm::unit; }
};

}  // namespace

GDM_PLUGIN(Logistic)
