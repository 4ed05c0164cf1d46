#pragma once

#include "dsl/syntax.hpp"

namespace gdm::dsl {

/// Parses a model. Throws `Diagnostic`.
Program parse(Source source);

/// Parses `P(a, b | c)`. Throws `Diagnostic`, as does the next.
Query parse_query(Source source);
/// Parses `a = "x", b > 2`.
Query parse_conditions(Source source);

/// A text as a model must spell it.
std::string spell_text(std::string_view text);

/// A column's name as a model must spell it: in backticks unless it is a plain name.
std::string spell_name(std::string_view name);

}  // namespace gdm::dsl
