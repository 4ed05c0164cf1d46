#include <gdm/plugin.hpp>

namespace {

/// The canonical link of a positive parameter: the predictor gives its logarithm.
struct Exp final : gdm::Link {
  [[nodiscard]] gdm::Description describe() const override { return {.name = "exp", .summary = "exp(x)"}; }
  [[nodiscard]] gdm::Domain range() const override { return gdm::positive; }
};

}  // namespace

GDM_PLUGIN(Exp)
