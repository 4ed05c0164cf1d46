#include <gdm/plugin.hpp>

#include "../written_points.hpp"
#include "binner.hpp"
#include "edges.hpp"
#include "labels.hpp"

namespace gdm::plugins {
namespace {

std::optional<std::vector<double>> written_edges(const Options& options) {
  if (options.find("edges") == nullptr) return std::nullopt;
  for (const std::string other : {"n", "by"}) {
    if (options.find(other) != nullptr)
      throw ArgumentError(other, "'edges' already decides the bins", "remove '" + other + "' or 'edges'");
  }
  return written_points(options, "edges");
}

std::vector<std::string> written_labels(const Options& options, const std::vector<double>& edges) {
  const Constant* list = options.find("labels");
  if (list == nullptr) return bin_labels(edges);
  std::vector<std::string> labels;
  for (const Constant& item : list->items) labels.push_back(item.text);
  const auto is_plain = [](const std::string& label) {
    return !label.empty() && label.find_first_of("\"\\") == std::string::npos;
  };
  if (labels.size() != edges.size() + 1 || std::set(labels.begin(), labels.end()).size() != labels.size() ||
      !std::ranges::all_of(labels, is_plain)) {
    throw ArgumentError("labels", "'labels' needs one different name for each bin, without quotes in it",
                        "give one more label than edges");
  }
  return labels;
}

Survey survey_for(std::string_view rule, const Rows& rows) {
  auto survey = rows.reduce<Survey>(1, rule == "count"     ? Survey::Keeps::values
                                       : rule == "entropy" ? Survey::Keeps::values_with_targets
                                                           : Survey::Keeps::extent);
  survey.sort();
  return survey;
}

std::vector<double> learned_edges(std::string_view rule, const Survey& survey, int bins) {
  if (rule == "count") return equal_count_edges(survey.observations, bins);
  if (rule == "entropy") return entropy_edges(survey.observations, bins);
  return equal_width_edges(survey.extent, bins);
}

struct Bins final : Feature {
  [[nodiscard]] Description describe() const override {
    return {.name = "bins",
            .summary = "cuts a number into a category of intervals",
            .options = {{.name = "n",
                         .type = Option::Type::whole,
                         .summary = "the most bins (default 10)",
                         .lowest = 1,
                         .highest = 100000},
                        {.name = "by",
                         .type = Option::Type::word,
                         .summary = "equal widths (the default), equal counts, or cuts that best tell the target",
                         .words = {"width", "count", "entropy"}},
                        {.name = "edges", .type = Option::Type::list, .summary = "the cut points between the bins"},
                        {.name = "labels", .type = Option::Type::list, .summary = "with edges: a name for each bin"}}};
  }

  [[nodiscard]] std::vector<ColumnInfo> outputs(const FeatureLayout& layout,
                                                std::optional<Kind> /*wanted*/) const override {
    ColumnInfo output{.name = "bins(" + layout.inputs[0].name + ")", .kind = Kind::category};
    if (const auto edges = written_edges(layout.options)) output.levels = written_labels(layout.options, *edges);
    if (output.levels.empty() && layout.options.find("labels") != nullptr)
      throw ArgumentError("labels", "'labels' goes with 'edges'");
    return {output};
  }

  [[nodiscard]] bool supervised(const Options& options) const override { return options.word("by") == "entropy"; }

  State learn(FeatureLayout& layout, const Rows* rows) const override {
    const std::optional<std::vector<double>> written = written_edges(layout.options);
    if (rows == nullptr && !written) {
      throw ArgumentError("", "'bins' learns its edges from training rows",
                          "fit this model to a table first, or write them out, as in edges = [18, 40, 65]");
    }
    const std::string rule = layout.options.word("by", "width");
    const Survey survey = rows != nullptr ? survey_for(rule, *rows) : Survey(Survey::Keeps::extent);
    const Extent extent = survey.extent;
    const std::vector<double> edges =
        written ? *written : learned_edges(rule, survey, static_cast<int>(layout.options.number("n", 10)));
    layout.outputs[0].levels = written_labels(layout.options, written ? edges : rounded_for_reading(edges, extent));
    return {{"edges", edges},
            {"range", extent.empty() ? std::vector<double>() : std::vector{extent.lowest, extent.highest}}};
  }

  [[nodiscard]] std::unique_ptr<Transform> bind(const FeatureLayout& layout, const State& state) const override {
    const ColumnInfo& output = layout.outputs[0];
    // As a parent with gaps in training, the column has gained a last, empty level.
    const auto bins = std::ranges::count_if(output.levels, [](const std::string& level) { return !level.empty(); });
    if (bins == 0) throw Error("'" + output.name + "' should have a level for each bin");
    const std::vector<double>& edges = array_of(state, "edges", bins - 1);
    if (std::ranges::adjacent_find(edges, std::not_fn(std::less())) != edges.end())
      throw Error("the edges of '" + output.name + "' should increase");

    Extent training;
    if (const auto found = state.find("range"); found == state.end() || !found->second.empty()) {
      const std::vector<double>& range = array_of(state, "range", 2);
      training = {.lowest = range[0], .highest = range[1]};
      if (training.empty()) throw Error("the range of '" + output.name + "' should start with its lower end");
    }
    return std::make_unique<Binner>(edges, training, output.levels);
  }
};

}  // namespace
}  // namespace gdm::plugins

GDM_PLUGIN(gdm::plugins::Bins)
