#pragma once

// The fitted file: the model's text, what it was told about its table, and what it learned. See docs/fitted-file.md.

#include "model/model.hpp"

namespace gdm {

constexpr int fitted_format_version = 1;

std::string to_json(const Model& model);

/// Whether a file's text is meant as a fitted file, and not as a model.
bool is_json(std::string_view text);

/// Throws `Error` for a file that is cut short, inconsistent or newer, and `dsl::Diagnostic` if it needs a plugin
/// that is not loaded.
Model from_json(const std::string& name, std::string_view text, const Registry& registry);

}  // namespace gdm
