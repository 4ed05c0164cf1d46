#include <fmt/format.h>

#include "cli/grid.hpp"
#include "cli/reports.hpp"
#include "model/constants.hpp"

namespace gdm::cli {

std::string plugins_text(const Registry& registry) {
  std::map<PluginKind, Grid> grids;
  for (const Registry::Entry& entry : registry.entries()) {
    const Description& description = entry.description;
    Grid& grid = grids[entry.kind];
    grid.push_back(
        {description.name, description.summary.empty() ? "from " + entry.library.string() : description.summary});
    for (const Parameter& parameter : description.parameters) {
      if (parameter.shape == Shape::opaque) continue;
      grid.push_back({fmt::format("  {}", parameter.name),
                      fmt::format("  {}{}", describe(parameter.domain),
                                  parameter.shape == Shape::per_column ? ", for each column" : "")});
    }
    for (const Option& option : description.options) grid.push_back({"  " + option.name + " =", "  " + option.summary});
  }
  std::string text;
  for (const auto& [kind, grid] : grids)
    text += fmt::format("{}{}\n{}", text.empty() ? "" : "\n", plural(kind), align(grid, 2));
  return text;
}

}  // namespace gdm::cli
