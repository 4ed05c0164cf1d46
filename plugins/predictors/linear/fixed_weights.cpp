#include <unordered_map>

#include "survey.hpp"

namespace gdm::plugins {
namespace {

/// Writes one number for all outputs, or a list or a map with one for each.
void set_outputs(const char* parameter, const Constant& value, const std::vector<std::string>& outputs, double* to) {
  const auto refuse = [&] {
    throw ArgumentError(
        parameter,
        std::string("'") + parameter + "' needs a number here" +
            (outputs.size() > 1 ? ", or one for each of the " + std::to_string(outputs.size()) + " levels" : ""));
  };
  if (value.type != Constant::Type::number && value.items.size() != outputs.size()) refuse();
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    const auto named = std::ranges::find(value.items, outputs[k], &Constant::key);
    if (value.type == Constant::Type::map && named == value.items.end()) refuse();
    const Constant& item = value.items.empty() ? value : value.type == Constant::Type::map ? *named : value.items[k];
    if (item.type != Constant::Type::number) refuse();
    to[k] = item.number;
  }
}

}  // namespace

std::vector<double> fixed_weights(const PredictorLayout& layout, const Design& design) {
  const std::size_t outputs = layout.outputs.size();
  std::vector<double> weights(design.features * outputs, missing_number);
  if (const auto& intercept = layout.settings[intercept_parameter].fixed)
    set_outputs("intercept", *intercept, layout.outputs, weights.data());
  const std::optional<Constant>& written = layout.settings[weights_parameter].fixed;
  if (!written) return weights;
  if (written->type != Constant::Type::map) {
    throw ArgumentError("weights", "fixed weights are given by name", "write weights = {x: 1.5, \"sex=M\": -0.2}");
  }
  const std::vector<std::string> names = design.names(layout.inputs);
  std::unordered_map<std::string_view, std::size_t> features;
  for (std::size_t f = 1; f < names.size(); ++f) features.emplace(names[f], f);
  for (const Constant& item : written->items) {
    const auto feature = features.find(item.key);
    if (feature == features.end()) {
      throw ArgumentError("weights", "'" + item.key + "' is not a term of this predictor",
                          "a number's term is its name, and a level's is \"column=level\"");
    }
    set_outputs("weights", item, layout.outputs, &weights[feature->second * outputs]);
  }
  return weights;
}

}  // namespace gdm::plugins
