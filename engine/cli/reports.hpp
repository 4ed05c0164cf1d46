#pragma once

// What the commands print, other than rows.

#include "data/csv_writer.hpp"
#include "study/metrics.hpp"

namespace gdm::cli {

std::string fit_summary(const Model& model);
std::string parameters_text(const Model& model);
std::string parameters_csv(const Model& model, Formulas formulas);
std::string boundary_text(const Model& model);
std::string boundary_csv(const Model& model, Formulas formulas);
std::string metrics_text(const Metrics& metrics);
std::string metrics_json(const Metrics& metrics);
std::string plugins_text(const Registry& registry);

}  // namespace gdm::cli
