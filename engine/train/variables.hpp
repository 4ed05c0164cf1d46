#pragma once

// Learns the variables of a model: the levels of its categories and the states of its features.

#include "model/frame.hpp"

namespace gdm {

/// Builds the graph for this table, and loads the columns that it uses.
Model build_graph(const std::shared_ptr<const Spec>& spec, Dataset& data);

/// The same, with the lists and kinds of an earlier fit.
Model build_graph(const std::shared_ptr<const Spec>& spec, Dataset& data, const Model& earlier);
void load_columns(const Model& model, Dataset& data);

/// Learns every variable from the rows, and returns them. Without `data` a variable gets only the levels that
/// the model names, and the frame has no rows. The levels of an `earlier` fit are kept.
Frame learn_variables(Model& model, const Dataset* data, const Model* earlier, Reporter& reporter);

/// The share of the weight that each level of a category has; equal shares if none has any.
std::vector<double> level_shares(const Frame& frame, int variable);

/// Learns only what one variable needs, and returns its column.
ColumnPtr learn_variable(Model model, const Dataset& data, int variable);

}  // namespace gdm
