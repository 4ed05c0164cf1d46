#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/grid.hpp"
#include "cli/reports.hpp"

namespace gdm::cli {
namespace {

std::vector<std::pair<const char*, std::optional<double>>> figures(const Metrics& metrics) {
  std::vector<std::pair<const char*, std::optional<double>>> all = {{"log_likelihood", metrics.log_likelihood}};
  if (metrics.log_loss) all.emplace_back("log_loss", metrics.log_loss);
  if (const auto& classes = metrics.classes) {
    all.insert(all.end(), {{"accuracy", classes->accuracy}, {"brier", classes->brier}, {"auc", classes->auc}});
    if (classes->coverage) all.insert(all.end(), {{"mean_cost", classes->mean_cost}, {"coverage", classes->coverage}});
  }
  if (metrics.perplexity) all.emplace_back("perplexity", metrics.perplexity);
  if (metrics.rmse) all.insert(all.end(), {{"rmse", metrics.rmse}, {"mae", metrics.mae}});
  return all;
}

}  // namespace

std::string metrics_text(const Metrics& metrics) {
  std::string text = fmt::format("{:16}{}\n", "rows", metrics.rows);
  for (const auto& [name, value] : figures(metrics))
    text += fmt::format("{:16}{}\n", name, value ? fmt::format("{:.6g}", *value) : "undefined");
  if (!metrics.classes || metrics.classes->confusion.empty()) return text;
  const std::vector<std::string>& levels = metrics.classes->levels;
  Grid grid = {levels};
  grid[0].insert(grid[0].begin(), "actual \\ predicted");
  for (std::size_t i = 0; i < metrics.classes->confusion.size(); ++i) {
    if (i % levels.size() == 0) grid.push_back({levels[i / levels.size()]});
    grid.back().push_back(fmt::format("{:.10g}", metrics.classes->confusion[i]));
  }
  return text + "confusion\n" + align(grid);
}

/// JSON has no infinity: such a figure is null, as is one that is undefined.
std::string metrics_json(const Metrics& metrics) {
  using Json = nlohmann::ordered_json;
  Json json = {{"rows", metrics.rows}};
  for (const auto& [name, value] : figures(metrics)) json[name] = value ? Json(*value) : Json();
  for (std::size_t i = 0; metrics.classes && i < metrics.classes->confusion.size(); ++i) {
    const std::vector<std::string>& levels = metrics.classes->levels;
    const double weight = metrics.classes->confusion[i];
    json["confusion"][levels[i / levels.size()]][levels[i % levels.size()]] =
        contains(count, weight) && weight < 1e15 ? Json(static_cast<std::int64_t>(weight)) : Json(weight);
  }
  return json.dump() + '\n';
}

}  // namespace gdm::cli
