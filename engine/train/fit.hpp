#pragma once

#include "model/frame.hpp"
#include "train/hooks.hpp"

namespace gdm {

struct FitOptions {
  Hooks* hooks = nullptr;
  std::uint64_t seed = 0;
  const Model* update = nullptr;  // an earlier fit, to which the rows are added
  const Model* start = nullptr;   // an earlier fit, from whose parameters an iterative one starts
};

/// A model with its variables and shapes, and the rows that they came from. The frame points into it and into `data`.
struct Prepared {
  Prepared(const std::shared_ptr<const Spec>& spec, Dataset& data, const Model* earlier, Reporter& reporter);
  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;

  Model model;
  std::optional<Dataset> weighty;  // the rows whose weight is not 0, if there are others
  Frame frame;
};

/// Fits a model to a table. Throws `Error` or `dsl::Diagnostic`.
Model fit_model(const std::shared_ptr<const Spec>& spec, Dataset& data, const Registry& registry,
                const FitOptions& options, Reporter& reporter);

/// Gives a model whose parameters are set what else it needs to be saved and asked: its rows' count and shares, and its
/// average over any draws.
void complete_fit(Model& model, const Frame& frame);

/// Every check of a fit that needs no estimate. Without a table, those that need no levels either.
void check_model(const std::shared_ptr<const Spec>& spec, Dataset* data, const Registry& registry, Reporter& reporter);

/// A model that has nothing to learn, ready for use.
Model fixed_model(const std::shared_ptr<const Spec>& spec, const Registry& registry);

/// The rows of a table that meet all the conditions.
Dataset rows_where(const dsl::Query& conditions, Dataset data, const Registry& registry, Reporter& reporter);

}  // namespace gdm
