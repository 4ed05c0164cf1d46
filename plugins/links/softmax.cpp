#include <gdm/plugin.hpp>

namespace {

/// The canonical link of a simplex: the predictor gives a logit for each level.
struct Softmax final : gdm::Link {
  [[nodiscard]] gdm::Description describe() const override {
    return {.name = "softmax", .summary = "exp(x) / sum(exp(x)), with one x for each level"};
  }
  [[nodiscard]] gdm::Domain range() const override { return gdm::simplex; }
};

}  // namespace

GDM_PLUGIN(Softmax)
