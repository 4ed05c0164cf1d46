#pragma once

#include "model/frame.hpp"

namespace gdm {

/// For each row: the likeliest level of the target, the runner-up, their log-odds, the log-odds when no cell is known,
/// and each variable's share of the difference.
///
/// A share is what the variable adds when the variables are revealed one by one, averaged over that order and its
/// reverse. The shares always sum exactly, and where the log-odds are a sum, as in naive Bayes, they are its terms.
Table explain_rows(const Model& model, const Frame& frame, int target, Reporter& reporter);

}  // namespace gdm
