#include <gdm/plugin.hpp>

namespace gdm::plugins {
namespace {

struct Category final : Feature {
  [[nodiscard]] Description describe() const override {
    return {.name = "category",
            .summary = "reads a column as a category, even if its cells are numbers",
            .options = {{.name = "levels", .type = Option::Type::list, .summary = "all its levels, in their order"}}};
  }

  [[nodiscard]] std::optional<Kind> reads() const override { return Kind::category; }

  [[nodiscard]] std::vector<ColumnInfo> outputs(const FeatureLayout& layout,
                                                std::optional<Kind> /*wanted*/) const override {
    ColumnInfo itself{.name = layout.inputs[0].name, .kind = Kind::category};
    const Constant* levels = layout.options.find("levels");
    std::set<std::string_view> seen;
    for (const Constant& level : levels != nullptr ? std::span(levels->items) : std::span<const Constant>()) {
      if (level.text.empty() || !seen.insert(level.text).second)
        throw ArgumentError("levels", "'levels' must list different texts or numbers");
      itself.levels.push_back(level.text);
    }
    return {itself};
  }

  /// The output is the input itself, so the engine never asks for a transform.
  [[nodiscard]] std::unique_ptr<Transform> bind(const FeatureLayout& /*layout*/,
                                                const State& /*state*/) const override {
    return nullptr;
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Category)
