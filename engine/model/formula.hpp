#pragma once

// Arithmetic, comparisons and logic over columns, row by row.

#include <functional>
#include <gdm/feature.hpp>

#include "dsl/syntax.hpp"

namespace gdm {

/// Whether a formula gives only 0 and 1.
bool is_condition(const dsl::Expression& formula);

/// Visits the operands that are columns, in the order in which the formula takes its inputs. `levels` are the texts
/// that the column is compared with; if there are none, it is a number. Throws `dsl::Diagnostic`.
void for_each_operand(const dsl::Source& source, const dsl::Expression& formula,
                      const std::function<void(const dsl::Expression&, const std::vector<std::string>& levels)>& visit);

std::unique_ptr<Transform> bind_formula(const dsl::Source& source, const dsl::Expression& formula,
                                        const FeatureLayout& layout);

}  // namespace gdm
