#pragma once

#include "dsl/syntax.hpp"

namespace gdm::dsl {

/// Parses a model. Throws `Diagnostic`.
Program parse(Source source);

/// A column's name as a model must spell it: in backticks unless it is a plain name.
std::string spell_name(std::string_view name);

}  // namespace gdm::dsl
