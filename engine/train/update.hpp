#pragma once

// `fit --update`: the statistics of an earlier fit are added to those of the new rows.

#include "model/model.hpp"

namespace gdm {

/// Throws `Error` unless `earlier` is a fit of this model whose statistics suffice.
void check_update(const Spec& spec, const Model& earlier);

/// Adds to a factor's statistics what the earlier fit saved for it, whose levels may be fewer.
void resume(const Model& earlier, const Model& model, const Factor& factor, Resumable& statistics);

/// Joins what the two fits know of their rows: counts, shares and ranges.
void join_records(const Model& earlier, Model& model);

}  // namespace gdm
