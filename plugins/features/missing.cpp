#include <gdm/plugin.hpp>

namespace gdm::plugins {
namespace {

class GapFinder final : public Transform {
 public:
  explicit GapFinder(const FeatureLayout& layout)
      : reads_category_(layout.inputs[0].kind == Kind::category),
        gives_category_(layout.outputs[0].kind == Kind::category) {}

  void apply(const Block& inputs, std::span<CellWriter> outputs) const override {
    const Cells& cells = inputs.columns[0];
    for (int row = 0; row < inputs.rows; ++row) {
      // A level that training never saw is still a cell that someone filled in.
      const bool is_gap = reads_category_ ? cells.codes[row] == empty_code : cells.missing(row);
      if (gives_category_) {
        outputs[0].codes[row] = is_gap ? 1 : 0;
      } else {
        outputs[0].numbers[row] = is_gap ? 1 : 0;
      }
    }
  }

 private:
  bool reads_category_;
  bool gives_category_;
};

struct Missing final : Feature {
  [[nodiscard]] Description describe() const override {
    return {.name = "missing", .summary = "1 where a cell is missing, and 0 elsewhere"};
  }

  [[nodiscard]] std::optional<Kind> reads() const override { return std::nullopt; }

  [[nodiscard]] std::vector<ColumnInfo> outputs(const FeatureLayout& layout,
                                                std::optional<Kind> wanted) const override {
    const std::string name = "missing(" + layout.inputs[0].name + ")";
    if (wanted == Kind::category) return {{.name = name, .kind = Kind::category, .levels = {"0", "1"}}};
    return {{.name = name}};
  }

  [[nodiscard]] bool incremental(const Options& /*options*/) const override { return true; }

  [[nodiscard]] std::unique_ptr<Transform> bind(const FeatureLayout& layout, const State& /*state*/) const override {
    const ColumnInfo& output = layout.outputs[0];
    if (output.kind == Kind::category && output.levels.size() < 2)
      throw Error("'" + output.name + "' should have the levels 0 and 1");
    return std::make_unique<GapFinder>(layout);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Missing)
