#pragma once

#include "model/frame.hpp"

namespace gdm {

/// Answers `P(...)` or `E(...)`. The table has a column for each variable that the query names without a condition,
/// then `p` or `mean`, which is missing where what is given is impossible.
Table answer_query(const Model& model, const dsl::Query& query);

}  // namespace gdm
