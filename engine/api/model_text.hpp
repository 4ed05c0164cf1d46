#pragma once

#include "model/model.hpp"

namespace gdm {

/// The model with every parameter fixed, as text that runs without a table. Throws `Error` for an opaque part.
std::string fixed_model_text(const Model& model);

}  // namespace gdm
