#include <gdm/plugin.hpp>
#include <gdm/sequence.hpp>

namespace gdm::plugins {
namespace {

/// p(y | x) is proportional to exp(the sum over the rows of score[y] + transition[y before, y]). The engine's chain
/// routine does the normalising.
class ConditionalRandomField final : public Density, public Chain {
 public:
  [[nodiscard]] Description describe() const override {
    return {.name = "crf",
            .summary = "a linear-chain conditional random field: the levels of a whole sequence, given its inputs",
            .parameters = {{"score", real, Shape::per_level}, {"transition", real, Shape::level_pairs}}};
  }

  [[nodiscard]] Domain support() const override { return category; }
  [[nodiscard]] bool is_normalised() const override { return false; }
  /// A pair that no row has would otherwise have no finite score.
  [[nodiscard]] double pair_sd() const override { return 2.5; }

  [[nodiscard]] std::unique_ptr<Distribution> bind(const Layout& /*layout*/, const Values& /*values*/) const override {
    throw ArgumentError("score", "'crf' needs a predictor", "write crf(linear(word))");
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::ConditionalRandomField)
